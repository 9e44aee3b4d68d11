"""The folder of checkpoints. One that is missing, damaged or out of step is simply not used."""

import asyncio
import logging
import os
from functools import partial
from pathlib import Path
from time import monotonic

from loredb.runtime.priority import foreground
from loredb.runtime.tasks import finish_in_background_thread
from loredb_storage.disk.codec import DamagedError
from loredb_storage.disk.crash_points import crash_point
from loredb_storage.index import state_file
from loredb_storage.index.index import Index
from loredb_storage.index.state_file import State
from loredb_storage.ledger.log import Log

# Raise this when an index would hold something else for the same rows: terms, columns, weights.
INDEX_VERSION = 9
UNSTATED_LANGUAGE_VERSION = 1  # of a checkpoint that names none

logger = logging.getLogger(__name__)


class Checkpoints:
    """Saves indexes to files, and restores them from those that still fit the log."""

    def __init__(self, folder: Path, log: Log) -> None:
        self._folder = folder
        self._codec = log.view.database.codec
        self._log = log
        self._lock = asyncio.Lock()  # one child at a time, and no erasure beside one
        for unfinished in folder.glob("*.tmp"):
            unfinished.unlink()

    async def restore(self, index: Index) -> None:
        """Fill an empty index from its checkpoint, if there is one that can be used."""
        path = self._path(index.collection.number)
        if not path.exists():
            return
        try:
            state = await asyncio.to_thread(state_file.load, path, self._codec)
        except (DamagedError, OSError) as error:
            cause = error.cause if isinstance(error, DamagedError) else error
            logger.warning("rebuilding an index, as %s is unreadable: %s", path, cause)
            return
        if self._fits(state, index):
            await index.restore(state)

    async def save(self, index: Index) -> None:
        """Replace an index's checkpoint, unless it holds something that has been erased."""
        path = self._path(index.collection.number)
        unfinished = path.with_suffix(f".{os.getpid()}.tmp")
        await foreground.give_way()  # forking a large process takes some milliseconds
        async with self._lock:
            collection = self._log.view.collection(index.collection.number)
            if collection is None or collection.state.erasures != index.erasures:
                return
            index.saved_at = monotonic()
            async with index.graph_lock:
                progress = index.progress
                child = state_file.start_saving(unfinished, self._codec, lambda: self._dump(index))
            try:
                await state_file.finish_saving(child)
                await self._log.sync()  # a checkpoint must never hold what the log can lose
                crash_point("checkpoint:written")
                # In a thread, as it waits for the disk to free the old file and take the new.
                await finish_in_background_thread(unfinished.replace, path)
                crash_point("checkpoint:installed")
            finally:
                unfinished.unlink(missing_ok=True)
            index.saved_progress = progress

    async def remove(self, number: int) -> None:
        """Delete a collection's checkpoint, once any that is being written is in place."""
        async with self._lock:
            await finish_in_background_thread(partial(self._path(number).unlink, missing_ok=True))

    def _path(self, number: int) -> Path:
        return self._folder / f"{number}.index"

    def _dump(self, index: Index) -> State:
        language_version = self._log.config.language.version
        return index.dump() | {"stamp": self._stamp(index), "language_version": language_version}

    def _fits(self, state: State, index: Index) -> bool:
        collection = index.collection
        language_version = state.get("language_version", UNSTATED_LANGUAGE_VERSION)
        return bool(
            state["stamp"] == self._stamp(index)
            and language_version == self._log.config.language.version
            # An index that has not seen a removed row would never learn of that deletion.
            and state["applied_row"] >= collection.state.last_removed_row
            and state["applied_row"] <= collection.committed_rows
        )

    def _stamp(self, index: Index) -> str:
        """Digest what an index is made of. The salt ties it to this database."""
        lexical = not self._log.config.no_lexical_index
        made_of = (INDEX_VERSION, index.collection.number, index.erasures, lexical)
        return self._log.view.digest(str(made_of)).hex()
