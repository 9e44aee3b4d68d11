"""Which server and namespace a folder uses.

The hook reads this, so all but `clients.py` use the standard library alone.
"""
