"""Claude Code's transcript as turns: all that the person said, and nothing else as theirs.

Tool output, injected context, summaries and other agents' words are passed over, so none of it can
become a memory. Whatever is remembered between lines is in the cursor, so a transcript gives the
same turns however many readings it takes.
"""

from collections.abc import Iterator
from pathlib import Path

from loredb_agent import Json
from loredb_agent.hosts.claude.forks import Forks
from loredb_agent.hosts.claude.messages import (
    Message,
    is_from_another,
    read_message,
    texts_of,
    without_host_blocks,
)
from loredb_agent.hosts.claude.queue import Queue
from loredb_agent.hosts.claude.rewinds import Trail
from loredb_agent.hosts.claude.tools import Tools, blocks_of
from loredb_agent.state import digest
from loredb_agent.transcripts import turn_ids
from loredb_agent.transcripts.lines import Line, Transcript, as_object
from loredb_agent.transcripts.turns import Step, Turns

_NOT_SPOKEN = ("isMeta", "isCompactSummary", "isApiErrorMessage")


class Reader:
    """Reads one transcript. `folder` holds those of the sessions that it may be a fork of."""

    def __init__(self, transcript: Transcript, folder: Path, cursor: Json, turns: Turns) -> None:
        self._transcript = transcript
        self._cursor = cursor
        self._turns = turns
        self._forks = Forks(folder)
        self._queue = Queue(cursor, transcript, turns)
        self._tools = Tools(cursor, transcript, turns)
        self._trail = Trail(cursor)

    def steps(self, has_ended: bool = False) -> Iterator[Step]:
        """Give a step for each further line that has one. The cursor is then just past that line.

        If the session `has_ended`, messages that were still queued come last.
        """
        for line in self._transcript.lines(self._cursor):
            step = self._step(line)
            turns = self._trail.record(step.turns)
            if turns or step.undone:
                yield Step(turns, step.undone)
        if has_ended and (turns := self._trail.record(self._queue.left_over())):
            yield Step(turns, [])

    def last_reply(self, text: str) -> Step:
        """Give the reply that an event told of, which the transcript may not have yet."""
        if "prompt" not in self._cursor and "opener" not in self._cursor:
            return Step([], [])
        return Step(self._trail.record(self._reply_turns(text)), [])

    def _step(self, line: Line) -> Step:
        kind = line.text("type")
        if line.entry.get("isSidechain"):
            return Step([], [])
        if "forkedFrom" in line.entry:
            self._cursor["forked"] = True
        if kind == "queue-operation":
            return self._queue.operation(line)
        if not any(map(line.entry.get, _NOT_SPOKEN)):
            if kind == "user":
                return self._user_step(line)
            if kind == "assistant":
                self._tools.note_calls(line)
                turns = self._reply_turns("\n".join(texts_of(_content(line))))
                return Step(self._turns.dated(turns, line.time), [])
        if as_object(line.entry.get("attachment")).get("type") == "queued_command":
            return Step(self._queue.attachment(line), [])
        self._trail.note_aside(line)
        if line.text("subtype") == "local_command":
            return self._local_command_step(line)
        return Step([], [])

    def _reply_turns(self, text: str) -> list[Json]:
        return self._turns.reply(text, without_host_blocks(text)) if text else []

    def _user_step(self, line: Line) -> Step:
        """Read a line in the user's name: a prompt, tools' results, or something of the host's."""
        written = "\n".join(texts_of(_content(line)))
        uuid = self._forks.original_uuid(line)
        turn_id = digest(uuid or line.text("uuid") or f"{self._cursor.get('prompt')} {written}")
        if turn_ids.moves_anchor(written):
            self._turns.move_anchor(turn_id)
        message = Message([])
        if not is_from_another(line.entry):
            message = read_message(_content(line), line.text("planContent"))
        if written and not (message.words or message.plan):
            self._turns.learn_secrets(written)

        undone = []
        if not blocks_of(line, "tool_result"):
            undone = self._queue.repeated_by(message, written)
            is_only_an_image = not written and blocks_of(line, "image")
            if message.words or message.plan or is_only_an_image:
                self._turns.begin_exchange()
                undone += self._trail.begin_exchange(line, turn_id, may_rewind=not message.plan)
            else:
                self._trail.note_aside(line)
        if uuid is None:  # a fork's copy of a line that has been captured under another id
            self._turns.skip_exchange()
        turns = self._tools.outcomes(line) + self._message_turns(turn_id, message)
        return Step(self._turns.dated(turns, line.time), undone)

    def _message_turns(self, turn_id: str, message: Message) -> list[Json]:
        if message.plan:
            plan = self._turns.plan(turn_id, message.plan)
            return plan + self._turns.said(digest(turn_id, "added"), message.words)
        return self._turns.said(turn_id, message.words) if message.words else []

    def _local_command_step(self, line: Line) -> Step:
        """Give a command that the host ran by itself, if the person typed anything after it."""
        message = read_message(line.text("content"))
        uuid = self._forks.original_uuid(line)
        if not uuid or not message.text.startswith("/"):
            return Step([], [])
        undone = self._queue.repeated_by(message, "")
        has_arguments = " " in message.text
        turns = self._turns.said(digest(uuid), message.words) if has_arguments else []
        return Step(self._turns.dated(turns, line.time), undone)


def _content(line: Line) -> object:
    return as_object(line.entry.get("message")).get("content")
