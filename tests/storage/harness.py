"""A real storage node on a real directory, called synchronously, with a clock that tests move."""

import asyncio
from contextlib import AsyncExitStack

from loredb.internal import storage_pb2 as st
from loredb.model.access import ANYONE
from loredb.v1.record_pb2 import Memory
from loredb_query.language.index_rules import ENGLISH
from loredb_storage.config import StorageConfig
from loredb_storage.node import open_storage


class Store:
    def __init__(self, folder, **settings):
        self.now = 1_000_000
        self.clock_error = 0  # how far the system clock is from `now`, which is the true time
        settings = {"embedding_dim": 4, "language": ENGLISH} | settings
        self.config = StorageConfig(folder, clock=lambda: self.now + self.clock_error, **settings)
        self._runner = asyncio.Runner()
        self.run = self._runner.run
        self._opened = AsyncExitStack()
        self.reopen()

    def reopen(self, meanwhile=lambda: None):
        self.run(self._opened.aclose())
        meanwhile()
        storage = open_storage(self.config, elapsed=lambda: self.now)
        self.node = self.run(self._opened.enter_async_context(storage))

    def close(self):
        self.run(self._opened.aclose())
        self._runner.close()

    def call(self, name, request, caller=ANYONE):
        return self.run(getattr(self.node, name)(request, caller))

    def write(self, *mutations, caller=ANYONE):
        return self.call("write", st.WriteRequest(mutations=mutations), caller)

    def insert(self, *records):
        memories = (Memory(**{"type": "MEMORY_TYPE_SEMANTIC", "data": "x"} | r) for r in records)
        return [r.id for r in self.write(*({"insert": memory} for memory in memories)).records]

    def candidates(self, caller=ANYONE, **fields):
        return self.call("candidates", st.CandidatesRequest(**{"bm25_b": 0.75} | fields), caller)

    def stats(self):
        return self.call("stats", st.StorageStatsRequest())

    def until(self, condition):
        """Let the background jobs run."""
        for _ in range(3000):
            if condition():
                return
            self.run(asyncio.sleep(0.01))
        raise AssertionError("the condition never held")
