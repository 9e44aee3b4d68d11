"""What a reviewer checks a note against: the words that it quotes, and what it said before.

Any writer can set a note's metadata, so none of its types is trusted. Every turn is read as the
caller, which is what keeps another person's words private.
"""

from typing import Any

from loredb.internal.storage_pb2 import ReadRequest
from loredb.model.edge_kinds import SUPERSEDES
from loredb.model.errors import Code, LoreError
from loredb.model.limits import KIB, MAX_KEY_BYTES, MAX_TIME
from loredb.v1.memory_pb2 import HistoryRequest
from loredb.v1.record_pb2 import Memory
from loredb.v1.review_pb2 import Quotation, ReviewedNote, Testimony
from loredb_query.notes.details import Details
from loredb_query.notes.episodes import episode_of
from loredb_query.records.reader import Reader

LATEST_SESSIONS = 2  # that are shown beside the first
MAX_QUOTATIONS = 3  # from each session
MAX_QUOTED_CHARS = 400
CONTEXT_CHARS = 80  # on each side of a quotation
MAX_EARLIER_CHARS = 2000
HISTORY_BYTES = 64 * KIB  # how far back an earlier text is looked for


async def with_evidence(note: Memory, reader: Reader) -> ReviewedNote:
    """Give a note with its earlier text and its support, as far as the reader may see them."""
    earlier_text = await _earlier_text(note, reader)
    shown = ReviewedNote(record=note, earlier_text=earlier_text[:MAX_EARLIER_CHARS])
    support = Details.of(note).support
    for session in support[:1] + support[1:][-LATEST_SESSIONS:]:
        shown.support.append(await _testimony(session, note, reader))
    return shown


def _quotation(turn: Memory, start: int, end: int) -> Quotation:
    """Cut a span out of a turn, with a few whole words on each side."""
    text = turn.data
    episode = episode_of(turn)
    before = text[max(episode.start, 0) : start]
    if len(before) > CONTEXT_CHARS:
        before = "…" + before[-CONTEXT_CHARS:].split(" ", 1)[-1]
    end = min(end, start + MAX_QUOTED_CHARS)
    after = text[end:]
    if len(after) > CONTEXT_CHARS:
        after = after[:CONTEXT_CHARS].rsplit(" ", 1)[0] + "…"
    return Quotation(
        id=turn.id,
        by_agent=not episode.is_the_persons,
        text=text[start:end],
        before=before,
        after=after,
    )


async def _earlier_text(note: Memory, reader: Reader) -> str:
    if note.version > 1:
        request = HistoryRequest(namespace=note.namespace, id=note.id, max_bytes=HISTORY_BYTES)
        history = await reader.storage.history(request, reader.caller)
        for version in reversed(history.versions):
            if version.version < note.version and version.data != note.data:
                return version.data
    replaced_ids = [edge.to_id for edge in note.relationships if edge.kind == SUPERSEDES]
    replaced = await reader.by_id(replaced_ids[:1])
    return replaced[0].data if replaced else ""


async def _testimony(session: dict[str, Any], note: Memory, reader: Reader) -> Testimony:
    user = session.get("user")
    testimony = Testimony(
        user=user if type(user) is str else "",
        time=session["time"] if 0 < session["time"] <= MAX_TIME else 0,
    )
    spans = session.get("evidence")
    if type(spans) is not list:
        return testimony
    for key, start, end in filter(_is_span, spans[:MAX_QUOTATIONS]):
        turn = await _turn(key, note.namespace, reader)
        if turn is None and testimony.user == reader.caller.user:
            turn = await _turn(key, None, reader)  # a personal note's turns stay in their project
        if turn and testimony.user in ("", turn.author) and end <= len(turn.data):
            testimony.quotations.append(_quotation(turn, start, end))
    return testimony


def _is_span(span: Any) -> bool:
    """Say whether this is a turn's key, and where a quotation starts and ends in its text."""
    if type(span) is not list or list(map(type, span)) != [str, int, int]:
        return False
    key, start, end = span
    return bool(0 < len(key.encode()) <= MAX_KEY_BYTES and 0 <= start < end)


async def _turn(key: str, namespace: str | None, reader: Reader) -> Memory | None:
    """Read a turn by its key. With no namespace, look on every shard that is up."""
    read = ReadRequest(namespace=namespace, key=key, skip_unavailable=True)
    try:
        found = await reader.storage.read(read, reader.caller)
    except LoreError as error:
        if error.code is not Code.INVALID_REQUEST:  # which says that several namespaces have it
            raise
        return None
    return found.records[0] if found.records else None
