"""How well the hooks serve a coding agent: speed, importing and whole tasks."""
