"""Which server and namespace a folder uses. The hook reads this, so: standard library only."""
