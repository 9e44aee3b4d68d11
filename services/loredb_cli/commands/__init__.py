"""The everyday commands. Each is a client of one server."""
