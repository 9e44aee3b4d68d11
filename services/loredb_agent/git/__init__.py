"""A project's repository: where it is, where it is from, and what has happened to its files."""
