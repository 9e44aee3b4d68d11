"""The costs by which storage chooses between an exact scan and the HNSW graph."""
