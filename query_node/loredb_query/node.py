"""The query node's entry point: it builds the parts, runs their jobs and joins the RPCs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from loredb.rpc.interfaces import StorageService
from loredb.runtime.tasks import repeating
from loredb.runtime.worker import Worker
from loredb_query.api.bulk_delete import BulkDeleteRpcs
from loredb_query.api.consolidation import ConsolidationRpcs
from loredb_query.api.copy import CopyRpcs
from loredb_query.api.curation import CurationRpcs
from loredb_query.api.erasure import ErasureRpcs
from loredb_query.api.graph import GraphRpcs
from loredb_query.api.memories import MemoryRpcs
from loredb_query.api.namespaces import NamespaceRpcs
from loredb_query.api.notes import NoteRpcs
from loredb_query.api.operations import OperationRpcs
from loredb_query.api.recall import RecallRpcs
from loredb_query.api.review import ReviewRpcs
from loredb_query.api.search import SearchRpcs
from loredb_query.api.sessions import SessionRpcs
from loredb_query.api.sync import SyncRpcs
from loredb_query.api.transactions import TransactionRpcs
from loredb_query.api.vocabulary import VocabularyRpcs
from loredb_query.api.wiki import WikiRpcs
from loredb_query.config import QueryConfig
from loredb_query.curation.curator import Curator
from loredb_query.models.embedder import Embedder
from loredb_query.models.reranker import Reranker
from loredb_query.notes.capture import Capturer
from loredb_query.notes.distiller import Distiller
from loredb_query.recall.recaller import Recaller
from loredb_query.tasks.own_model import OwnModel
from loredb_query.tasks.queue import Tasks
from loredb_query.wiki.cards import CardIndex
from loredb_query.wiki.pages import Pages
from loredb_query.wiki.writer import OverviewWriter


class QueryNode(
    BulkDeleteRpcs,
    ConsolidationRpcs,
    CopyRpcs,
    CurationRpcs,
    ErasureRpcs,
    GraphRpcs,
    MemoryRpcs,
    NamespaceRpcs,
    NoteRpcs,
    OperationRpcs,
    RecallRpcs,
    ReviewRpcs,
    SearchRpcs,
    SessionRpcs,
    SyncRpcs,
    TransactionRpcs,
    VocabularyRpcs,
    WikiRpcs,
):
    """The whole of MemoryService. Each RPC is a method of one of the groups in api/."""

    @property
    def loading(self) -> str:
        """What it would be better to wait for, if anything. A model that failed is done without."""
        loader = self.embedder.loader
        if not self.embedder.name or loader.model or loader.failed:
            return ""
        return loader.status


@asynccontextmanager
async def open_query(config: QueryConfig, storage: StorageService) -> AsyncIterator[QueryNode]:
    """Run a query node in front of `storage`, with its background jobs, while the block lasts."""
    embedder = Embedder(config, storage)
    reranker = Reranker(config.reranker) if config.reranker else None
    recaller = Recaller(storage, embedder, reranker)
    # Requests have a worker to themselves, so that they never queue behind curation.
    worker = Worker()
    background_worker = Worker()
    distiller = Distiller(config, recaller, background_worker)
    cards = CardIndex()
    writer = OverviewWriter(storage, cards, background_worker)
    tasks = Tasks(distiller, writer, background_worker)
    own_model = OwnModel(config, storage, tasks)
    curator = Curator(
        config, recaller, background_worker, own_model.wake, own_model.wake_for_overviews
    )
    node = QueryNode(
        config=config,
        storage=storage,
        worker=worker,
        embedder=embedder,
        recaller=recaller,
        capturer=Capturer(storage, worker, config.max_payload),
        tasks=tasks,
        own_model=own_model,
        curator=curator,
        pages=Pages(storage, cards, worker),
    )

    jobs = []
    if embedder.name:
        jobs.append(embedder.work)
    if reranker:
        jobs.append(reranker.work)
    if config.llm:
        jobs.append(own_model.work)
    if config.curate_sec:
        jobs.append(curator.work)
        worker.start()  # a server that curates has hooks, and the first cannot wait for it
    try:
        async with repeating(*jobs):
            yield node
    finally:
        worker.stop()
        background_worker.stop()
