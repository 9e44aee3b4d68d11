"""Capture: a session's turns as private episodes, and what the person laid down as notes."""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from loredb.internal import storage_pb2 as st
from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.edge_kinds import DERIVED_FROM, SUPPORTED_BY
from loredb.model.note_kinds import STATED
from loredb.model.notes import comes_from_a_session
from loredb.rpc.interfaces import StorageService
from loredb.rpc.messages import optional
from loredb.runtime.worker import Worker
from loredb.v1 import record_pb2 as rec
from loredb.v1.agent_pb2 import CaptureRequest, CaptureResponse, Turn
from loredb.v1.curation_pb2 import Tally
from loredb.v1.memory_pb2 import RelateRequest, UpdateRequest
from loredb_query.language import turns as language
from loredb_query.language.stated import Stated
from loredb_query.notes.details import Details, Support, cited_in
from loredb_query.notes.episodes import (
    NOTED_ELSEWHERE,
    NOTED_IN,
    OPENING,
    PRIVATE_NOTES,
    SAID_IN,
    key_of,
)
from loredb_query.records.clock import now_ms
from loredb_query.records.reader import Reader
from loredb_query.records.usage import note_usage

STATED_IMPORTANCE = 0.7
_KINDS: dict[int, language.Kind] = {
    Turn.KIND_USER: "user",
    Turn.KIND_ASSISTANT: "assistant",
    Turn.KIND_COMMAND: "command",
    Turn.KIND_EDIT: "edit",
    Turn.KIND_PLAN: "plan",
    Turn.KIND_ANSWER: "answer",
    Turn.KIND_REFUSAL: "refusal",
}
_OPENERS = (Turn.KIND_USER, Turn.KIND_PLAN)


class Capturer:
    """Stores the turns that hooks send. A turn's id gives its key, so it is stored once."""

    def __init__(self, storage: StorageService, worker: Worker, max_payload: int) -> None:
        self._storage = storage
        self._worker = worker
        self._max_payload = max_payload

    async def capture(self, request: CaptureRequest, caller: Caller) -> CaptureResponse:
        """Store what is new of the turns. Whoever repeats a capture completes it."""
        kept = await self._worker.run(
            language.turns_to_keep, _as_values(request.turns), _as_values(request.earlier)
        )
        response = await self._store(kept, request, caller) if kept else CaptureResponse()
        response.turns_left_out = len(request.turns) - len(kept)
        if request.undone and not request.dry_run:
            for turn_id in request.undone:
                await self._take_back(turn_id, request.namespace, caller)
            await self._take_back_personal(request, caller)
        return response

    async def _store(
        self, kept: list[language.KeptTurn], request: CaptureRequest, caller: Caller
    ) -> CaptureResponse:
        """Write the episodes and their notes, and then the edges between them."""
        episodes = [_episode(each, request) for each in kept]
        _tag_opening(episodes, kept, request)
        notes = []
        sources = []  # for each note, the position of its turn among the episodes
        for position, each in enumerate(kept):
            for stated in each.stated:
                notes.append(_note(stated, each, request, caller))
                sources.append(position)
        write = st.WriteRequest(dry_run=request.dry_run)
        for memory in (*episodes, *notes):
            memory.data = memory.data.encode()[: self._max_payload].decode(errors="ignore")
            write.mutations.add(insert=memory, if_absent=True, captured=True)
        done = await self._storage.write(write, caller)
        new = set(range(len(done.records))) - set(done.existing)
        response = CaptureResponse(ids=[record.id for record in done.records])
        response.new_exchanges = sum(position < len(episodes) for position in new)
        response.new_facts = len(new) - response.new_exchanges
        if request.dry_run:
            return response

        tally = Tally(captured_exchanges=response.new_exchanges, captured_facts=response.new_facts)
        note_usage(self._storage, caller, request.namespace, tally)
        # A write of its own, as it needs the ids.
        links = st.WriteRequest()
        for edge in _evidence_edges(done.records[:], sources, kept, request):
            links.mutations.add(relate=edge, best_effort=True)
        if links.mutations:
            await self._storage.write(links, caller)
        return response

    async def _take_back(self, turn_id: str, namespace: str, caller: Caller) -> None:
        """End a turn that was undone, and the notes that no other turn bears out."""
        read = st.ReadRequest(namespace=namespace, key=key_of("turn", turn_id))
        for turn in (await self._storage.read(read, caller)).records:
            if turn.HasField("ended_at"):
                continue
            edges = st.EdgesRequest(
                namespace=namespace,
                ids=[turn.id],
                direction=rec.DIRECTION_IN,
                kinds=[DERIVED_FROM],
                limit=limits.MAX_BATCH,
            )
            steps = (await self._storage.edges(edges, caller)).steps
            read = st.ReadRequest(namespace=namespace, ids=[step.id for step in steps])
            derived = (await self._storage.read(read, caller)).records
            notes = [each for each in derived if _rests_on_one_session(each)]
            write = st.WriteRequest()
            for memory in (*notes, turn):
                write.mutations.add(update=_ending(memory), best_effort=True)
            await self._storage.write(write, caller)

    async def _take_back_personal(self, request: CaptureRequest, caller: Caller) -> None:
        """End the notes of undone turns in the personal namespace, to which no edge leads."""
        if not _has_personal_namespace(request):
            return
        undone = {key_of("turn", turn_id) for turn_id in request.undone}
        reader = Reader(self._storage, request.personal_namespace, caller)
        where = rec.Filter(notes=True, session_id=request.session_id)
        write = st.WriteRequest()
        for note in await reader.matching(where, limits.MAX_BATCH):
            support = str(Details.of(note).support)
            if any(key in support for key in undone) and not note.HasField("ended_at"):
                write.mutations.add(update=_ending(note), best_effort=True)
        if write.mutations:
            await self._storage.write(write, caller)


