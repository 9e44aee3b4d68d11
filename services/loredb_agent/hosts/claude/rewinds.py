"""Finding the turns that a rewind took back.

A rewind erases nothing: the next prompt just takes the parent of the prompt that was undone.
Other lines share parents too, so only two different prompts with one parent count.

In the cursor, `trail` has an entry for each of the latest exchanges: marks of its prompt's `line`
and `parent`, its `time`, and the ids of what was `said` by the person and `done` by the assistant.
"""

from loredb_agent import Json
from loredb_agent.state import digest
from loredb_agent.transcripts.lines import Line

KEPT_EXCHANGES = 50
KEPT_IDS = {"said": 150, "done": 200}  # in all exchanges together


class Trail:
    """The latest exchanges of a session, with the ids of their turns."""

    def __init__(self, cursor: Json) -> None:
        self._cursor = cursor
        self._exchanges: list[Json] = cursor.setdefault("trail", [])

    def begin_exchange(self, line: Line, turn_id: str, may_rewind: bool) -> list[str]:
        """Note a prompt of the person's, and give the ids of the turns that it takes back."""
        self._cursor["opener"] = turn_id
        if self._exchange_in_hand() is not None:
            return []  # a resumed session is repeating its lines
        parent = self._branching_point(line)
        undone = self._rewind(parent, line.time) if may_rewind and parent else []
        exchange = {"line": _mark(turn_id), "parent": parent, "time": line.time}
        self._exchanges.append(exchange | {"said": [], "done": []})
        del self._exchanges[:-KEPT_EXCHANGES]
        return undone

    def note_aside(self, line: Line) -> None:
        """Follow a line of the host's, which may stand between a rewind and its prompt."""
        if line.text("subtype") == "compact_boundary":
            self._forget_first_parent()
        elif line.text("parentUuid"):
            parent = self._branching_point(line)
            if any(exchange["parent"] == parent for exchange in self._exchanges):
                self._cursor["aside"] = {"line": _mark(line.text("uuid")), "parent": parent}

    def record(self, turns: list[Json]) -> list[Json]:
        """Note turns as part of the exchange in hand, and give those that are new to it."""
        exchange = self._exchange_in_hand()
        if exchange is None:
            return turns
        new = []
        for turn in turns:
            part = "done" if turn["kind"] in ("assistant", "command", "edit") else "said"
            if turn["id"] in exchange[part] or exchange.get("undone"):
                continue
            new.append(turn)
            if turn["kind"] != "edit":  # the server stores none
                exchange[part].append(turn["id"])
                self._trim(part)
        return new

    def _exchange_in_hand(self) -> Json | None:
        mark = _mark(self._cursor.get("opener", ""))
        return next((each for each in reversed(self._exchanges) if each["line"] == mark), None)

    def _branching_point(self, line: Line) -> str | None:
        """Give a mark of the line's parent, looking back past any asides."""
        if "parentUuid" not in line.entry:
            return None
        if not line.text("parentUuid"):
            return f"start {_mark(line.text('sessionId'))}"
        parent = _mark(line.text("parentUuid"))
        aside = self._cursor.get("aside", {})
        is_taken = any(exchange["parent"] == parent for exchange in self._exchanges)
        return str(aside["parent"]) if aside.get("line") == parent and not is_taken else parent

    def _rewind(self, parent: str, time: int | None) -> list[str]:
        """Undo the exchange whose prompt has this parent and all after it, and give their ids."""
        parents = [exchange["parent"] for exchange in self._exchanges]
        if parent not in parents:
            return []
        first = parents.index(parent)
        if time is not None and time < (self._exchanges[first]["time"] or 0):
            return []  # it is the older of the two, and only repeated here
        undone = []
        for exchange in self._exchanges[first:]:
            undone += exchange["said"] + exchange["done"]
            exchange |= {"parent": None, "undone": True, "said": [], "done": []}
        return undone

    def _forget_first_parent(self) -> None:
        """Stop taking a prompt with no parent for a rewind, as compaction also leaves it none."""
        for exchange in self._exchanges:
            if (exchange["parent"] or "").startswith("start"):
                exchange["parent"] = None

    def _trim(self, part: str) -> None:
        """Forget the oldest id of this part, if the exchanges together have too many."""
        lists = [exchange[part] for exchange in self._exchanges if exchange[part]]
        if sum(map(len, lists)) > KEPT_IDS[part]:
            del lists[0][0]


def _mark(name: str) -> str:
    return digest(name)[:12]
