"""Draws the README's picture: the Review view, with notes that are true of this repository.

The sessions and the model's answers are scripted. The server checks them as it would any others.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from uuid import uuid4

from bench.harness.browser import chromium, wait_until_drawn
from bench.harness.deployment import temporary_server
from loredb_client import Client

PICTURE = Path(__file__).parents[2] / "docs" / "web.png"
NAMESPACE = "loredb"
READER = "maintainer"
TEAMMATE = "contributor"


class Lesson(NamedTuple):
    """What the reader said in one session, and the note that is made of it."""

    said: str
    quote: str
    kind: str
    note: str
    repeated_as: str = ""  # by the teammate, in a later session


LESSONS = (
    Lesson(
        said="No, don't update the recordings. Nothing in tests/frozen is ever edited: it is what "
        "a release stored and answered. Fix the code.",
        quote="Nothing in tests/frozen is ever edited",
        kind="rule",
        note="Never edit `tests/frozen`, which records what a release stored and answered.",
    ),
    Lesson(
        said="Why is the digest built in a thread? One busy Python thread stalls every request, "
        "so work on text goes to a worker process.",
        quote="One busy Python thread stalls every request",
        kind="decision",
        note="Work on text runs in a worker process, as a busy thread stalls every request.",
    ),
    Lesson(
        said="The new field is missing because you changed a .proto file and didn't run make "
        "stubs. The generated files are committed.",
        quote="you changed a .proto file and didn't run make stubs",
        kind="how_to",
        note="After changing a `.proto` file, run `make stubs` and commit the generated files.",
        repeated_as="You have to run make stubs after changing a .proto file.",
    ),
)


def main() -> None:
    """Fill a server with the lessons, and save a picture of its first view."""
    parser = argparse.ArgumentParser("python -m bench.web.picture", description=__doc__)
    parser.add_argument("path", type=Path, nargs="?", default=PICTURE)
    flags = parser.parse_args()
    with TemporaryDirectory() as folder:
        tokens = Path(folder, "tokens")
        tokens.write_text("".join(f"{user} * rw name={user}\n" for user in (READER, TEAMMATE)))
        with temporary_server("serve", auth_token_file=tokens, curate_sec=0) as server:
            for lesson in LESSONS:
                _teach(server.port, lesson)
            _photograph(server.http_port, flags.path)


def _teach(port: int, lesson: Lesson) -> None:
    add = {"do": "add", "kind": lesson.kind, "text": lesson.note, "quotes": [lesson.quote]}
    (note_id,) = _hold_session(port, READER, lesson.said, add)
    if lesson.repeated_as:
        support = {"do": "support", "note": note_id, "quotes": [lesson.repeated_as]}
        _hold_session(port, TEAMMATE, lesson.repeated_as, support)


def _hold_session(port: int, user: str, said: str, change: object) -> list[int]:
    """Capture a short session, distil it with this answer, and give the new notes' ids."""
    turns = [
        {"id": uuid4().hex, "kind": "user", "text": said},
        {"id": uuid4().hex, "kind": "assistant", "text": "I have redone it that way."},
    ]
    with Client(port=port, token=user, namespace=NAMESPACE) as client:
        client.call("capture", session_id=uuid4().hex, turns=turns)
        task = client.call("distil_next")["task"]
        reply = client.call("distil_submit", answer=json.dumps({"task": task, "changes": [change]}))
    if not reply["accepted"]:
        raise SystemExit(reply["problem"])
    return [note["id"] for note in reply["added"]]


def _photograph(http_port: int, path: Path) -> None:
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1320, "height": 920}, locale="en-GB")
        page.goto(f"http://127.0.0.1:{http_port}/")
        page.get_by_label("Token").fill(READER)
        page.keyboard.press("Enter")
        page.locator(".note").first.wait_for()
        wait_until_drawn(page)
        page.screenshot(path=path)


if __name__ == "__main__":
    main()
