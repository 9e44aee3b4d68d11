"""Guesses: the facts that release 0.1.0 picked out of sessions by itself.

Distilling a session replaces its guesses with notes.
"""

from loredb.internal.storage_pb2 import Mutation
from loredb.model.limits import MAX_BATCH
from loredb.model.notes import is_guess
from loredb.v1.memory_pb2 import UpdateRequest
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Filter, Memory
from loredb_query.records.clock import now_ms
from loredb_query.records.reader import Reader


async def guesses_of(reader: Reader, session_id: str) -> list[Memory]:
    """List the caller's guesses from a session, but for those that a person stands by."""
    where = Filter(type=MEMORY_TYPE_SEMANTIC, session_id=session_id, valid_at=now_ms())
    facts = await reader.matching(where, MAX_BATCH // 2)
    where.notes = True
    notes = set((await reader.scan(where, MAX_BATCH)).ids)
    own = (fact for fact in facts if fact.author == reader.caller.user)
    return [fact for fact in own if is_guess(fact) and fact.id not in notes]


def retirement_of(guess: Memory) -> Mutation:
    """Give the mutation that ends a guess, and leaves the turns that it came from standing."""
    end = UpdateRequest(
        namespace=guess.namespace, id=guess.id, expected_version=guess.version, ended_at=now_ms()
    )
    return Mutation(update=end, keeps_evidence=True)
