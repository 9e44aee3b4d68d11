"""Which of each user's sessions have had something erased, for clients that keep copies.

Only digests are stored, of the session as of the user and the namespace.
"""

from collections.abc import Iterable
from hashlib import blake2b

from loredb.model.access import Caller
from loredb.v1.safety_pb2 import ErasuresRequest, ErasuresResponse
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import ErasedSessions
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import View

MAX_SESSIONS = 1000  # of one user in one namespace
DIGEST_DIGITS = 24
PURGE = ""  # in place of a session's digest


def note_sessions(
    transaction: Transaction, namespace: str, user: str, sessions: Iterable[str], whole: bool
) -> None:
    """Record that this write erases something of each of a user's sessions, or all of them."""
    digests = (blake2b(each.encode()).hexdigest()[:DIGEST_DIGITS] for each in sessions)
    _note(transaction, namespace, user, digests, whole)


def _note(
    transaction: Transaction, namespace: str, user: str | None, digests: Iterable[str], whole: bool
) -> None:
    """Move these digests to the end of a user's record, or with None, of everyone's."""
    place = _place(transaction, namespace, user)
    record = _read(transaction, place)
    listed = {each.digest: each for each in record.sessions}
    for digest in digests:
        session = listed.pop(digest, ErasedSessions.Session(digest=digest))
        session.seq = transaction.counters.seq + 1
        if whole:
            session.whole_at = transaction.now
        listed[digest] = session
    in_order = list(listed.values())
    dropped_seq = max((each.seq for each in in_order[:-MAX_SESSIONS]), default=record.dropped_seq)
    kept = ErasedSessions(sessions=in_order[-MAX_SESSIONS:], dropped_seq=dropped_seq)
    transaction.changes[place] = kept.SerializeToString()


def note_purge(transaction: Transaction, namespace: str, caller: Caller) -> None:
    """Record that this write purges a namespace. Only an admin's concerns other users too."""
    if caller.admin:
        for earlier, _ in transaction.database.scan(_place(transaction, namespace, None)):
            transaction.changes[earlier] = None
    user = None if caller.admin else caller.user
    _note(transaction, namespace, user, [PURGE], whole=True)


def last_purge(view: View, namespace: str) -> int:
    """Give the time at which anyone last purged a namespace, or zero."""
    stored = view.database.scan(_place(view, namespace, None))
    sessions = (each for _, value in stored for each in ErasedSessions.FromString(value).sessions)
    return max((each.whole_at for each in sessions if each.digest == PURGE), default=0)


def read_erasures(
    view: View, request: ErasuresRequest, user: str, committed_seq: int, now: int
) -> ErasuresResponse:
    """List what has been recorded since the request's position."""
    after = request.after
    if after > committed_seq:  # it is from another database
        after = 0
    own = _read(view, _place(view, request.namespace, user))
    response = ErasuresResponse(position=committed_seq, capped=own.dropped_seq > after)
    common = _read(view, _place(view, request.namespace, None))
    for session in sorted((*own.sessions, *common.sessions), key=lambda each: each.seq):
        if session.seq <= after:
            continue
        age_ms = max(now - session.whole_at, 0)
        if session.digest == PURGE:
            response.purged_age_ms = age_ms
        else:
            whole_age_ms = age_ms if session.whole_at else None
            response.sessions.add(digest=session.digest, whole_age_ms=whole_age_ms)
    return response


def _place(view: View, namespace: str, user: str | None) -> bytes:
    place = keys.ERASED + view.digest(namespace)
    return place if user is None else place + view.digest(user)


def _read(view: View, place: bytes) -> ErasedSessions:
    return ErasedSessions.FromString(view.get(place) or b"")
