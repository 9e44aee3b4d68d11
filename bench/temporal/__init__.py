"""How quickly watches and time travel answer. docs/time.md has the figures."""
