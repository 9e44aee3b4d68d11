"""What LoreDB's roles share: the API, its errors and limits, and the caller."""

__version__ = "0.1.0"

SUPERSEDES = "supersedes"  # the kind of edge from a memory to one that it replaces
DERIVED_FROM = "derived_from"  # and to one that it was made from
AMENDS = "amends"  # and to one that it changes in part
REVERTS = "reverts"  # or undoes
