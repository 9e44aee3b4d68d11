"""The Python client.

with Client(namespace="shop") as memory:
    memory.remember("Orders live in Postgres", tags=["db"])
    print(memory.recall("where are purchases stored?").context)

With no server to join, `local("./memory")` takes the place of `Client()`.
"""

from typing import TYPE_CHECKING

from loredb.model.errors import Code, LoreError
from loredb_client.calls import ChangeFilters, Content, Filters, NewMemory
from loredb_client.client import Client
from loredb_client.results import (
    Change,
    Changes,
    Commit,
    Edge,
    Memory,
    MemoryType,
    Page,
    Recall,
    Visibility,
    VocabularyEntry,
)
from loredb_client.toolkit.documents import Document, Documents
from loredb_client.toolkit.leases import Lease
from loredb_client.toolkit.logs import Message

if TYPE_CHECKING:
    from loredb_client.async_client import AsyncClient
else:

    def __getattr__(name: str) -> type:
        """Import the async client on first use, as asyncio is a tenth of a command's start."""
        if name != "AsyncClient":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from loredb_client.async_client import AsyncClient

        return AsyncClient


local = Client.local

__all__ = [
    "AsyncClient",
    "Change",
    "ChangeFilters",
    "Changes",
    "Client",
    "Code",
    "Commit",
    "Content",
    "Document",
    "Documents",
    "Edge",
    "Filters",
    "Lease",
    "LoreError",
    "Memory",
    "MemoryType",
    "Message",
    "NewMemory",
    "Page",
    "Recall",
    "Visibility",
    "VocabularyEntry",
    "local",
]
