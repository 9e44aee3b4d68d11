"""Which of each user's sessions have had something erased, for clients that keep copies.

Only digests are stored, of the session as of the user and the namespace.
"""

from collections.abc import Iterable
from hashlib import blake2b

from loredb.v1.safety_pb2 import ErasuresRequest, ErasuresResponse
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import ErasedSessions
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import View

MAX_SESSIONS = 1000  # of one user in one namespace
DIGEST_DIGITS = 24


def note_sessions(
    transaction: Transaction, namespace: str, user: str, sessions: Iterable[str], whole: bool
) -> None:
    """Record that this write erases something of each of a user's sessions, or all of them."""
    place = _place(transaction, namespace, user)
    record = ErasedSessions.FromString(transaction.get(place) or b"")
    listed = {each.digest: each for each in record.sessions}
    for session_id in sessions:
        digest = blake2b(session_id.encode()).hexdigest()[:DIGEST_DIGITS]
        session = listed.pop(digest, ErasedSessions.Session(digest=digest))
        session.seq = transaction.counters.seq + 1
        if whole:
            session.whole_at = transaction.now
        listed[digest] = session
    in_order = list(listed.values())
    dropped_seq = max((each.seq for each in in_order[:-MAX_SESSIONS]), default=record.dropped_seq)
    kept = ErasedSessions(sessions=in_order[-MAX_SESSIONS:], dropped_seq=dropped_seq)
    transaction.changes[place] = kept.SerializeToString()


def note_purge(transaction: Transaction, namespace: str) -> None:
    """Record that this write purges a namespace, in place of all that was recorded of it."""
    place = _place(transaction, namespace, None)
    for earlier, _ in transaction.database.scan(place):
        transaction.changes[earlier] = None
    record = ErasedSessions()
    record.sessions.add(seq=transaction.counters.seq + 1, whole_at=transaction.now)
    transaction.changes[place] = record.SerializeToString()


def read_erasures(
    view: View, request: ErasuresRequest, user: str, committed_seq: int, now: int
) -> ErasuresResponse:
    """List what has been recorded since the request's position."""
    after = request.after
    if after > committed_seq:  # it is from another database
        after = 0
    own = ErasedSessions.FromString(view.get(_place(view, request.namespace, user)) or b"")
    response = ErasuresResponse(position=committed_seq, capped=own.dropped_seq > after)
    for session in own.sessions:
        if session.seq > after:
            age_ms = max(now - session.whole_at, 0) if session.whole_at else None
            response.sessions.add(digest=session.digest, whole_age_ms=age_ms)
    purges = ErasedSessions.FromString(view.get(_place(view, request.namespace, None)) or b"")
    for purge in purges.sessions:
        if purge.seq > after:
            response.purged_age_ms = max(now - purge.whole_at, 0)
    return response


def _place(view: View, namespace: str, user: str | None) -> bytes:
    place = keys.ERASED + view.digest(namespace)
    return place if user is None else place + view.digest(user)
