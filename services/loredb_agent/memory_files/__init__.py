"""Claude Code's memory files as their user's notes, which reach their other hosts and machines.

The hook and `loredb import` both run `sync.FolderSync`.
"""
