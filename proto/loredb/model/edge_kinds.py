"""The kinds of edge that the server acts on."""

# Each leads from a memory to one that it...
SUPERSEDES = "supersedes"  # replaces
AMENDS = "amends"  # changes in part
REVERTS = "reverts"  # undoes
DERIVED_FROM = "derived_from"  # was made from
SUPPORTED_BY = "supported_by"  # is borne out by; a note has these to later turns
RETRACTED_WITH = "retracted_with"  # has ended along with; a turn has this to its note
CORRECTED_BY = "corrected_by"  # has ended because of an edit to; likewise
PRECEDES = "precedes"  # was an earlier value of, under the same key
CONFLICTS = "conflicts"  # may contradict, and is newer than
COEXISTS = "coexists"  # does not contradict or repeat, as a person has said
MERGED = "merged"  # has absorbed
CROSSED = "crossed"  # was written at once with, on another server; each has one to the other
MENTIONS = "mentions"  # is named by; only entities have these
