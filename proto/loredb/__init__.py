"""What LoreDB's roles share: the API, its errors and limits, and the caller."""

__version__ = "0.1.0"

# The kinds of edge that the server acts on. Each leads from a memory to one that it...
SUPERSEDES = "supersedes"  # replaces
AMENDS = "amends"  # changes in part
REVERTS = "reverts"  # undoes
DERIVED_FROM = "derived_from"  # was made from
PRECEDES = "precedes"  # was an earlier value of, under the same key
CONFLICTS = "conflicts"  # may contradict, and is newer than
COEXISTS = "coexists"  # does not contradict or repeat, as a person has said
MERGED = "merged"  # has absorbed
MENTIONS = "mentions"  # is named by; only entities have these

# The server's own collections, in each namespace.
ARCHIVE = "_archive"
ENTITIES = "_entities"
TOKENS = "_tokens"  # in the system namespace
