"""The server's own collections, which each namespace has."""

ARCHIVE = "_archive"
ENTITIES = "_entities"
DISTILLED = "_distilled"  # how far each session has been distilled
TOKENS = "_tokens"  # in the system namespace
