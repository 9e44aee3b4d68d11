"""Reading people's files: text, JSON, archives and git repositories."""
