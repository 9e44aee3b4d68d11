"""Recognising a repeated write by its idempotency key."""

from hashlib import blake2b

from loredb.model.access import Caller
from loredb.model.errors import Code, refused
from loredb.model.limits import DAY_MS
from loredb.v1.storage_pb2 import WriteRequest
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import LogEntry
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version

REMEMBERED_MS = DAY_MS


class Idempotency:
    def __init__(self, transaction: Transaction, request: WriteRequest, caller: Caller) -> None:
        self._transaction = transaction
        namespace = request.namespace or request.mutations[0].insert.namespace
        self._key = transaction.digest(f"{caller.user}\0{namespace}\0{request.idempotency_key}")
        fingerprint = blake2b(digest_size=16, key=transaction.salt)
        for mutation in request.mutations:
            fingerprint.update(mutation.SerializeToString(deterministic=True))
        self._request = fingerprint.digest()
        self.mark = self._key + self._request

    def earlier_result(self) -> tuple[LogEntry, list[Version]] | None:
        """What the first request stored, unless there was none or it has been erased."""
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
        if entry.request != self._request:
            raise refused(Code.CONFLICT, "idempotency_key", "was used for a different request")
        return entry, versions

    def remember(self, answers: list[Version], deleted: int) -> None:
        transaction = self._transaction
        if transaction.entry.changes:
            for answer in answers:
                transaction.entry.answers.add(
                    collection=answer.collection.number, row=answer.row_number
                )
            transaction.entry.deleted = deleted
            transaction.entry.idempotency_key, transaction.entry.request = self._key, self._request
            seq = keys.SEQ.pack(transaction.counters.seq + 1)
            transaction.changes[keys.REQUESTS + self._key] = seq
            due = transaction.now + REMEMBERED_MS
            transaction.set_timer(due, keys.Timer.FORGET_REQUEST, self._key)
