"""The NDJSON protocol from a client's side: calls as lines, and the connections that carry them."""
