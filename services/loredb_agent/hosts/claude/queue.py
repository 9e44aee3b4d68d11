"""Messages that the person sends while the assistant is at work.

Each is first written as an `enqueue`. One of these follows:

- `remove`, when it is delivered in mid-turn; newer hosts add a `queued_command` attachment;
- `dequeue`, when it begins the next turn, and then a user line repeats it;
- `popAll` or `popOne`, when the person takes it back.

Notifications pass through the same queue, some leave it without a line, and a `remove` seldom
says what it removed. The person's messages go first, so a `remove` is taken to deliver the oldest
of those. If a later line shows that it did not, the turn is taken back.

In the cursor, `queue` has the offset of each message's line, and the id under which it was `sent`.
"""

from loredb_agent import Json
from loredb_agent.hosts.claude.messages import Message, is_from_another, read_message
from loredb_agent.transcripts.lines import Line, Transcript, as_object
from loredb_agent.transcripts.turns import Step, Turns, mark_of

MAX_QUEUED = 20


class Queue:
    """Follows the host's queue, so that each message becomes a turn once."""

    def __init__(self, cursor: Json, transcript: Transcript, turns: Turns) -> None:
        self._cursor = cursor
        self._queued: list[Json] = cursor.setdefault("queue", [])
        self._transcript = transcript
        self._turns = turns

    def operation(self, line: Line) -> Step:
        """Follow a `queue-operation` line."""
        operation = line.text("operation")
        content = line.entry.get("content")
        text = read_message(content).text
        if operation == "enqueue" and text and not is_from_another(line.entry):
            return self._add(line, text)
        if operation == "dequeue":
            self._cursor["dequeued"] = True
        elif operation == "remove":
            waiting = self._waiting()
            if content:
                waiting = [each for each in waiting if each["mark"] == mark_of(text)]
            return Step(self._deliver(waiting[:1]), [])
        elif operation in ("popAll", "popOne"):
            undone = self._drop(self._find(text))
            if operation == "popAll":
                self._queued[:] = [each for each in self._queued if "sent" in each]
            return Step([], undone)
        return Step([], [])

    def attachment(self, line: Line) -> list[Json]:
        """Give the turn of a `queued_command`, unless its `remove` has given it."""
        attachment = as_object(line.entry.get("attachment"))
        message = read_message(attachment.get("prompt"))
        if is_from_another(attachment) or is_from_another(line.entry) or not message.words:
            return []
        if queued := self._find(message.text):
            self._queued.remove(queued)
            if "sent" in queued:
                return []
            line = self._transcript.line_at(queued["offset"])  # which says when it was typed
        return self._turn(message, line)

    def repeated_by(self, message: Message, written: str) -> list[str]:
        """Forget the messages that a user line repeats, and give the ids of any that were sent."""
        was_dequeued = self._cursor.get("dequeued", False)
        shell_input = written.removeprefix("<bash-input>").removesuffix("</bash-input>")
        text = message.text or shell_input
        # The host may join several messages into one line.
        marks = {mark_of(part) for part in (text, *text.split("\n")[:MAX_QUEUED])}
        repeated = [each for each in self._waiting() if each["mark"] in marks]
        if was_dequeued and not repeated:
            repeated = [each for each in self._queued if each["mark"] == mark_of(text)]
        if was_dequeued and not repeated and message.words:
            repeated = self._waiting()[:1]  # the host has reworded it
        undone = [turn_id for each in repeated for turn_id in self._drop(each)]
        if message.words:
            self._cursor.pop("dequeued", None)
            self._queued[:] = self._waiting()
        return undone

    def left_over(self) -> list[Json]:
        """Give the turns of the messages that were still waiting when the session ended."""
        return self._deliver(self._waiting())

    def _add(self, line: Line, text: str) -> Step:
        """Queue a message. If that makes too many, the oldest is taken to have been delivered."""
        self._cursor.pop("dequeued", None)
        self._queued.append({"offset": line.offset, "mark": mark_of(text)})
        if len(self._queued) <= MAX_QUEUED:
            return Step([], [])
        oldest = self._queued.pop(0)
        if "sent" in oldest:
            return Step([], [])
        return Step(self._deliver([oldest]), [])

    def _waiting(self) -> list[Json]:
        return [each for each in self._queued if "sent" not in each]

    def _find(self, text: str) -> Json | None:
        """Find a message by its text, and one that is waiting before one that was sent."""
        candidates = (*self._waiting(), *self._queued)
        return next((each for each in candidates if each["mark"] == mark_of(text)), None)

    def _drop(self, queued: Json | None) -> list[str]:
        """Forget a message, and give its id if it was sent."""
        if queued is None:
            return []
        self._queued.remove(queued)
        return [queued["sent"]] if "sent" in queued else []

    def _deliver(self, messages: list[Json]) -> list[Json]:
        """Mark queued messages as sent, and give their turns."""
        turns = []
        for queued in messages:
            line = self._transcript.line_at(queued["offset"])
            message = read_message(line.entry.get("content"))
            queued["sent"] = self._id_of(message)
            turns += self._turn(message, line)
        return turns

    def _turn(self, message: Message, line: Line) -> list[Json]:
        turns = self._turns.said(self._id_of(message), message.words)
        return self._turns.dated(turns, line.time)

    def _id_of(self, message: Message) -> str:
        """Give an id that each shape of the message has, as a fork copies only the attachment."""
        return self._turns.id_for("queued", self._cursor.get("opener", ""), mark_of(message.text))
