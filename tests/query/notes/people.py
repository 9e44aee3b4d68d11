"""A person who holds sessions, and plays their model's part when those are distilled."""

import json
from uuid import uuid4

from tests.support import Wire

CORRECTION = "why did you start a server? these tests need no server"
RULE = "Run the tests without starting a server."


def add(text=RULE, quote="these tests need no server", **fields):
    return {"do": "add", "kind": "rule", "text": text, "quotes": [quote]} | fields


class Person(Wire):
    def say(self, *turns, session=None, time=None, **fields):
        """A turn is the person's text, or (kind, text). Gives the session's id."""
        session = session or uuid4().hex
        pairs = [("user", turn) if isinstance(turn, str) else turn for turn in turns]
        listed = [{"id": uuid4().hex, "kind": k, "text": text, "time": time} for k, text in pairs]
        self.ok("capture", session_id=session, turns=listed, **fields)
        return session

    def task(self, **fields):
        return self.ok("distil_next", **fields)

    def answer(self, task, *changes, **fields):
        answer = json.dumps({"task": task["task"], "changes": changes})
        return self.ok("distil_submit", answer=answer, **fields)

    def distil(self, *changes, **fields):
        reply = self.answer(self.task(), *changes, **fields)
        assert reply["accepted"], reply
        return reply

    def note(self, **fields):
        """Make the usual note from a session of its own, and give its id."""
        self.say(CORRECTION, ("assistant", "Right, the tests need no server at all."))
        return self.distil(add(**fields))["added"][0]["id"]

    def notes(self):
        return [record["data"] for record in self.ok("briefing")["records"] if is_note(record)]

    def recalled(self, query):
        return self.ok("recall", query=query)["context"]


def is_note(record):
    return record["type"] != "episodic"
