"""Documents, logs, leases and signals, made of the server's collections, keys and transactions."""
