"""How well `recall` answers, measured through a real server."""
