"""What the bits of ids and locators mean. Every id is exact as a JavaScript number."""

MAX_SHARDS = 1024
SHARD_SHIFT = 40  # an id is a shard, then a counter
FIRST_INTERNAL_ID = 1 << 52  # the server's own collections use no public ids
ARCHIVED = 3 << 51  # a memory's copy in the archive has this added to its id

# A locator names a version: a shard, a collection's number there, and a row.
COLLECTION_BITS = 22
ROW_BITS = 32


def shard_of(memory_id: int) -> int:
    """Give the shard that holds a memory."""
    return (memory_id >> SHARD_SHIFT) % MAX_SHARDS


def locator_base(shard: int, collection: int) -> int:
    """Give the locator of a collection's row 0, to which a row's number is added."""
    return (shard << COLLECTION_BITS | collection) << ROW_BITS


def shard_of_locator(locator: int) -> int:
    """Give the shard that holds a version."""
    return locator >> (COLLECTION_BITS + ROW_BITS)


def collection_of(locator: int) -> int:
    """Give the number, within its shard, of the collection that holds a version."""
    return (locator >> ROW_BITS) % (1 << COLLECTION_BITS)


def row_of(locator: int) -> int:
    """Give a version's row in its collection."""
    return locator % (1 << ROW_BITS)
