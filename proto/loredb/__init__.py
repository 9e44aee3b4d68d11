"""What LoreDB's roles share: the API, its errors and limits, and the caller."""

__version__ = "0.1.0"
