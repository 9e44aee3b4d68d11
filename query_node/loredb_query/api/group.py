"""What every group of RPCs has to work with."""

from dataclasses import dataclass

from loredb.internal.storage_pb2 import Mutation, WriteRequest, WriteResponse
from loredb.model.access import Caller
from loredb.rpc.interfaces import StorageService
from loredb.runtime.worker import Worker
from loredb_query.api import validation
from loredb_query.config import QueryConfig
from loredb_query.curation.curator import Curator
from loredb_query.models.embedder import Embedder
from loredb_query.notes.capture import Capturer
from loredb_query.recall.recaller import Recaller
from loredb_query.tasks.own_model import OwnModel
from loredb_query.tasks.queue import Tasks
from loredb_query.wiki.pages import Pages


@dataclass(eq=False)
class RpcGroup:
    """The base of each group. It holds the node's parts, which the groups share."""

    config: QueryConfig
    storage: StorageService
    worker: Worker  # for the work on text that a request waits for
    embedder: Embedder
    recaller: Recaller
    capturer: Capturer
    tasks: Tasks
    own_model: OwnModel
    curator: Curator
    pages: Pages

    async def _write_one(
        self, mutation: Mutation, caller: Caller, include_embeddings: bool = False
    ) -> WriteResponse:
        """Write one mutation, under the idempotency key of the request in it, if that has one."""
        request = getattr(mutation, mutation.WhichOneof("kind") or "")
        key = getattr(request, "idempotency_key", "")
        validation.check_label("idempotency_key", key)
        write = WriteRequest(
            mutations=[mutation], idempotency_key=key, include_embeddings=include_embeddings
        )
        return await self.storage.write(write, caller)
