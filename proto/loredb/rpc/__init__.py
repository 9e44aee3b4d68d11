"""The interfaces between roles, and the table of their methods."""
