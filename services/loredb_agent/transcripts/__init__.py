"""Turning what a host recorded into redacted turns, the same way for the hook and for import.

A transcript's `lines` go to its host's adapter, which finds `happenings` in them. The `recorder`
makes `turns` of those, and `batches` gathers the turns into capture requests. All that one reading
must hand on to the next is in the session's *cursor*, and each module says which keys it keeps.
"""
