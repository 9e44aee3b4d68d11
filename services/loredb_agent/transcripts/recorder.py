"""Making turns of what an adapter found.

In the cursor, `exchanges` has the `line` and the turns' `ids` of each of the latest exchanges, so
that a rewind can take them back. `is_readable` says that the transcript has shown a prompt. Until
then, `told` has the ids of the prompts that events told of, by their marks, so that each keeps its
id if the transcript shows it later, and `matched` has the marks of those that it has shown.
`compacted` is set when the context was replaced, and is for the caller to clear.
"""

from loredb_agent import Json
from loredb_agent.state import digest
from loredb_agent.transcripts.happenings import (
    Answered,
    Approved,
    Compacted,
    Edited,
    Happening,
    Ran,
    Refused,
    Replied,
    Rewound,
    Said,
)
from loredb_agent.transcripts.lines import without_notes
from loredb_agent.transcripts.passages import Passage
from loredb_agent.transcripts.turns import Step, Turns, mark_of

KEPT_EXCHANGES = 50
KEPT_IDS = 40  # of one exchange: its first, and its latest


class Recorder:
    """Makes the steps of one session from its happenings, in their order."""

    def __init__(self, cursor: Json, turns: Turns) -> None:
        self._cursor = cursor
        self._turns = turns
        self._exchanges: list[Json] = cursor.setdefault("exchanges", [])

    def step(self, happening: Happening, time: int | None) -> Step:
        """Give what one happening adds to the session, or takes back from it."""
        if isinstance(happening, Rewound):
            return Step([], self._rewind(happening))
        turns = self._turns.dated(self._turns_of(happening), time)
        if self._exchanges:
            ids = self._exchanges[-1]["ids"]
            ids += [turn["id"] for turn in turns if turn["kind"] != "edit"]  # none is stored
            del ids[1:-KEPT_IDS]
        return Step(turns, [])

    def told_by_event(self, prompt: Json) -> Step:
        """Begin an exchange with a prompt that was held, whose `text` is already clean."""
        told = self._cursor.setdefault("told", {})
        told[prompt["mark"]] = prompt["id"]
        if len(told) > KEPT_EXCHANGES:
            del told[next(iter(told))]
        self._turns.begin_exchange()
        self._turns.move_anchor(prompt["id"])
        turn = {"id": prompt["id"], "kind": "user", "text": prompt["text"]}
        return Step(self._turns.dated([turn], prompt["time"]), [])

    def _turns_of(self, happening: Happening) -> list[Json]:
        turns = self._turns
        match happening:
            case Said():
                return turns.said(self._begin_exchange(happening), [Passage(happening.text)])
            case Replied(text):
                return turns.reply(text, without_notes(text))
            case Ran(key, command, failed):
                return turns.action(turns.id_for(key), "command", command, failed)
            case Edited(key, path):
                return turns.action(turns.id_for(key, path), "edit", path, failed=False)
            case Approved(key, plan):
                return turns.plan(turns.id_for(key), plan)
            case Answered(key, question, answer):
                turn_id = turns.id_for(key, question)
                return turns.said(turn_id, [Passage(answer)], "answer", question)
            case Refused(key, action, reason):
                return turns.said(turns.id_for(key), [Passage(reason)], "refusal", action)
            case Compacted():
                self._cursor["compacted"] = True
        return []

    def _begin_exchange(self, said: Said) -> str:
        """Note a prompt, and give the id of its turn."""
        turn_id = digest(said.key)
        mark = mark_of(said.text)
        matched = self._cursor.setdefault("matched", [])
        if mark in self._cursor.get("told", {}) and mark not in matched:
            turn_id = self._cursor["told"][mark]
            matched.append(mark)
        self._cursor["is_readable"] = True
        self._turns.begin_exchange()
        self._turns.move_anchor(turn_id)
        self._exchanges.append({"line": said.line_id, "ids": []})
        del self._exchanges[:-KEPT_EXCHANGES]
        return turn_id

    def _rewind(self, rewound: Rewound) -> list[str]:
        """Forget the exchanges that a rewind took back, and give the ids of their turns."""
        lines = [exchange["line"] for exchange in self._exchanges]
        first = max(len(lines) - rewound.exchanges, 0)
        if rewound.line_id and rewound.line_id in lines:
            first = lines.index(rewound.line_id)
        undone = [turn_id for exchange in self._exchanges[first:] for turn_id in exchange["ids"]]
        del self._exchanges[first:]
        return undone
