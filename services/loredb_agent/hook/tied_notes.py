"""The notes that are tied to a command or a file, for the moment when the agent comes to it.

Each function answers in the form of a recall's reply, and leaves out the `known` ids.
"""

import time

from loredb.model.citations import command_tags, file_tag
from loredb_agent import Json, state
from loredb_agent.git.checkout import Checkout
from loredb_agent.hook.session import Session

CONSIDERED = 40
SHOWN = 2
MAX_CHARS = 400
REMEMBERED_FILES = 500


def tied_to_the_command(session: Session, known: list[int]) -> Json | None:
    """Find the notes about the command that is about to run, those that name most of it first."""
    if not (tags := command_tags(session.event.tool.command)):
        return None
    notes = _unseen(session, tags, known)
    notes.sort(key=lambda note: -max(len(tag) for tag in note["tags"] if tag in tags))
    return _reply("About this command:", notes)


def tied_to_the_file(session: Session, known: list[int]) -> Json | None:
    """Find the notes about a file, when the agent first reads or edits it."""
    checkout = Checkout(session.settings.project)
    paths = list(filter(None, map(checkout.inside, session.event.tool.paths[:CONSIDERED])))
    if not paths:
        return None
    with state.locked(session.file("shown")) as shown:
        seen = shown.get("files", [])
        if not (path := next((each for each in paths if each not in seen), None)):
            return None
        shown["files"] = [*seen, path][-REMEMBERED_FILES:]
    tags = [file_tag(name) for name in (path, *checkout.former_names(path))]
    return _reply(f"About {' '.join(path.split())}:", _unseen(session, tags, known))


def _unseen(session: Session, tags: list[str], known: list[int]) -> list[Json]:
    """List the current notes with any of the tags that the session lacks, weightiest first."""
    found = session.wire.call(
        "search",
        tags=tags,
        match="any",
        notes=True,
        valid_at=time.time_ns() // 1_000_000,
        order="newest",
        top_k=CONSIDERED,
        track_usage=False,
    )["records"]
    edges = (edge for record in found for edge in record.get("relationships", ()))
    unwanted = {*known, *(e["to_id"] for e in edges if e.get("kind") == "supersedes")}
    notes = [record for record in found if record["id"] not in unwanted]
    # An admin's token finds other people's private notes too.
    notes = [
        note
        for note in notes
        if note["visibility"] == "shared" or note.get("author", "") == session.whoami["user"]
    ]
    return sorted(notes, key=lambda note: (not note.get("pinned"), -note["importance"]))


def _reply(heading: str, notes: list[Json]) -> Json:
    context = f"{heading}\n" + "".join(map(_line, notes[:SHOWN]))
    return {"records": notes[:SHOWN], "context": context, "tokens": len(context) // 3}


def _line(record: Json) -> str:
    when = max(int(record.get("occurred_at") or record["updated"]), 0)
    date = time.strftime("%Y-%m-%d", time.gmtime(when // 1000))
    label = ", ".join(
        filter(None, (f"#{record['id']}", date, record.get("author"), record.get("source")))
    )
    text = record["data"] if len(record["data"]) <= MAX_CHARS else f"{record['data'][:MAX_CHARS]}…"
    return "\n  ".join(f"- [{label}] {text}".splitlines()) + "\n"
