"""Settling with the server which namespace a repository uses. Start reading at `settlement.py`.

The hook does it too, so all but `full_client.py` use the standard library alone.
"""
