"""Backups as the command sees them: fetched from a server, and kept in a folder or a bucket."""
