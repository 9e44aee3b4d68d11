"""`capture`: a session's exchanges as private episodes, and its facts linked to them."""

import re
from collections.abc import Iterator
from hashlib import sha256
from itertools import compress
from typing import Any

import orjson

from loredb import DERIVED_FROM
from loredb.access import Caller
from loredb.citations import citation
from loredb.tasks import Pacer
from loredb.v1 import record_pb2 as rec
from loredb.v1 import storage_pb2 as st
from loredb.v1.agent_pb2 import CaptureRequest, CaptureResponse, Turn
from loredb.v1.curation_pb2 import Tally
from loredb.v1.memory_pb2 import RelateRequest
from loredb_query.capture import cues
from loredb_query.capture.facts import (
    PERSONAL,
    ROLES,
    Fact,
    accepts,
    facts_agreed_to,
    facts_in,
    messages,
)
from loredb_query.capture.fixes import fix_ending_at, work_done_by
from loredb_query.capture.prose import paragraphs, without_long_code
from loredb_query.curation.amendments import amendment_links
from loredb_query.curation.kinds import COMMAND
from loredb_query.curation.replacement import mentions
from loredb_query.recall.question import count_subjects
from loredb_query.recall.recall import Recaller
from loredb_query.usage import note_usage

OPENING = "kickoff"  # the tag of a session's first prompt; a rare word, as recall matches tags
MAX_EXCHANGE_CHARS, MAX_CODE_CHARS = 1200, 200
EXCHANGE_IMPORTANCE, COMMAND_IMPORTANCE = 0.4, 0.3
IMPORTANCE = {
    "summary": 0.8,
    "decision": 0.7,
    "rejected": 0.7,
    "preference": 0.7,
    "personal": 0.7,
    "gotcha": 0.6,
    "fix": 0.5,
}


async def capture(
    recaller: Recaller, request: CaptureRequest, caller: Caller, max_payload: int
) -> CaptureResponse:
    storage, (exchanges, facts) = recaller.storage, await _distil(request)
    memories = [*exchanges.values(), *(_memory_of(fact, request) for fact in facts)]
    commands = list(_passed_commands(request))
    if not (memories or commands):
        return CaptureResponse()
    for memory in (*memories, *commands):
        memory.data = memory.data.encode()[:max_payload].decode(errors="ignore")
    inserts = [st.Mutation(insert=memory, if_absent=True) for memory in (*memories, *commands)]
    done = await storage.write(st.WriteRequest(mutations=inserts, dry_run=request.dry_run), caller)
    del done.records[len(memories) :]
    new = [position not in done.existing for position in range(len(memories))]
    response = CaptureResponse(
        ids=[record.id for record in done.records],
        new_exchanges=sum(new[: len(exchanges)]),
        new_facts=sum(new[len(exchanges) :]),
    )
    if request.dry_run:
        return response

    tally = Tally(captured_exchanges=response.new_exchanges, captured_facts=response.new_facts)
    note_usage(storage, caller, request.namespace, tally)

    # A write of its own, as it needs the ids. Whoever repeats the capture completes it.
    links = st.WriteRequest()
    for fact, stored in zip(facts, done.records[len(exchanges) :], strict=True):
        if stored.namespace == request.namespace and not (stored.deleted or stored.relationships):
            read = st.ReadRequest(namespace=request.namespace, key=_key("turn", fact.source.id))
            for source in (await storage.read(read, caller)).records:
                edge = RelateRequest(from_id=stored.id, to_id=source.id, kind=DERIVED_FROM)
                links.mutations.add(relate=edge, best_effort=True)
    fresh = compress(done.records[len(exchanges) :], new[len(exchanges) :])
    for edge in await amendment_links(recaller, list(fresh), caller):
        links.mutations.add(relate=edge, best_effort=True)
    if links.mutations:
        await storage.write(links, caller)
    return response


