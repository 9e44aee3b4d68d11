"""Keeping a namespace the same on two servers.

The servers do the merging, and a state that is passed on twice changes nothing. So a position is
saved only after what came before it has been stored, and a crash anywhere only repeats some work.
"""
