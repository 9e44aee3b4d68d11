"""Running the roles: settings, wiring, the links between them, and the life of the process."""
