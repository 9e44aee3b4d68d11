"""The notes that are tied to a command or a file, for the moment when the agent comes to it.

Each function answers in the form of a recall's reply, and leaves out the `known` ids.
"""

import time

from loredb.model.citations import command_tags, file_tag
from loredb_agent import Json, state
from loredb_agent.git.checkout import Checkout
from loredb_agent.hook.session import Session

MAX_CANDIDATES = 40  # of notes
MAX_PATHS = 40  # of one tool call
MAX_SHOWN = 2
MAX_NOTE_CHARS = 400
KEPT_FILES = 500


def tied_to_the_command(session: Session, known: list[int]) -> Json | None:
    """Find the notes about the command that is about to run, those that name most of it first."""
    tags = command_tags(session.event.tool.command)
    if not tags:
        return None

    def longest_match(note: Json) -> int:
        return max(len(tag) for tag in note["tags"] if tag in tags)

    notes = sorted(_unseen_notes(session, tags, known), key=longest_match, reverse=True)
    return _reply("About this command:", notes)


def tied_to_the_file(session: Session, known: list[int]) -> Json | None:
    """Find the notes about a file, when the agent first reads or edits it."""
    checkout = Checkout(session.settings.project)
    paths = checkout.files_among(session.event.tool.paths[:MAX_PATHS])
    if not paths:
        return None
    with state.locked(session.file("shown")) as shown:
        seen = shown.get("files", [])
        new_paths = [path for path in paths if path not in seen]
        if not new_paths:
            return None
        path = new_paths[0]
        shown["files"] = [*seen, path][-KEPT_FILES:]
    tags = [file_tag(name) for name in (path, *checkout.former_names(path))]
    on_one_line = " ".join(path.split())
    return _reply(f"About {on_one_line}:", _unseen_notes(session, tags, known))


def _unseen_notes(session: Session, tags: list[str], known: list[int]) -> list[Json]:
    """List the current notes with any of the tags that the session lacks, weightiest first."""
    found = session.wire.call(
        "search",
        tags=tags,
        match="any",
        notes=True,
        valid_at=time.time_ns() // 1_000_000,
        order="newest",
        top_k=MAX_CANDIDATES,
        track_usage=False,
    )["records"]
    edges = (edge for note in found for edge in note.get("relationships", ()))
    superseded = {edge["to_id"] for edge in edges if edge.get("kind") == "supersedes"}
    unwanted = superseded.union(known)
    notes = [note for note in found if note["id"] not in unwanted and _is_for_user(session, note)]
    return sorted(notes, key=lambda note: (not note.get("pinned"), -note["importance"]))


def _is_for_user(session: Session, note: Json) -> bool:
    """Tell whether a note is shared or the user's own. An admin's token finds the others too."""
    if note["visibility"] == "shared":
        return True
    return bool(note.get("author", "") == session.whoami["user"])


def _reply(heading: str, notes: list[Json]) -> Json:
    shown = notes[:MAX_SHOWN]
    context = f"{heading}\n" + "".join(map(_list_item, shown))
    return {"records": shown, "context": context, "tokens": len(context) // 3}


def _list_item(note: Json) -> str:
    """Write a note as the server does in a recall's context."""
    time_ms = max(int(note.get("occurred_at") or note["updated"]), 0)
    date = time.strftime("%Y-%m-%d", time.gmtime(time_ms // 1000))
    details = (f"#{note['id']}", date, note.get("author"), note.get("source"))
    label = ", ".join(filter(None, details))
    text = note["data"]
    if len(text) > MAX_NOTE_CHARS:
        text = f"{text[:MAX_NOTE_CHARS]}…"
    return "\n  ".join(f"- [{label}] {text}".splitlines()) + "\n"
