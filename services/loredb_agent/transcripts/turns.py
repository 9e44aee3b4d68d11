"""Making a session's turns, whichever host told of them."""

from typing import Literal, NamedTuple

from loredb_agent import Json
from loredb_agent.git.project import Project
from loredb_agent.state import digest
from loredb_agent.state.gaps import Gaps
from loredb_agent.transcripts import turn_ids
from loredb_agent.transcripts.echoes import Echoes
from loredb_agent.transcripts.passages import (
    MAX_COMMAND_CHARS,
    MAX_TEXT_CHARS,
    Passage,
    clean,
    clean_passages,
    with_mail_as_pasted,
)

MAX_ABOUT_CHARS = 2000

Kind = Literal["user", "assistant", "command", "edit", "plan", "answer", "refusal"]


class Step(NamedTuple):
    """What one line or event adds to a session, and the ids of the turns that it takes back."""

    turns: list[Json]
    undone: list[str]


class Turns:
    """Makes redacted turns. Each method gives a list, which is empty if there is nothing to keep.

    In the cursor, `prompt` is the anchor of ids, `reply` is the id of the latest reply, and
    `skipping` says that nothing is kept of the exchange in hand.
    """

    def __init__(self, cursor: Json, project: Project, echoes: Echoes) -> None:
        self._cursor = cursor
        self._echoes = echoes
        self._root = project.root
        self._gaps = (Gaps(None), Gaps(project.git or project.root))

    def id_for(self, *parts: str) -> str:
        """Give the id of something that happened since the anchor."""
        return digest(self._cursor.get("prompt"), *parts)

    def move_anchor(self, turn_id: str) -> None:
        self._cursor["prompt"] = turn_id

    def begin_exchange(self) -> None:
        """Note that the person has sent a new prompt, so that a gap's effect ends."""
        self._cursor["skipping"] = False

    def skip_exchange(self) -> None:
        """Keep nothing until the person's next prompt."""
        self._cursor["skipping"] = True

    def said(
        self, turn_id: str, passages: list[Passage], kind: Kind = "user", about: str = ""
    ) -> list[Json]:
        """Make a turn of the person's words. Only a refusal is kept without any."""
        text = clean_message(passages, self._echoes)
        if not text and kind != "refusal":
            return []
        turn = {"id": turn_id, "kind": kind, "text": text}
        if about:
            turn["about"] = clean(self._relative(about), MAX_ABOUT_CHARS, self._echoes)
        return [turn]

    def plan(self, turn_id: str, plan: str) -> list[Json]:
        """Make a turn of a plan that the person approved."""
        text = clean(plan, MAX_TEXT_CHARS, self._echoes)
        return [{"id": turn_id, "kind": "plan", "text": text}] if text else []

    def reply(self, written: str, kept: str) -> list[Json]:
        """Make a turn of the part of a reply that is `kept`, unless it has just been made."""
        text = clean(kept, MAX_TEXT_CHARS, self._echoes)
        if not text or self._cursor.get("skipping"):
            return []
        turn_id = turn_ids.reply_id(self._cursor.get("prompt"), written)
        if turn_id == self._cursor.get("reply"):
            return []
        self._cursor["reply"] = turn_id
        return [{"id": turn_id, "kind": "assistant", "text": text}]

    def action(self, turn_id: str, kind: Kind, subject: str, failed: bool) -> list[Json]:
        """Make a turn of a command that was run or a file that was changed."""
        if kind == "edit":
            subject = self._relative(subject)
        text = clean(subject, MAX_COMMAND_CHARS, self._echoes)
        return [{"id": turn_id, "kind": kind, "text": text, "failed": failed}] if text else []

    def learn_secrets(self, text: str) -> None:
        """Note the secrets in a text that is not kept, as a reply may repeat them."""
        clean(text, MAX_TEXT_CHARS, self._echoes)

    def dated(self, turns: list[Json], time: int | None) -> list[Json]:
        """Give the turns with their time, or none of them if capture was off."""
        if turns and time is not None:
            turns = [turn | {"time": time} for turn in turns]
            if any(time in gaps for gaps in self._gaps):
                self.skip_exchange()  # replies repeat what was said
        return [] if self._cursor.get("skipping") else turns

    def _relative(self, text: str) -> str:
        return text.replace(f"{self._root}/", "")


def clean_message(passages: list[Passage], echoes: Echoes) -> str:
    """Give the text of a turn of the person's."""
    return clean_passages(with_mail_as_pasted(passages), MAX_TEXT_CHARS, echoes)


def mark_of(message: str) -> str:
    """Give a short digest of a message, which is the same however the host has spaced it."""
    return digest(*message.split())[:12]
