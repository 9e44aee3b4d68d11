"""One connection to a server in each protocol, with as little of a client's work as can be."""