def _tag_opening(
    episodes: list[rec.Memory], kept: list[language.KeptTurn], request: CaptureRequest
) -> None:
    """Tag the session's first prompt that is worth finding, if it is among these episodes."""
    if any(turn.kind in _OPENERS for turn in request.earlier):
        return
    for each, episode in zip(kept, episodes, strict=True):
        if each.searchable and request.turns[each.position].kind in _OPENERS:
            episode.tags.append(OPENING)
            return


def _evidence_edges(
    stored: list[rec.Memory],
    sources: list[int],
    kept: list[language.KeptTurn],
    request: CaptureRequest,
) -> Iterator[RelateRequest]:
    """Link each note without edges to its turn. `stored` is the episodes, and then the notes."""
    for note, source in zip(stored[len(kept) :], sources, strict=True):
        if note.namespace != request.namespace or note.deleted or note.relationships:
            continue
        kinds = {stored[source].id: DERIVED_FROM}
        # The assistant's reply tends to repeat the rule.
        reply = source + 1
        if reply < len(kept) and request.turns[kept[reply].position].kind == Turn.KIND_ASSISTANT:
            kinds[stored[reply].id] = SUPPORTED_BY
        for turn_id, kind in kinds.items():
            yield RelateRequest(from_id=note.id, to_id=turn_id, kind=kind)


def _has_personal_namespace(request: CaptureRequest) -> bool:
    return request.personal_namespace not in ("", request.namespace)


def _goes_elsewhere(stated: Stated, request: CaptureRequest) -> bool:
    """Say whether a statement's note belongs in the personal namespace, apart from its turn."""
    return stated.everywhere and _has_personal_namespace(request)


def _rests_on_one_session(memory: rec.Memory) -> bool:
    return comes_from_a_session(memory) and Details.of(memory).sessions == 1


def _ending(memory: rec.Memory) -> UpdateRequest:
    """Make the update by which a memory was never true: it ends when it began."""
    return UpdateRequest(namespace=memory.namespace, id=memory.id, ended_at=memory.created)


def _as_values(turns: Iterable[Turn]) -> list[language.Turn]:
    return [language.Turn(_kind_of(turn), turn.text, turn.about) for turn in turns]


def _kind_of(turn: Turn) -> language.Kind:
    return "failed" if turn.kind == Turn.KIND_COMMAND and turn.failed else _KINDS[turn.kind]


def _episode(kept: language.KeptTurn, request: CaptureRequest) -> rec.Memory:
    """Make the private memory that holds a turn."""
    turn = request.turns[kept.position]
    metadata: dict[str, Any] = {"turn": _kind_of(turn)}
    if turn.kind in (Turn.KIND_ANSWER, Turn.KIND_REFUSAL):
        metadata["start"] = kept.start
    if request.visibility == rec.VISIBILITY_PRIVATE:
        metadata[PRIVATE_NOTES] = True
    # No edge can tie a turn to a note in another namespace, so a correction of that note could not
    # reach the turn. It is therefore never recalled, and those words are not distilled.
    elsewhere = [_span(stated, kept) for stated in kept.stated if _goes_elsewhere(stated, request)]
    if elsewhere:
        metadata[NOTED_ELSEWHERE] = elsewhere
        metadata[NOTED_IN] = request.personal_namespace
    return rec.Memory(
        type=rec.MEMORY_TYPE_EPISODIC,
        namespace=request.namespace,
        session_id=request.session_id,
        occurred_at=optional(turn, "time"),
        data=kept.text,
        indexed_text=None if kept.searchable and not elsewhere else "",
        key=key_of("turn", turn.id),
        metadata=orjson.dumps(metadata).decode(),
        importance=kept.importance,
        visibility=rec.VISIBILITY_PRIVATE,
    )


def _span(stated: Stated, kept: language.KeptTurn) -> tuple[int, int]:
    """Give where the statement stands in its turn, or else all of the speaker's words."""
    start = kept.text.find(stated.text)
    return (start, start + len(stated.text)) if start >= 0 else (kept.start, len(kept.text))


def _note(
    stated: Stated, kept: language.KeptTurn, request: CaptureRequest, caller: Caller
) -> rec.Memory:
    """Make the note that holds a statement in the person's own words."""
    turn = request.turns[kept.position]
    span = _span(stated, kept)
    time = turn.time if turn.HasField("time") else now_ms()
    details = Details(STATED, stated.general, stated.personal)
    evidence = (key_of("turn", turn.id), *span)
    details.add(Support(caller.user, request.session_id, time, [evidence]))
    code, tags = cited_in(stated.text, request.files, request.commit, request.branch)
    recorded = details.as_json()
    if _goes_elsewhere(stated, request):
        recorded[SAID_IN] = request.namespace
    note = rec.Memory(
        type=rec.MEMORY_TYPE_SEMANTIC,
        namespace=request.namespace,
        session_id=request.session_id,
        occurred_at=optional(turn, "time"),
        data=stated.text,
        key=key_of("fact", turn.id, stated.text),
        # Only a model can tell the kinds apart. Whatever a person lays down, they have decided.
        metadata=orjson.dumps({"kind": "decision", "note": recorded} | code).decode(),
        tags=tags,
        importance=STATED_IMPORTANCE,
        visibility=request.visibility,
    )
    if stated.personal:
        note.visibility = rec.VISIBILITY_PRIVATE
    if _goes_elsewhere(stated, request):
        note.namespace = request.personal_namespace
    return note
