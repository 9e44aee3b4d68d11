"""What LoreDB's roles share: the API, its errors and limits, and the caller."""

__version__ = "0.2.0"
