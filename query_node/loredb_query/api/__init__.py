"""MemoryService, with a file for each group of RPCs: each checks a request, then carries it out."""
