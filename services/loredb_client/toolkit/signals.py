"""Messages to a named agent. Each is delivered again and again, until it is acknowledged."""

from typing import Any

from loredb.model.limits import MAX_BATCH
from loredb_client import calls
from loredb_client.toolkit.checks import MAX_TTL_MS, as_json, check_name, check_range
from loredb_client.toolkit.logs import Message
from loredb_client.toolkit.steps import Steps, until

COLLECTION = "signals"


def send_signal(agent: str, body: Any, *, ttl_ms: int = 0) -> Steps[Message]:
    """Leave any JSON value for an agent: until it is acknowledged, or for `ttl_ms` at most."""
    check_range("ttl_ms", ttl_ms, 0, MAX_TTL_MS)
    memory = yield calls.remember(
        as_json("body", body), type="episodic", indexed_text="", ttl_ms=ttl_ms, **_inbox(agent)
    )
    return Message.from_memory(memory)


def receive_signals(agent: str, *, wait_ms: int = 0, limit: int = 100) -> Steps[list[Message]]:
    """Read an agent's unacknowledged signals, oldest first. With none, wait up to `wait_ms`."""
    check_range("limit", limit, 1, MAX_BATCH)

    def pending() -> Steps[list[Message]]:
        page = yield calls.list_memories(limit=limit, **_inbox(agent))
        return list(map(Message.from_memory, page.records))

    return until(pending, wait_ms, **_inbox(agent))


def acknowledge_signal(id: int) -> Steps[bool]:
    """End a signal's delivery. False if it had ended already."""
    delete = {"collection": COLLECTION, "id": id, "if_present": True}
    commit = yield calls.transact([{"delete": delete}])
    return bool(commit.deleted)


def _inbox(agent: str) -> dict[str, Any]:
    check_name("agent", agent)
    return {"collection": COLLECTION, "tags": [agent]}
