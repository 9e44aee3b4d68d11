"""LangGraph's checkpointer.

All of a checkpoint lies under the key prefix "THREAD/NAMESPACE/ID/": a small head with just that
key, a blob with the whole state, and a blob for each `put_writes`. Checkpoints share nothing, so
any can be deleted or copied alone. Blobs are only added; repeats are settled when they are read.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from itertools import groupby, islice, takewhile
from typing import Any, Unpack
from urllib.parse import quote, unquote

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    PendingWrite,
    get_checkpoint_id,
    get_checkpoint_metadata,
    writes_sort_key,
)
from langgraph.checkpoint.serde.base import SerializerProtocol

from loredb.model.errors import invalid
from loredb.model.limits import MAX_BATCH, MAX_KEY_BYTES
from loredb_client.calls import Filters
from loredb_client.client import Client
from loredb_client.langgraph.async_methods import checked_client, on_a_thread
from loredb_client.langgraph.blobs import from_parts, grouped, to_parts
from loredb_client.results import Json, Memory

COLLECTION = "langgraph/checkpoints"
MAX_PREFIX_BYTES = MAX_KEY_BYTES - 40  # leaves room for a part's name

# The tags that say which piece of a checkpoint a memory is.
HEAD = "head"
STATE = "checkpoint"
WRITES = "writes"


class LoreSaver(BaseCheckpointSaver[int]):
    """A LangGraph checkpointer that keeps its threads in a client's namespace."""

    def __init__(self, client: Client, *, serde: SerializerProtocol | None = None) -> None:
        super().__init__(serde=serde)
        self._client = checked_client(client)

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        prefix = _prefix(*_thread(config), checkpoint["id"])
        metadata = get_checkpoint_metadata(config, metadata)
        run = {"run_id": str(metadata["run_id"])} if "run_id" in metadata else {}
        head = {"key": prefix, "data": checkpoint["id"], "tags": [HEAD], "metadata": run}
        state = self.serde.dumps_typed([checkpoint, metadata, get_checkpoint_id(config)])
        self._commit([head, *to_parts(prefix, STATE, state)])
        return _config(*_thread(config), checkpoint["id"])

    def put_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        prefix = _prefix(*_thread(config), config["configurable"]["checkpoint_id"])
        value = self.serde.dumps_typed([task_id, task_path, [list(write) for write in writes]])
        self._commit(to_parts(prefix, WRITES, value))

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if checkpoint_id := get_checkpoint_id(config):
            return self._load(_prefix(*_thread(config), checkpoint_id))
        return next(self.list(_config(*_thread(config), None), limit=1), None)

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        """List checkpoints, newest first within each thread and namespace."""
        given = (config or {}).get("configurable", {})
        only_id = given.get("checkpoint_id") or None
        before_id = get_checkpoint_id(before) if before else None
        names = [given.get("thread_id"), given.get("checkpoint_ns"), only_id]
        prefix = _prefix(*takewhile(lambda name: name is not None, names))
        page_size = MAX_BATCH
        if limit and not (filter or before_id):  # then no more heads than that are needed
            page_size = limit

        def matching() -> Iterator[CheckpointTuple]:
            for head in self._heads(page_size, key_prefix=prefix):
                if only_id and head.data != only_id:
                    continue
                if before_id and head.data >= before_id:
                    continue
                saved = self._load(head.key)
                if saved and _has_metadata(saved, filter or {}):
                    yield saved

        return islice(matching(), limit)

    def delete_thread(self, thread_id: str) -> None:
        self._delete(_prefix(thread_id))

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        for run_id in run_ids:
            for head in self._heads(metadata={"run_id": str(run_id)}):
                self._delete(head.key)

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        source = _prefix(source_thread_id)
        for head in reversed([*self._heads(key_prefix=source)]):
            _, namespace, checkpoint_id = _names(head.key)
            target = _prefix(target_thread_id, namespace, checkpoint_id)
            parts = (part for part in self._under(head.key) if HEAD not in part.tags)
            for blob in (*grouped(parts), [head]):  # the head comes last, as it lists the copy
                self._commit(_copied(each, head.key, target) for each in blob)

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        if strategy not in ("keep_latest", "delete"):
            raise invalid("strategy", "must be keep_latest or delete")
        for thread_id in thread_ids:
            if strategy == "delete":
                self.delete_thread(thread_id)
            else:
                self._keep_latest(thread_id)

    aput = on_a_thread(put)
    aput_writes = on_a_thread(put_writes)
    aget_tuple = on_a_thread(get_tuple)
    adelete_thread = on_a_thread(delete_thread)
    adelete_for_runs = on_a_thread(delete_for_runs)
    acopy_thread = on_a_thread(copy_thread)
    aprune = on_a_thread(prune)

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        found = self.list(config, filter=filter, before=before, limit=limit)
        while saved := await asyncio.to_thread(lambda: next(found, None)):
            yield saved

    def _keep_latest(self, thread_id: str) -> None:
        """Delete a thread's checkpoints, but for each namespace's latest and those it needs."""
        keys = [head.key for head in self._heads(key_prefix=_prefix(thread_id))]
        for _, in_namespace in groupby(keys, lambda key: _names(key)[1]):
            latest, *older = in_namespace
            for key in set(older).difference(self._needed_by(latest)):
                self._delete(key)

    def _load(self, prefix: str) -> CheckpointTuple | None:
        parts = [*self._under(prefix)]
        states = from_parts(parts, STATE)
        if not states:
            return None
        checkpoint, metadata, parent_id = self.serde.loads_typed(states[-1])
        thread_id, namespace, checkpoint_id = _names(prefix)
        return CheckpointTuple(
            _config(thread_id, namespace, checkpoint_id),
            checkpoint,
            metadata,
            _config(thread_id, namespace, parent_id) if parent_id else None,
            _settled(map(self.serde.loads_typed, from_parts(parts, WRITES))),
        )

    def _needed_by(self, prefix: str) -> Iterator[str]:
        """Yield the prefixes of the ancestors without which a checkpoint cannot be read.

        A DeltaChannel is rebuilt from its ancestors' writes, back to its last snapshot.
        """
        saved = self._load(prefix)
        if saved is None:
            return
        channels = set(saved.metadata.get("counters_since_delta_snapshot") or ())
        while saved and saved.parent_config:
            channels -= saved.checkpoint["channel_values"].keys()
            if not channels:
                return
            parent = saved.parent_config
            parent_prefix = _prefix(*_thread(parent), get_checkpoint_id(parent))
            yield parent_prefix
            saved = self._load(parent_prefix)

    def _heads(self, page_size: int = MAX_BATCH, **where: Unpack[Filters]) -> Iterator[Memory]:
        return self._scan(order="key", descending=True, limit=page_size, **where | {"tags": [HEAD]})

    def _under(self, prefix: str) -> Iterator[Memory]:
        return self._scan(key_prefix=prefix, limit=MAX_BATCH)

    def _scan(self, **listing: Any) -> Iterator[Memory]:
        cursor = ""
        while True:
            page = self._client.list_memories(collection=COLLECTION, cursor=cursor, **listing)
            yield from page.records
            cursor = page.cursor
            if not cursor:
                return

    def _commit(self, memories: Iterable[Json]) -> None:
        common = {"type": "semantic", "collection": COLLECTION, "indexed_text": ""}
        self._client.transact([{"insert": common | memory} for memory in memories])

    def _delete(self, prefix: str) -> None:
        self._client.call("delete_matching", collection=COLLECTION, key_prefix=prefix)


