"""Deleting or archiving a memory that has been read."""

from loredb.v1.memory_pb2 import DeleteRequest
from loredb.v1.record_pb2 import Memory


def deletion_of(memory: Memory) -> DeleteRequest:
    """Make a request that deletes the memory only if it is still as it was read."""
    return DeleteRequest(
        id=memory.id, collection=memory.collection, expected_version=memory.version
    )
