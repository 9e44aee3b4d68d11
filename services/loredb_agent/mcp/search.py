"""An agent's search: the notes that bear on it first, and then everything else."""

from loredb_agent import Json
from loredb_agent.mcp.memories import Memories

SEARCH_TOKENS = 5000
MIN_NOTE_RELEVANCE = 0.02
OTHERS_SHARE = 0.2  # of the places, kept for sessions, commits and docs


async def notes_first(memories: Memories, query: str, filters: Json) -> tuple[list[Json], bool]:
    """Search, and give the records and whether the server said that they may be worse than usual.

    `filters` are further fields of the recall, and must have `top_k`.
    """
    top_k = filters["top_k"]
    request = {"query": query, "namespaces": memories.further, "budget_tokens": SEARCH_TOKENS}
    request |= filters
    found = await memories.look_up("recall", notes=True, track_usage=False, **request)
    notes = [note for note in found["records"] if note["relevance"] >= MIN_NOTE_RELEVANCE]
    notes = notes[: top_k - int(OTHERS_SHARE * top_k)]
    if len(notes) == top_k:
        return notes, found["degraded"]
    request["top_k"] = top_k - len(notes)
    others = await memories.look_up("recall", exclude_ids=[note["id"] for note in notes], **request)
    return notes + others["records"], found["degraded"] or others["degraded"]