def _has_metadata(saved: CheckpointTuple, wanted: dict[str, Any]) -> bool:
    return all(saved.metadata.get(name) == value for name, value in wanted.items())


def _copied(memory: Memory, source_prefix: str, target_prefix: str) -> Json:
    key = target_prefix + memory.key.removeprefix(source_prefix)
    return {"key": key, "data": memory.data, "tags": memory.tags, "metadata": memory.metadata}


def _settled(batches: Iterable[Any]) -> list[PendingWrite]:
    """Merge the batches of `put_writes` into one list, in LangGraph's order.

    A task's first write at each position stands. Of its errors and interrupts, which have
    negative indexes, the last stands.
    """
    kept: dict[tuple[str, int], tuple[tuple[str, str, int], PendingWrite]] = {}
    for task_id, task_path, writes in batches:
        for position, (channel, value) in enumerate(writes):
            index = WRITES_IDX_MAP.get(channel, position)
            if index < 0 or (task_id, index) not in kept:
                order = writes_sort_key(task_path, task_id, index)
                kept[task_id, index] = order, (task_id, channel, value)
    return [write for _, write in sorted(kept.values(), key=lambda pair: pair[0])]


def _thread(config: RunnableConfig) -> tuple[str, str]:
    """Give the thread's id and the checkpoint namespace that a config names."""
    given = config["configurable"]
    return str(given["thread_id"]), given.get("checkpoint_ns") or ""


def _config(thread_id: str, namespace: str, checkpoint_id: str | None) -> RunnableConfig:
    names = {"thread_id": thread_id, "checkpoint_ns": namespace, "checkpoint_id": checkpoint_id}
    return {"configurable": names}


def _prefix(*names: object) -> str:
    """Join a thread's id, a namespace and a checkpoint's id, or the first few, as a key prefix."""
    prefix = "".join(quote(str(name), safe=":|") + "/" for name in names)
    if len(prefix) > MAX_PREFIX_BYTES:
        rule = f"may come to {MAX_PREFIX_BYTES} bytes, percent-encoded, and these are {len(prefix)}"
        raise invalid("thread_id", f"with checkpoint_ns and checkpoint_id, it {rule}")
    return prefix


def _names(prefix: str) -> list[str]:
    """Split a key prefix into the names that it was made from."""
    return list(map(unquote, prefix.split("/")[:-1]))
