"""Recognising a repeated write by its idempotency key."""

from hashlib import blake2b

from loredb.internal.storage_pb2 import WriteRequest
from loredb.model.access import Caller
from loredb.model.errors import Code, refused
from loredb.model.limits import DAY_MS
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import LogEntry
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version

REMEMBERED_MS = DAY_MS


class Idempotency:
    """One request's idempotency key. Its `mark` is equal only for a repeat of that request."""

    def __init__(self, transaction: Transaction, request: WriteRequest, caller: Caller) -> None:
        self._transaction = transaction
        namespace = request.namespace or request.mutations[0].insert.namespace
        self._key = transaction.digest(f"{caller.user}\0{namespace}\0{request.idempotency_key}")
        fingerprint = blake2b(digest_size=16, key=transaction.salt)
        for mutation in request.mutations:
            fingerprint.update(mutation.SerializeToString(deterministic=True))
        self._fingerprint = fingerprint.digest()
        self.mark = self._key + self._fingerprint

    def earlier_result(self) -> tuple[LogEntry, list[Version]] | None:
        """Return the first request's log entry and the versions that its reply held.

        None means that there was no such request, or that one of those versions has been erased.
        """
        transaction = self._transaction
        seq = transaction.get(keys.REQUESTS + self._key)
        if seq is None:
            return None
        entry = LogEntry.FromString(transaction.get(keys.LOG + seq) or b"")
        versions = []
        for change in entry.answers:
            collection = transaction.collection(change.collection)
            version = transaction.at(collection, change.row) if collection else None
            if version is None:
                return None
            versions.append(version)
        if entry.request != self._fingerprint:
            raise refused(Code.CONFLICT, "idempotency_key", "was used for a different request")
        return entry, versions

    def remember(self, answers: list[Version], deleted: int) -> None:
        """Keep the reply for a day, in the write's log entry, unless the write changes nothing."""
        transaction = self._transaction
        entry = transaction.entry
        if not entry.changes:
            return
        for answer in answers:
            entry.answers.add(collection=answer.collection.number, row=answer.row_number)
        entry.deleted = deleted
        entry.idempotency_key = self._key
        entry.request = self._fingerprint
        transaction.changes[keys.REQUESTS + self._key] = keys.SEQ.pack(transaction.counters.seq + 1)
        transaction.set_timer(transaction.now + REMEMBERED_MS, keys.Timer.FORGET_REQUEST, self._key)
