"""The storage node: the durable log, and the indexes derived from it."""
