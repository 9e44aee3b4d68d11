"""Keeping a namespace the same on several servers, each of which may be written.

What travels is a memory's whole state, and two states join to the same result in any order and
however often they meet. So a client needs no memory but its positions, and may lose those too.

Ordinary writes know nothing of this. A memory's record holds a digest of each of its parts, and
what differs from that when sync next looks is a change made here.
"""
