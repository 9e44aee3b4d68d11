"""What the hook has put into each of a user's sessions.

A session has one private record of that, in a collection of the server's. It names versions and
holds none of their text, so what is erased or made private is gone from here too.
"""

from collections.abc import Sequence

from google.protobuf import json_format

from loredb.internal.storage_pb2 import ReadRequest, WriteRequest
from loredb.model import limits
from loredb.model.collections import SHOWN
from loredb.model.errors import Code, LoreError
from loredb.model.memories import is_true_at
from loredb.v1 import record_pb2 as rec
from loredb.v1.agent_pb2 import Injection
from loredb.v1.memory_pb2 import Condition
from loredb.v1.sessions_pb2 import ShownResponse
from loredb_query.notes.episodes import key_of
from loredb_query.records.clock import now_ms
from loredb_query.records.reader import Reader

KEPT_MS = 90 * limits.DAY_MS
MAX_TEXT_CHARS = 2000
MAX_VERSIONS_READ = 1000


async def record_injections(reader: Reader, session_id: str, given: Sequence[Injection]) -> None:
    """Add to a session's record those of the injections that it lacks."""
    known, version = await _stored(reader, session_id)
    injections = list(known)
    for injection in given:
        if injection not in injections and len(injections) < limits.MAX_INJECTIONS:
            injections.append(injection)
    if len(injections) == len(known):
        return
    injections.sort(key=lambda injection: injection.time)
    record = rec.Memory(
        type=rec.MEMORY_TYPE_SEMANTIC,
        namespace=reader.namespace,
        collection=SHOWN,
        key=key_of("shown", session_id),
        session_id=session_id,  # so that it is erased with the session
        data=json_format.MessageToJson(ShownResponse(injections=injections), indent=None),
        indexed_text="",
        author=reader.caller.user,
        visibility=rec.VISIBILITY_PRIVATE,
        ttl_ms=KEPT_MS,
        trim_history=True,
    )
    write = WriteRequest(namespace=reader.namespace)
    write.mutations.add(check=Condition(collection=SHOWN, key=record.key, version=version))
    write.mutations.add(insert=record, by_server=True)
    try:
        await reader.storage.write(write, reader.caller)
    except LoreError as error:
        if error.code is not Code.CONFLICT:  # else another hook is delivering the same capture
            raise


async def injections_of(reader: Reader, session_id: str) -> list[Injection]:
    """List what one of the caller's sessions was shown, oldest first."""
    injections, _ = await _stored(reader, session_id)
    return injections


async def shown_to(reader: Reader, session_id: str) -> ShownResponse:
    """Give a session's injections, with their memories as they were and what has become of them."""
    response = ShownResponse(injections=await injections_of(reader, session_id))
    named = [(each.id, each.updated) for block in response.injections for each in block.memories]
    versions = list(dict.fromkeys(named))[:MAX_VERSIONS_READ]
    if not versions:
        return response
    # In every namespace, as a session is also shown its user's personal notes.
    read = ReadRequest(ids={memory_id for memory_id, _ in versions}, with_deleted=True)
    latest = {each.id: each for each in (await reader.storage.read(read, reader.caller)).records}
    for memory_id, updated in versions:
        current = latest.get(memory_id)
        shown = await _as_it_was(reader, current, updated) if current else None
        if current is None or shown is None:
            continue
        if current.deleted or not is_true_at(current, now_ms()):
            response.withdrawn.append(memory_id)
        elif current.data != shown.data:
            response.edited.append(memory_id)
        response.records.append(shown)
        response.records[-1].data = shown.data[:MAX_TEXT_CHARS]
    return response


async def _as_it_was(reader: Reader, current: rec.Memory, updated: int) -> rec.Memory | None:
    """Read the version of a memory that was written at a time, if that is still kept."""
    if current.updated == updated:
        return current
    read = ReadRequest(namespace=current.namespace, ids=[current.id], as_of=updated)
    return next(iter((await reader.storage.read(read, reader.caller)).records), None)


async def _stored(reader: Reader, session_id: str) -> tuple[list[Injection], int]:
    """Read a session's injections, and the version of their record, which is zero for none."""
    read = ReadRequest(
        namespace=reader.namespace, collection=SHOWN, key=key_of("shown", session_id)
    )
    records = (await reader.storage.read(read, reader.caller)).records
    if not records:
        return [], 0
    return json_format.Parse(records[0].data, ShownResponse()).injections[:], records[0].version
