"""The truth: versions of memories, and the log that commits them."""
