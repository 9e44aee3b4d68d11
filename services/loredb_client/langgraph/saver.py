"""LangGraph's checkpointer.

All of a checkpoint lies under the key prefix "THREAD/NAMESPACE/ID/": a small head with just that
key, a blob with the whole state, and a blob for each `put_writes`. Checkpoints share nothing, so
any can be deleted or copied alone. Blobs are only added; repeats are settled when they are read.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from itertools import groupby, islice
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
from loredb_client.langgraph.async_methods import checked, on_a_thread
from loredb_client.langgraph.blobs import from_parts, grouped, to_parts
from loredb_client.results import Json, Memory

COLLECTION = "langgraph/checkpoints"
HEAD, STATE, WRITES = "head", "checkpoint", "writes"  # tags
MAX_PREFIX_BYTES = MAX_KEY_BYTES - 40  # leaves room for a part's name


class LoreSaver(BaseCheckpointSaver[int]):
    def __init__(self, client: Client, *, serde: SerializerProtocol | None = None) -> None:
        super().__init__(serde=serde)
        self._client = checked(client)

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
        """Newest first, within each thread and namespace."""
        given = (config or {}).get("configurable", {})
        only, below = given.get("checkpoint_id"), get_checkpoint_id(before) if before else None
        names = [given.get("thread_id"), given.get("checkpoint_ns"), only or None, None]
        prefix = _prefix(*names[: names.index(None)])
        page_size = MAX_BATCH if filter or below or not limit else limit

        def matching() -> Iterator[CheckpointTuple]:
            for head in self._heads(page_size, key_prefix=prefix):
                if (only and head.data != only) or (below and head.data >= below):
                    continue
                saved = self._load(head.key)
                if saved and all(saved.metadata.get(k) == v for k, v in (filter or {}).items()):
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
            target = _prefix(target_thread_id, *_names(head.key)[1:])
            parts = (part for part in self._under(head.key) if HEAD not in part.tags)
            for blob in (*grouped(parts), [head]):  # the head comes last, as it lists the copy
                self._commit(
                    {"key": target + each.key.removeprefix(head.key)}
                    | {"data": each.data, "tags": each.tags, "metadata": each.metadata}
                    for each in blob
                )

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        if strategy not in ("keep_latest", "delete"):
            raise invalid("strategy", "must be keep_latest or delete")
        for thread_id in thread_ids:
            if strategy == "delete":
                self.delete_thread(thread_id)
                continue
            keys = [head.key for head in self._heads(key_prefix=_prefix(thread_id))]
            for _, (latest, *older) in groupby(keys, lambda key: _names(key)[1]):
                for key in set(older).difference(self._needed_by(latest)):
                    self._delete(key)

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

    def _load(self, prefix: str) -> CheckpointTuple | None:
        parts = [*self._under(prefix)]
        if not (states := from_parts(parts, STATE)):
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
        """A DeltaChannel is rebuilt from its ancestors' writes, back to its last snapshot."""
        saved = self._load(prefix)
        channels = set(saved.metadata.get("counters_since_delta_snapshot") or () if saved else ())
        while saved and saved.parent_config:
            if not (channels := channels - saved.checkpoint["channel_values"].keys()):
                return
            parent = saved.parent_config
            yield (prefix := _prefix(*_thread(parent), get_checkpoint_id(parent)))
            saved = self._load(prefix)

    def _heads(self, page_size: int = MAX_BATCH, **where: Unpack[Filters]) -> Iterator[Memory]:
        return self._scan(order="key", descending=True, limit=page_size, **where | {"tags": [HEAD]})

    def _under(self, prefix: str) -> Iterator[Memory]:
        return self._scan(key_prefix=prefix, limit=MAX_BATCH)

    def _scan(self, **listing: Any) -> Iterator[Memory]:
        cursor = ""
        while True:
            page = self._client.list_memories(collection=COLLECTION, cursor=cursor, **listing)
            yield from page.records
            if not (cursor := page.cursor):
                return

    def _commit(self, memories: Iterable[Json]) -> None:
        common = {"type": "semantic", "collection": COLLECTION, "indexed_text": ""}
        self._client.transact([{"insert": common | memory} for memory in memories])

    def _delete(self, prefix: str) -> None:
        self._client.call("delete_matching", collection=COLLECTION, key_prefix=prefix)


def _settled(batches: Iterable[Any]) -> list[PendingWrite]:
    """A task's first write at each position stands; of errors and interrupts, its last."""
    kept: dict[tuple[str, int], tuple[tuple[str, str, int], PendingWrite]] = {}
    for task_id, task_path, writes in batches:
        for position, (channel, value) in enumerate(writes):
            index = WRITES_IDX_MAP.get(channel, position)
            if index < 0 or (task_id, index) not in kept:
                order = writes_sort_key(task_path, task_id, index)
                kept[task_id, index] = order, (task_id, channel, value)
    return [write for _, write in sorted(kept.values(), key=lambda pair: pair[0])]


def _thread(config: RunnableConfig) -> tuple[str, str]:
    given = config["configurable"]
    return str(given["thread_id"]), given.get("checkpoint_ns") or ""


def _config(thread_id: str, namespace: str, checkpoint_id: str | None) -> RunnableConfig:
    names = {"thread_id": thread_id, "checkpoint_ns": namespace, "checkpoint_id": checkpoint_id}
    return {"configurable": names}


def _prefix(*names: object) -> str:
    prefix = "".join(quote(str(name), safe=":|") + "/" for name in names)
    if len(prefix) > MAX_PREFIX_BYTES:
        rule = f"may come to {MAX_PREFIX_BYTES} bytes, percent-encoded, and these are {len(prefix)}"
        raise invalid("thread_id", f"with checkpoint_ns and checkpoint_id, it {rule}")
    return prefix


def _names(prefix: str) -> list[str]:
    return list(map(unquote, prefix.split("/")[:-1]))
