"""The listening ports: thin shells that move bytes."""
