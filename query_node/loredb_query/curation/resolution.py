"""A person's word on a pair of memories that may conflict."""

from functools import partial

from loredb.internal import storage_pb2 as st
from loredb.model.access import Caller, namespace_of
from loredb.model.edge_kinds import COEXISTS, CONFLICTS, SUPERSEDES
from loredb.model.errors import Code, invalid, refused
from loredb.model.memories import owner_of, true_from
from loredb.rpc.interfaces import StorageService
from loredb.v1.curation_pb2 import ResolveRequest, ResolveResponse, Tally
from loredb.v1.memory_pb2 import Condition, RelateRequest
from loredb_query.records.usage import note_usage


async def resolve(
    storage: StorageService, request: ResolveRequest, caller: Caller
) -> ResolveResponse:
    """Retire the other memory in favour of the first, or record that both are true."""
    if request.id == request.other_id:
        raise invalid("other_id", "must differ from id")
    collection = request.collection
    read = st.ReadRequest(
        namespace=namespace_of(request), collection=collection, ids=[request.id, request.other_id]
    )
    found = (await storage.read(read, caller)).records
    for field, memory_id in (("id", request.id), ("other_id", request.other_id)):
        if all(memory.id != memory_id for memory in found):
            rule = f"no such memory as #{memory_id}: `conflicts` lists the pairs to resolve"
            raise refused(Code.NOT_FOUND, field, rule)
    kept, other = found
    write = st.WriteRequest()
    expected = {kept.id: request.expected_version, other.id: request.other_expected_version}
    for memory_id, version in expected.items():
        if version:
            write.namespace = kept.namespace
            write.mutations.add(
                check=Condition(collection=collection, id=memory_id, version=version)
            )
    relate = partial(RelateRequest, collection=collection)
    if request.keep_both:
        older, newer = sorted(found, key=lambda memory: (true_from(memory), memory.id))
        for start, end in ((older, newer), (newer, older)):
            edge = relate(from_id=start.id, to_id=end.id, kind=CONFLICTS, remove=True)
            write.mutations.add(relate=edge)
        write.mutations.add(relate=relate(from_id=newer.id, to_id=older.id, kind=COEXISTS))
    elif owner_of(kept) not in (None, owner_of(other)):
        raise refused(
            Code.CONFLICT, "id", "is private: share it before it replaces what others see"
        )
    else:
        write.mutations.add(supersede=relate(from_id=kept.id, to_id=other.id, kind=SUPERSEDES))
    await storage.write(write, caller)
    note_usage(storage, caller, kept.namespace, Tally(retired=0 if request.keep_both else 1))
    return ResolveResponse()
