"""Keeping a namespace true and small."""
