"""Keeping a PostgreSQL in step with a server.

Rows and the position after them are saved in one transaction, so each change takes effect once
whenever the process dies. A snapshot is one transaction too: readers see the old tables until the
new ones are whole.
"""

import logging
import time
from typing import NoReturn

from loredb.model.errors import Code, LoreError
from loredb_client.results import Json
from loredb_transfer.sql.metrics import Metrics
from loredb_transfer.sql.postgres import Place, Postgres, PostgresError, Target, connected
from loredb_transfer.sql.source import Source
from loredb_transfer.sql.tables import Tables

logger = logging.getLogger(__name__)

IDLE_WAIT_MS = 15_000
VECTOR_WAIT_MS = 500  # storing a vector is no change, so those that are awaited are polled for
GATHER_S = 0.05  # after each transaction, so that a stream of writes shares the next one
LOCK_POLL_S = 0.5
LOCK_PATIENCE_S = 3  # for PostgreSQL to notice that the last mirror has died
FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 15
_PASSING = (Code.UNAVAILABLE, Code.RATE_LIMITED, Code.INTERNAL)


def mirror_once(source: Source, target: Target) -> None:
    """Bring the tables level with the server, with the vectors that it has made so far."""
    with connected(target) as database:
        if not _lock_soon(database):
            raise PostgresError(f"{target} has another mirror running, in the same schema")
        follower = _Follower(source, database, Metrics())
        while follower.apply_next(wait_ms=0):
            pass
        while follower.fetch_vectors():
            pass


def mirror_forever(source: Source, target: Target, metrics: Metrics) -> NoReturn:
    """Follow the server. Once both ends have worked, their outages are waited out."""
    has_worked = False
    retry_s = FIRST_RETRY_S
    while True:
        try:
            with connected(target) as database:
                if not _lock_soon(database):
                    logger.info("another mirror is running in the same schema; standing by")
                    has_worked = True
                    while not database.try_lock():
                        time.sleep(LOCK_POLL_S)
                follower = _Follower(source, database, metrics)
                follower.apply_next(wait_ms=0)
                logger.info("following changes into %s, schema %s", target, target.schema)
                has_worked = True
                retry_s = FIRST_RETRY_S
                follower.follow()
        except (LoreError, PostgresError) as error:
            if not has_worked or (isinstance(error, LoreError) and error.code not in _PASSING):
                raise
            metrics.failures.inc()
            logger.warning("%s; trying again in %g s", error, retry_s)
        time.sleep(retry_s)
        retry_s = min(2 * retry_s, LONGEST_RETRY_S)


def _lock_soon(database: Postgres) -> bool:
    give_up = time.monotonic() + LOCK_PATIENCE_S
    while not database.try_lock():
        if time.monotonic() >= give_up:
            return False
        time.sleep(LOCK_POLL_S)
    return True


class _Follower:
    """The work of one connection that holds the lock. After an error, another must be made."""

    def __init__(self, source: Source, database: Postgres, metrics: Metrics) -> None:
        self._source = source
        self._database = database
        self._metrics = metrics
        self._place = database.prepare()
        self._tables = Tables(database)
        if not database.has_vectors:
            logger.info("vectors are left out, as the database does not have pgvector")

    def follow(self) -> NoReturn:
        """Take turns at changes and vectors, and wait when there are neither."""
        while True:
            if self.fetch_vectors():
                wait_ms = 0
            elif self._database.has_vectors and self._tables.awaits_vectors():
                wait_ms = VECTOR_WAIT_MS
            else:
                wait_ms = IDLE_WAIT_MS
            if not self.apply_next(wait_ms):
                time.sleep(GATHER_S)

    def apply_next(self, wait_ms: int) -> bool:
        """Apply the next whole commits, or a snapshot, and say whether the server has more."""
        if not self._place.position:
            return self._take_snapshot("the tables are new")
        try:
            return self._commit(self._source.changes(self._place.position, wait_ms))
        except LoreError as error:
            if error.code is not Code.OUT_OF_RANGE:
                raise
            return self._take_snapshot(error.message.replace("after:", "the position", 1))

    def fetch_vectors(self) -> bool:
        """Copy some of the vectors that are awaited, and say whether to go on at once."""
        if self._place.model is None or not self._database.has_vectors:
            return False
        with self._database.transaction():
            return self._tables.fetch_vectors(self._source, self._place.model)

    def _take_snapshot(self, reason: str) -> bool:
        while True:
            try:
                first = self._source.changes("")
                logger.info("taking a snapshot, as %s", reason)
                return self._commit(first, is_snapshot=True)
            except LoreError as error:
                if error.code is not Code.OUT_OF_RANGE:
                    raise
                reason = error.message.replace("after:", "the position", 1)

    def _commit(self, response: Json, *, is_snapshot: bool = False) -> bool:
        """Apply a response, and as many more as it takes to leave a whole state."""
        count = 0
        with self._database.transaction():
            if is_snapshot:
                self._tables.empty()
            while True:
                self._tables.apply(response["changes"])
                count += len(response["changes"])
                if not response["has_more" if is_snapshot else "unfinished"]:
                    break
                response = self._source.changes(response["position"])
            # While the server loads its model, the vectors that are here stay.
            place = Place(response["position"], response.get("model", self._place.model or ""))
            if self._database.has_vectors and place.model != self._place.model:
                self._tables.await_all_vectors()
            self._database.save(self._place, place, is_in_step=not response["has_more"])
        self._place = place
        self._metrics.changes.inc(count)
        if not response["has_more"]:
            self._metrics.in_step.set_to_current_time()
        if is_snapshot:
            logger.info("the snapshot is whole, after %d changes", count)
        return bool(response["has_more"])
