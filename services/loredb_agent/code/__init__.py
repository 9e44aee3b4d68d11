"""Tying memories to the files that they cite. The hook uses it, so: standard library only."""
