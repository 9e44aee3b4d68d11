"""The kinds and origins of notes, as their metadata names them."""

KINDS = ("rule", "decision", "dead_end", "gotcha", "how_to", "map")

# Where a note came from. One with no origin was stored through the API or `loredb remember`.
DISTILLED = "distilled"  # a model wrote it from a session
STATED = "stated"  # a person laid it down, in these words
SAVED = "saved"  # the working agent saved it
HOST = "host"  # it is one of the host's own memory files
