"""Backups on this machine: fetching them from a server, as folders or tar files."""
