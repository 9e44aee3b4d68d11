"""How often a person has said much the same in their other sessions.

A model sees one session, in which a routine step that the person keeps having to ask for looks like
any request. It is told only a count, so nothing of another session can reach a note.
"""

from collections.abc import Sequence

from loredb.runtime.priority import foreground
from loredb.v1.memory_pb2 import RecallRequest
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Filter, Memory
from loredb_query.language.digest import Episode
from loredb_query.language.turns import BY_THE_PERSON
from loredb_query.notes.episodes import turn_kind
from loredb_query.notes.related import BUDGET_TOKENS
from loredb_query.recall.recaller import Recaller
from loredb_query.records.reader import Reader

# In real sessions, about half of the repeated corrections come this close to an earlier prompt,
# and a fifth of the other prompts do.
MIN_COSINE = 0.6
MIN_CHARS = 15  # anything shorter only steers
MAX_CHARS = 400
MAX_TURNS = 24
CONSIDERED = 30

_STAGES_LEFT_OUT = (
    RecallRequest.STAGE_DATES,
    RecallRequest.STAGE_DUPLICATES,
    RecallRequest.STAGE_ENDING,
    RecallRequest.STAGE_GRAPH,
    RecallRequest.STAGE_NEIGHBOURS,
    RecallRequest.STAGE_RERANK,
    RecallRequest.STAGE_SESSION,
)


async def other_sessions(
    recaller: Recaller, reader: Reader, session_id: str, episodes: Sequence[Episode]
) -> dict[int, int]:
    """Count, by the id of each of the person's turns, their other sessions that have its like."""
    said = [each for each in episodes if each.is_the_persons and len(each.words) >= MIN_CHARS]
    counts = {}
    for episode in said[:MAX_TURNS]:
        request = RecallRequest(
            namespace=reader.namespace or "",
            filter=Filter(type=MEMORY_TYPE_EPISODIC),
            query=episode.words[:MAX_CHARS],
            top_k=CONSIDERED,
            budget_tokens=BUDGET_TOKENS,
            track_usage=False,
            explain=True,
            without=_STAGES_LEFT_OUT,
        )
        await foreground.give_way()
        found = (await recaller.recall(request, reader.caller)).records
        sessions = {turn.session_id for turn in found if _is_alike(turn, reader.caller.user)}
        counts[episode.id] = len(sessions - {session_id})
    return counts


def _is_alike(turn: Memory, user: str) -> bool:
    is_theirs = turn.author == user and turn_kind(turn) in BY_THE_PERSON
    return is_theirs and turn.explain.evidence.get("cosine", 0) >= MIN_COSINE
