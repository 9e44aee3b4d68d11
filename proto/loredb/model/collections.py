"""The server's own collections, which each namespace has."""

ARCHIVE = "_archive"
ENTITIES = "_entities"
DISTILLED = "_distilled"  # how far each session has been distilled
SHOWN = "_shown"  # what the hook has put into each session
OVERVIEWS = "_overviews"  # what a model has written of each area of the wiki
TOKENS = "_tokens"  # in the system namespace
