"""Sending items to the server in batches, and keeping count. Every source goes through here."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import orjson

from loredb.model.errors import Code, LoreError
from loredb.model.limits import MIB
from loredb_agent.redaction import redact
from loredb_agent.state import digest
from loredb_client import Client
from loredb_client.results import Json

BATCH, BATCH_BYTES = 250, 2 * MIB
MAX_FAULTS = 100  # more are only counted

Stored = Callable[[int], object]  # is given the memory's id


@dataclass
class Importer:
    client: Client
    namespace: str | None
    dry_run: bool = False
    private: bool = False
    advance: Callable[[int], object] = lambda _: None  # by so many items
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    _waiting: list[tuple[str, Json, Stored | None]] = field(default_factory=list)
    _waiting_bytes: int = 0

    def add(
        self,
        place: str,
        origin: str,
        content: Json,
        *more_steps: Json,
        time: int | None = None,
        stored: Stored | None = None,
    ) -> None:
        """`place` is where a person would look for it."""
        content = _redacted({name: value for name, value in content.items() if value is not None})
        if self.private:
            content["visibility"] = "private"
        if content.get("visibility") == "private":  # each teammate may have their own
            origin = f"{self.user} {origin}"
        item = {"origin": origin, "collection": content.pop("collection", "")}
        if content.get("metadata", {}).keys() & {"code", "checkout_time"}:
            # Those move on, which is no change to the item.
            item["fingerprint"] = digest(content["data"], time)
        self.add_whole(
            place, item | {"steps": [{"content": content, "time": time}, *more_steps]}, stored
        )

    def add_whole(self, place: str, item: Json, stored: Stored | None = None) -> None:
        try:
            self._waiting_bytes += len(orjson.dumps(item))
        except orjson.JSONEncodeError as error:
            self.refuse(
                place, "it has bytes that are not text" if "surrog" in str(error) else error
            )
            return
        self._waiting.append((place, item, stored))
        if len(self._waiting) >= BATCH or self._waiting_bytes >= BATCH_BYTES:
            self.flush()

    def refuse(self, place: str, cause: object) -> None:
        self.counts["refused"] += 1
        if len(self.faults) < MAX_FAULTS:
            self.faults.append(f"{place}: {cause}")

    def move_to(self, namespace: str | None) -> None:
        if namespace != self.namespace:
            self.flush()
            self.namespace = namespace

    def flush(self) -> None:
        batch, self._waiting, self._waiting_bytes = self._waiting, [], 0
        if batch:
            self._send(batch)

    @cached_property
    def user(self) -> str:
        return str(self.client.call("whoami")["user"])

    def _send(self, batch: list[tuple[str, Json, Stored | None]]) -> None:
        items = [item for _, item, _ in batch]
        try:
            reply = self.client.call(
                "ingest", namespace=self.namespace, items=items, dry_run=self.dry_run
            )
        except LoreError as error:
            if error.code not in (
                Code.INVALID_REQUEST,
                Code.PAYLOAD_TOO_LARGE,
            ) or not error.message.startswith(("items", "a line")):
                raise
            if batch[1:]:  # one of them could not even be decoded: find which
                self._send(batch[: len(batch) // 2])
                self._send(batch[len(batch) // 2 :])
            else:
                self.refuse(batch[0][0], error.message.removeprefix("items.steps.content."))
            return
        for (place, _, stored), result in zip(batch, reply["results"], strict=True):
            if result["outcome"] == "refused":
                self.refuse(place, result["reason"])
                continue
            self.counts[result["outcome"]] += 1
            if stored:
                stored(result["id"])
        self.advance(len(batch))


def _redacted(value: Any, name: str = "") -> Any:
    is_citation = name == "code" and isinstance(value, dict) and "files" in value
    if is_citation or (name in ("embedding", "embeddings") and isinstance(value, list)):
        return value
    if isinstance(value, dict):
        return {key: _redacted(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [_redacted(each) for each in value]
    if not isinstance(value, str):
        return value
    # A field's name is often all that gives its value away.
    label = "" if name in ("data", "key", "") else f"{name}: "
    return redact(label + value).removeprefix(label)
