"""Running the roles: settings, wiring, transport and the life of the process."""
