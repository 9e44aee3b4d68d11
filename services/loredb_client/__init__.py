"""The Python client.

with Client(namespace="shop") as memory:
    memory.remember("Orders live in Postgres", tags=["db"])
    print(memory.recall("where are purchases stored?").context)

With no server to join, `local("./memory")` takes the place of `Client()`.
"""

from loredb.model.errors import Code, LoreError
from loredb_client.calls import ChangeFilters, Content, Filters, NewMemory
from loredb_client.client import AsyncClient, Client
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
)
from loredb_client.toolkit.documents import Document, Documents
from loredb_client.toolkit.leases import Lease
from loredb_client.toolkit.logs import Message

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
    "local",
]
