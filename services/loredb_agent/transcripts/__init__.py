"""Turning what a host recorded into redacted turns, the same way for the hook and for import."""
