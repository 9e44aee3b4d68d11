"""How often redaction changes real text that it should not, and misses a secret planted in it."""
