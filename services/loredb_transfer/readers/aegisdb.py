"""A live AegisDB server."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import PurePath
from tempfile import TemporaryFile
from typing import IO

from loredb.model.errors import Code, LoreError
from loredb.model.limits import MAX_BATCH
from loredb.runtime.network import address_of
from loredb_agent.transcripts.lines import as_object, as_objects
from loredb_client import calls
from loredb_client.endpoint import Endpoint
from loredb_client.ndjson.codec import decode, encode, unavailable
from loredb_client.ndjson.pools import Pool
from loredb_client.results import Json
from loredb_transfer.calling import patiently
from loredb_transfer.destination.items import Home, Item
from loredb_transfer.destination.marks import mark_of
from loredb_transfer.readers.context import Context

Mapped = Callable[[str, int, str, int], object]  # the old namespace and id, then the new

BYTES_A_RECORD = 500  # what one counts for in the progress
_KEPT = ("type", "data", "tags", "confidence", "created", "expires_at", "embedding", "embeddings")
_USAGE = ("recall_count", "last_recalled")
_READ_APART = ("id", "agent_id", "updated", "importance", "relationships", "metadata", *_USAGE)
_MENDED = "bytes that are not UTF-8 were replaced by \ufffd"


class _Server:
    """Asks AegisDB, which stores and echoes bytes that are not UTF-8."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._pool = Pool()
        self.has_sent_bad_bytes = False

    def close(self) -> None:
        self._pool.close()

    def records(self, only: Sequence[str]) -> Iterator[Json]:
        """Give each live record. AegisDB cannot list its namespaces or export the default one."""
        for memory_id in self._ids_in(only) if only else range(1, self._call("stats")["next_id"]):
            try:  # only `get` tells how often a record has been recalled
                yield self._call("get", id=memory_id, include_embeddings=True)["record"]
            except LoreError as error:
                if error.code is not Code.NOT_FOUND:
                    raise

    def _ids_in(self, namespaces: Sequence[str]) -> Iterator[int]:
        for name in namespaces:
            page: Json = {"cursor": 0, "has_more": True}
            while page["has_more"]:
                after = page["cursor"]
                page = self._call("export", agent_id=name, after_id=after, limit=MAX_BATCH // 4)
                yield from (record["id"] for record in page["records"])

    def _call(self, operation: str, **fields: object) -> Json:
        return patiently(partial(self._call_once, calls.call(operation, **fields)))

    def _call_once(self, call: calls.Call[Json]) -> Json:
        try:
            line = self._pool.exchange(self._endpoint, encode(self._endpoint, call))
        except OSError as error:
            raise unavailable(self._endpoint, error) from error
        mended = line.decode(errors="replace").encode()
        self.has_sent_bad_bytes = mended != line
        return decode(self._endpoint, call, mended)


def read(endpoint: Endpoint, only: Sequence[str], mapped: Mapped, context: Context) -> None:
    """Import the records of the `only` namespaces, or all.

    They are first copied to a file, as a link can be kept only if its target arrives too.
    """
    with closing(_Server(endpoint)) as server, TemporaryFile("w+") as spool:
        migration = _Migration(address_of(endpoint.host, endpoint.port), spool, context)
        for record in server.records(only):
            if server.has_sent_bad_bytes:
                context.account.remark("note", f"#{record['id']}", _MENDED)
            migration.take(record)
        migration.send(mapped)


class _Migration:
    """Holds the records until all are known, and then sends them."""

    def __init__(self, address: str, spool: IO[str], context: Context) -> None:
        self._address = address
        self._spool = spool
        self._context = context
        self._namespaces: dict[int, str] = {}  # the old one of each id
        self._targets: set[int] = set()

    def take(self, record: Json) -> None:
        print(json.dumps(record), file=self._spool)
        self._namespaces[record["id"]] = record.get("agent_id", "")
        self._targets.update(edge["to_id"] for edge in as_objects(record.get("relationships")))

    def send(self, mapped: Mapped) -> None:
        importer = self._context.importer
        arriving = self._arriving_targets()
        count = len(self._namespaces)
        sent = 0
        importer.progress.total += count * BYTES_A_RECORD
        with ExitStack() as stack:
            stack.enter_context(
                importer.progress.part(count * BYTES_A_RECORD, lambda: sent / count)
            )
            for name in set(self._namespaces.values()):
                stack.enter_context(self._context.reading_whole("AegisDB", self._home(name)))
            for record in self._spooled():
                sent += 1
                item = self._item(record)
                item.links = list(self._links(record, arriving))
                old_name = self._namespaces[record["id"]]
                item.on_stored = partial(
                    mapped, old_name, record["id"], self._new_name(record["id"])
                )
                importer.move_to(self._new_name(record["id"]))
                importer.add(item)

    def _arriving_targets(self) -> set[int]:
        """Find out by a dry run which of the records that are linked to would be taken."""
        arriving: set[int] = set()
        rehearsal = self._context.importer.rehearsal()
        for record in self._spooled():
            if record["id"] in self._targets:
                item = self._item(record)
                item.on_stored = partial(lambda old_id, _: arriving.add(old_id), record["id"])
                rehearsal.move_to(self._new_name(record["id"]))
                rehearsal.add(item)
        rehearsal.flush()
        return arriving

    def _links(self, record: Json, arriving: set[int]) -> Iterator[Json]:
        for edge in as_objects(record.get("relationships")):
            target = edge["to_id"]
            if target not in arriving:
                cause = "a link was left out, as its target is deleted or has not come along"
            elif self._new_name(target) != self._new_name(record["id"]):
                cause = "a link was left out, as it leads to another namespace"
            else:
                yield {"origin": self._origin(target), "kind": edge.get("kind", "")}
                continue
            self._context.account.remark("note", f"#{record['id']} to #{target}", cause)

    def _item(self, record: Json) -> Item:
        content = {name: record.get(name) for name in _KEPT}
        content["importance"] = record.get("importance") or None  # its 0 may mean never set
        # What has no field here, such as a typed `fact`, is not lost.
        others = {name: each for name, each in record.items() if name not in (*_KEPT, *_READ_APART)}
        content["metadata"] = as_object(record.get("metadata")) | others
        return Item(
            place=f"#{record['id']}",
            origin=self._origin(record["id"]),
            content=content,
            home=self._home(self._namespaces[record["id"]]),
            circumstances={name: record.get(name) for name in _USAGE},
            time=record["updated"],
        )

    def _spooled(self) -> Iterator[Json]:
        self._spool.seek(0)
        return map(json.loads, self._spool)

    def _origin(self, old_id: int) -> str:
        return f"aegisdb {self._namespaces[old_id]} {old_id}"

    def _new_name(self, old_id: int) -> str:
        name = self._namespaces[old_id]
        return self._context.options.renames.get(name, name)

    def _home(self, namespace: str) -> Home:
        return Home(mark_of(f"aegisdb {self._address} {namespace}", PurePath()), is_common=True)
