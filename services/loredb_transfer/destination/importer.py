"""Sending items and turns to the server in batches. Every reader goes through here."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import orjson

from loredb.model.errors import Code, LoreError
from loredb.model.limits import MIB
from loredb_agent.redaction import REDACTED
from loredb_client import Client
from loredb_client.results import Json
from loredb_transfer.calling import patiently
from loredb_transfer.destination.account import Account
from loredb_transfer.destination.items import Item, as_ingested, mended, redacted
from loredb_transfer.destination.progress import Progress

BATCH_ITEMS = 250
BATCH_BYTES = 2 * MIB
REDACTION = "a secret or a private passage was taken out"
_BAD_REQUEST = (Code.INVALID_REQUEST, Code.PAYLOAD_TOO_LARGE)


class _Waiting(NamedTuple):
    place: str
    item: Json
    on_stored: Callable[[int], object] | None


@dataclass
class Importer:
    """Stores into `namespace`, and enters each outcome in the account."""

    client: Client
    namespace: str | None
    account: Account = field(default_factory=Account)
    progress: Progress = field(default_factory=Progress)
    is_private: bool = False
    # The memories that this run has met, and the namespaces and collections that it has sent to.
    met_ids: set[int] = field(default_factory=set)
    collections: set[tuple[str | None, str]] = field(default_factory=set, init=False)
    _keys: dict[int, int] = field(default_factory=dict)  # as hashes, with their contents'
    # A dry run stores nothing, so it must itself remember what it has sent, as hashes.
    _rehearsed: dict[int, int] = field(default_factory=dict)
    _waiting: list[_Waiting] = field(default_factory=list, init=False)
    _waiting_bytes: int = field(default=0, init=False)

    @cached_property
    def whoami(self) -> Json:
        return self.call("whoami")

    @property
    def user(self) -> str:
        return str(self.whoami["user"])

    def call(self, operation: str, /, **fields: Any) -> Json:
        return patiently(partial(self.client.call, operation, **fields))

    def rehearsal(self) -> "Importer":
        """Give an importer that stores nothing, and has an account of its own."""
        account = Account(is_dry_run=True)
        return Importer(self.client, self.namespace, account, is_private=self.is_private)

    def redirected(self, client: Client, namespace: str | None) -> "Importer":
        """Give an importer for another destination in the same run."""
        return replace(self, client=client, namespace=namespace)

    def move_to(self, namespace: str | None) -> None:
        if namespace != self.namespace:
            self.flush()
            self.namespace = namespace

    def add(self, item: Item) -> None:
        """Redact an item and queue it."""
        try:
            content = mended(
                {name: each for name, each in item.content.items() if each is not None}
            )
            if self.is_private or (item.home and item.home.is_private):
                content["visibility"] = "private"
            clean = redacted(content)
            ingested = as_ingested(item, clean, self.user)
        except (ValueError, orjson.JSONEncodeError, RecursionError) as error:
            self.account.refuse(item.place, error)
            return
        if "key" in content and self._is_key_taken(ingested, item):
            self.account.refuse(item.place, "an earlier row of this import has its key")
            return
        if clean != content:
            self.account.remark("redacted", item.place, REDACTION)
        self.add_verbatim(item.place, ingested, item.on_stored)

    def _is_key_taken(self, ingested: Json, item: Item) -> bool:
        """Tell whether an earlier item had this key and other content, which it would replace."""
        key = hash(
            (self.namespace, ingested["collection"], item.origin, item.content.get("visibility"))
        )
        content = hash(ingested["fingerprint"])
        return self._keys.setdefault(key, content) != content

    def add_verbatim(
        self, place: str, item: Json, on_stored: Callable[[int], object] | None = None
    ) -> None:
        """Queue an IngestItem as it is."""
        try:
            self._waiting_bytes += len(orjson.dumps(item))
        except orjson.JSONEncodeError as error:
            is_text = "surrogate" not in str(error)
            self.account.refuse(place, error if is_text else "it has bytes that are not text")
            return
        self.collections.add((self.namespace, item["collection"]))
        self._waiting.append(_Waiting(place, item, on_stored))
        if len(self._waiting) >= BATCH_ITEMS or self._waiting_bytes >= BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        """Send what is queued."""
        batch = self._waiting
        self._waiting = []
        self._waiting_bytes = 0
        if batch:
            self._send(batch)
            self.progress.update()

    def capture(self, place: str, request: Json) -> None:
        """Send some of a session's turns, which are redacted already, and count each memory."""
        reply = self.call("capture", dry_run=self.account.is_dry_run, **request)
        total = len(reply["ids"])
        self.account.skip(place, "a turn that says too little to keep", reply["turns_left_out"])
        if self.account.is_dry_run:
            reply = self._without_rehearsed(request, reply)
        added = reply["new_exchanges"] + reply["new_facts"]
        self.account.counts.update(added=added, unchanged=total - added)
        with_secrets = sum(REDACTED in turn["text"] for turn in request["turns"])
        self.account.remark("redacted", place, REDACTION, with_secrets)
        self.progress.update()

    def _without_rehearsed(self, request: Json, reply: Json) -> Json:
        """Ask again without the turns that another file had too, as a fork of a session does."""
        turns = {hash((request["namespace"], turn["id"])): turn for turn in request["turns"]}
        fresh = [turn for name, turn in turns.items() if name not in self._rehearsed]
        self._rehearsed.update(dict.fromkeys(turns, 0))
        if len(fresh) == len(turns):
            return reply
        return self.call("capture", dry_run=True, **request | {"turns": fresh})

    def _send(self, batch: list[_Waiting]) -> None:
        try:
            reply = self.call(
                "ingest",
                namespace=self.namespace,
                items=[each.item for each in batch],
                dry_run=self.account.is_dry_run,
            )
        except LoreError as error:
            if error.code is Code.FORBIDDEN:  # this namespace, and perhaps not the others
                self.account.refuse(batch[0].place, error.message, len(batch))
                return
            if error.code not in _BAD_REQUEST or not error.message.startswith(("items", "a line")):
                raise
            if len(batch) == 1:
                cause = error.message.removeprefix("items.steps.content.")
                self.account.refuse(batch[0].place, cause)
            else:  # one of them could not even be decoded: find which
                self._send(batch[: len(batch) // 2])
                self._send(batch[len(batch) // 2 :])
            return
        for waiting, result in zip(batch, reply["results"], strict=True):
            self._enter(waiting, result)

    def _enter(self, waiting: _Waiting, result: Json) -> None:
        outcome = result["outcome"]
        if outcome == "refused":
            self.account.refuse(waiting.place, result["reason"])
            return
        if self.account.is_dry_run and outcome != "unchanged":
            outcome = self._rehearsed_outcome(waiting.item, outcome)
        if outcome == "kept":
            self.account.skip(waiting.place, result["reason"])
        else:
            self.account.counts[outcome] += 1
        self.met_ids.add(result["id"])
        if waiting.on_stored:
            waiting.on_stored(result["id"])

    def _rehearsed_outcome(self, item: Json, outcome: str) -> str:
        """Give the outcome that an item would have had after the earlier ones of this run."""
        name = hash((self.namespace, item["collection"], item["origin"]))
        state = hash(item.get("fingerprint") or orjson.dumps(item))
        before = self._rehearsed.get(name)
        self._rehearsed[name] = state
        if before is None:
            return outcome
        return "unchanged" if before == state else "changed"