async def _distil(request: CaptureRequest) -> tuple[dict[str, rec.Memory], list[Fact]]:
    turns, first_new = [*request.earlier, *request.turns], len(request.earlier)
    new, pacer, previous = {turn.id for turn in request.turns}, Pacer(), None
    facts: list[Fact] = []
    for turn, message in messages(turns):
        if turn.id in new:
            if previous and previous[1].role == "assistant" and accepts(message):
                facts += facts_agreed_to(*previous)
            facts += facts_in(turn, message)
        previous = turn, message
        await pacer.breathe()
    for position in range(first_new, len(turns)):
        facts += filter(None, [fix_ending_at(turns, position)])
        await pacer.breathe()
    explained = [fact.text for fact in facts if fact.kind == "fix"]
    facts = [f for f in facts if f.kind != "gotcha" or not any(f.text in fix for fix in explained)]

    sources = {fact.source.id for fact in facts}
    exchanges: dict[str, rec.Memory] = {}
    opened = any(turn.kind == Turn.KIND_USER for turn in request.earlier) or first_new > 4
    for turn in request.turns:
        if turn.kind in ROLES and (turn.id in sources or not _is_filler(turn)):
            opens, opened = not opened and turn.kind == Turn.KIND_USER, True
            exchanges[turn.id] = rec.Memory(
                type=rec.MEMORY_TYPE_EPISODIC,
                data=f"{ROLES[turn.kind]}: {_trimmed(turn.text)}",
                key=_key("turn", turn.id),
                tags=[OPENING] * opens,
                importance=EXCHANGE_IMPORTANCE,
                visibility=rec.VISIBILITY_PRIVATE,
                **_provenance(turn, request),
            )
        await pacer.breathe()
    return exchanges, facts


def _passed_commands(request: CaptureRequest) -> Iterator[rec.Memory]:
    """The evidence for procedures. Recall never gives them."""
    for turn in request.turns:
        command = work_done_by(turn)
        if 0 < len(command) <= MAX_CODE_CHARS and "\n" not in turn.text and "`" not in command:
            yield rec.Memory(
                type=rec.MEMORY_TYPE_EPISODIC,
                data=command,
                indexed_text="",
                key=_key("turn", turn.id),
                tags=[COMMAND],
                importance=COMMAND_IMPORTANCE,
                visibility=rec.VISIBILITY_PRIVATE,
                **_provenance(turn, request),
            )


def _memory_of(fact: Fact, request: CaptureRequest) -> rec.Memory:
    named = {
        f.path: f.hash
        for f in request.files
        if mentions(fact.text, f.path.rpartition("/")[2].casefold())
    }
    code, tags = citation(named, request.commit, request.branch)
    memory = rec.Memory(
        type=rec.MEMORY_TYPE_SEMANTIC,
        data=fact.text,
        key=_key("fact", fact.source.id, fact.text),
        metadata=orjson.dumps({"kind": fact.kind} | code).decode(),
        tags=tags,
        importance=IMPORTANCE[fact.kind],
        visibility=request.visibility,
        **_provenance(fact.source, request),
    )
    own = fact.kind in PERSONAL and request.personal_namespace
    if own:
        memory.namespace = request.personal_namespace
    if own or fact.kind == "personal":
        memory.visibility = rec.VISIBILITY_PRIVATE
    return memory


def _provenance(turn: Turn, request: CaptureRequest) -> dict[str, Any]:
    time = turn.time if turn.HasField("time") else None
    return {"namespace": request.namespace, "session_id": request.session_id, "occurred_at": time}


def _key(kind: str, *parts: str) -> str:
    """A number, so that recall, which matches the words of keys, finds no word in it."""
    return str(int.from_bytes(sha256("\0".join((kind, *parts)).encode()).digest()[:12]))


def _is_filler(turn: Turn) -> bool:
    if turn.kind == Turn.KIND_USER:
        return not count_subjects(turn.text)
    sentences = (sentence for line in paragraphs(turn.text[:2000]) for sentence in line)
    narration = all(cues.NARRATES.match(s) or not count_subjects(s) for s in sentences)
    return count_subjects(turn.text) < (6 if narration else 2)


def _trimmed(text: str) -> str:
    """The start says what it is about, and the end what came of it."""
    text = re.sub(r"\n\s*\n", "\n", without_long_code(text, MAX_CODE_CHARS)).strip()
    if len(text) <= MAX_EXCHANGE_CHARS:
        return text
    head, tail = text[: MAX_EXCHANGE_CHARS // 2], text[-MAX_EXCHANGE_CHARS // 2 :]
    return f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"
