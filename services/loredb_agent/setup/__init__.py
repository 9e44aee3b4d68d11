"""Changing a user's files so that their agents use LoreDB, and checking that they do."""
