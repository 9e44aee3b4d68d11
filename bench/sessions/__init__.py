"""Capture and delivery on real coding sessions. docs/evaluation.md has the figures."""
