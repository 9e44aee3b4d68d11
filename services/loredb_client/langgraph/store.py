"""LangGraph's store, as documents of one kind.

The item "k" in ("a", "b") has the key "a.b..k". Labels are not empty and hold no dot, so the
first pair of dots ends the namespace, and "a." is a prefix of just the items at or under ("a",).
"""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice, takewhile
from math import ceil, inf
from typing import Any, Literal

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    get_text_at_path,
    validate_op_namespace,
)

from loredb.model.errors import invalid
from loredb.model.limits import MAX_BATCH, MAX_TOP_K
from loredb_client.client import Client
from loredb_client.langgraph.async_methods import checked_client, on_a_thread
from loredb_client.results import Json
from loredb_client.toolkit.checks import as_json
from loredb_client.toolkit.documents import Document

KIND = "langgraph"
Labels = tuple[str, ...]


class LoreStore(BaseStore):
    """A LangGraph store that keeps its items in a client's namespace.

    `index` names the fields that a query is matched with, where a `put` names none.
    """

    supports_ttl = True

    def __init__(
        self,
        client: Client,
        *,
        index: Sequence[str] | Literal[False] = ("$",),
        ttl: TTLConfig | None = None,
    ) -> None:
        if isinstance(index, str | dict):
            raise TypeError(
                "index must be a list of fields, or False; the server does the embedding"
            )
        self._client = checked_client(client)
        self._index = index
        self.ttl_config = ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run operations. As in LangGraph's own stores, the reads do not see the writes."""
        ops = list(ops)
        for op in ops:
            validate_op_namespace(op)
        results = list(map(self._read, ops))
        for op in ops:
            if isinstance(op, PutOp):
                self._put(op)
        return results

    abatch = on_a_thread(batch)

    def _read(self, op: Op) -> Result:
        match op:
            case GetOp():
                if document := self._client.get_document(KIND, _key(op.namespace, op.key)):
                    self._refresh(op, [document])
                    return Item(**_fields(document))
            case SearchOp():
                found = self._search(op)
                self._refresh(op, found)
                return [SearchItem(**_fields(each), score=each.score) for each in found]
            case ListNamespacesOp():
                return self._namespaces(op)
        return None

    def _put(self, op: PutOp) -> None:
        key = _key(op.namespace, op.key)
        if op.value is None:
            self._client.delete_document(KIND, key)
            return
        if op.ttl is not None and not 0 < op.ttl < inf:
            raise invalid("ttl", "must be a number of minutes above 0, or None")
        value = dict(op.value)
        as_json("value", value)  # refused here, or LangGraph trips over it first
        paths = self._index if op.index is None else op.index
        text = "\n".join(text for path in paths or () for text in get_text_at_path(value, path))
        ttl_ms = ceil((op.ttl or 0) * 60_000)
        self._client.put_document(KIND, key, value, indexed_text=text, ttl_ms=ttl_ms)

    def _search(self, op: SearchOp) -> list[Document]:
        prefix = _prefix(op.namespace_prefix)
        end = _end(op)
        if not op.limit:
            return []
        if not op.query:
            return list(islice(self._scan(prefix, op.filter, end), op.offset, end))
        if end > MAX_TOP_K:
            raise invalid("limit", f"and offset may come to at most {MAX_TOP_K} with a query")
        found = self._client.search_documents(
            KIND, op.query, where=op.filter, key_prefix=prefix, limit=end
        )
        for reason in found.degraded_reasons:
            warnings.warn(f"LoreDB's search was degraded: {reason}", stacklevel=1)
        return found.documents[op.offset :]

    def _namespaces(self, op: ListNamespacesOp) -> list[Labels]:
        conditions = op.match_conditions or ()
        end = _end(op)
        start = next((each.path for each in conditions if each.match_type == "prefix"), ())
        prefix = _prefix(takewhile(lambda label: label != "*", start))
        names = {_fields(document)["namespace"] for document in self._scan(prefix)}
        matching = (name for name in names if all(_matches(name, each) for each in conditions))
        return sorted({name[: op.max_depth] for name in matching})[op.offset : end]

    def _scan(
        self, prefix: str, where: Json | None = None, expected: int = MAX_BATCH
    ) -> Iterator[Document]:
        cursor = ""
        limit = min(expected, MAX_BATCH)
        while True:
            page = self._client.list_documents(
                KIND, where=where, key_prefix=prefix, limit=limit, cursor=cursor
            )
            yield from page.documents
            cursor = page.cursor
            if not cursor:
                return

    def _refresh(self, op: GetOp | SearchOp, documents: list[Document]) -> None:
        for document in documents:
            if op.refresh_ttl and document.expires_at:
                self._client.refresh_document(KIND, document.key)


def _prefix(labels: Iterable[str]) -> str:
    return "".join(f"{label}." for label in labels)


def _key(namespace: Labels, key: str) -> str:
    return f"{'.'.join(namespace)}..{key}"


def _fields(document: Document) -> dict[str, Any]:
    """Give the arguments that make LangGraph's Item of a document."""
    labels, _, key = document.key.partition("..")
    return {
        "namespace": tuple(filter(None, labels.split("."))),
        "key": key,
        "value": document.value,
        "created_at": datetime.fromtimestamp(document.created / 1000, UTC),
        "updated_at": datetime.fromtimestamp(document.updated / 1000, UTC),
    }


def _end(op: SearchOp | ListNamespacesOp) -> int:
    """Give the position just past the last result that an operation asks for."""
    if min(op.offset, op.limit) < 0:
        raise invalid("limit", "and offset must not be negative")
    return op.offset + op.limit


def _matches(namespace: Labels, condition: MatchCondition) -> bool:
    """Say whether a namespace begins or ends with a path, in which "*" is any label."""
    path = condition.path
    if len(namespace) < len(path):
        return False
    start = 0 if condition.match_type == "prefix" else len(namespace) - len(path)
    pairs = zip(namespace[start:], path, strict=False)
    return all(wanted in ("*", label) for label, wanted in pairs)
