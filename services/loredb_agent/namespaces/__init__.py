"""Settling which namespace a repository uses. The hook does it, so: standard library only."""
