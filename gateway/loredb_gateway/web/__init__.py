"""The web page: static files, which use the HTTP API as any client does."""
