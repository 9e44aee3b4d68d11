"""How well the hooks serve a coding agent: capture, coverage, speed and whole tasks."""
