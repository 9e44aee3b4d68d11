"""The notes that are tied to a command or a file, for the moment when the agent comes to it.

Each function answers in the form of a recall's reply, and leaves out the `known` ids.
"""

import time

from loredb.model.citations import RULE_FOR_FILES, command_tags, file_tag
from loredb.model.labels import labelled
from loredb_agent import Json, state
from loredb_agent.git.checkout import Checkout
from loredb_agent.hook.session import Session

MAX_CANDIDATES = 40  # of notes
MAX_PATHS = 40  # of one tool call
MAX_RULES = 500  # sections of imported rule files that are tried against a path
MAX_SHOWN = 2  # notes, and as many rules
MAX_NOTE_CHARS = 400
MAX_RULE_CHARS = 1500  # an imported section fits whole
KEPT_FILES = 500


def tied_to_the_command(session: Session, known: list[int]) -> Json | None:
    """Find the notes about the command that is about to run, those that name most of it first."""
    tags = command_tags(session.event.tool.command)
    if not tags:
        return None

    def longest_match(note: Json) -> int:
        return max(len(tag) for tag in note["tags"] if tag in tags)

    notes = sorted(_unseen_notes(session, tags, known), key=longest_match, reverse=True)
    return _reply("About this command:", notes[:MAX_SHOWN])


def tied_to_the_file(session: Session, known: list[int]) -> Json | None:
    """Find the notes and the rules about a file, when the agent first reads or edits it."""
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
    notes = _unseen_notes(session, tags, known)[:MAX_SHOWN]
    rules = _unseen_rules(session, path, [*known, *(note["id"] for note in notes)])[:MAX_SHOWN]
    on_one_line = " ".join(path.split())
    return _reply(f"About {on_one_line}:", notes + rules)


def _unseen_notes(session: Session, tags: list[str], known: list[int]) -> list[Json]:
    """List the current notes with any of the tags that the session lacks, weightiest first."""
    found = _search(
        session, tags=tags, match="any", notes=True, order="newest", top_k=MAX_CANDIDATES
    )
    edges = (edge for note in found for edge in note.get("relationships", ()))
    superseded = {edge["to_id"] for edge in edges if edge.get("kind") == "supersedes"}
    unwanted = superseded.union(known)
    notes = [note for note in found if note["id"] not in unwanted and _is_for_user(session, note)]
    return sorted(notes, key=lambda note: (not note.get("pinned"), -note["importance"]))


def _unseen_rules(session: Session, path: str, known: list[int]) -> list[Json]:
    """List the sections of imported rule files whose globs match, and that the session lacks."""
    found = _search(session, tags=[RULE_FOR_FILES], top_k=MAX_RULES)
    unseen = [rule for rule in found if rule["id"] not in known and _is_for_user(session, rule)]
    return [rule for rule in unseen if _applies_to(path, rule)]


def _applies_to(path: str, rule: Json) -> bool:
    from loredb_agent.git.globs import matches_any

    return matches_any(path, rule.get("metadata", {}).get("globs"))


def _search(session: Session, **conditions: object) -> list[Json]:
    """Search among the memories that hold now, without counting them as recalled."""
    now = time.time_ns() // 1_000_000
    reply = session.wire.call("search", valid_at=now, track_usage=False, **conditions)
    records: list[Json] = reply["records"]
    return records


def _is_for_user(session: Session, note: Json) -> bool:
    """Tell whether a note is shared or the user's own. An admin's token finds the others too."""
    if note["visibility"] == "shared":
        return True
    return bool(note.get("author", "") == session.whoami["user"])


def _reply(heading: str, notes: list[Json]) -> Json:
    context = f"{heading}\n" + "".join(map(_list_item, notes))
    return {"records": notes, "context": context, "tokens": len(context) // 3}


def _list_item(note: Json) -> str:
    """Write a note as the server does in a recall's context."""
    time_ms = max(int(note.get("occurred_at") or note["updated"]), 0)
    date = time.strftime("%Y-%m-%d", time.gmtime(time_ms // 1000))
    text = note["data"]
    max_chars = MAX_RULE_CHARS if RULE_FOR_FILES in note["tags"] else MAX_NOTE_CHARS
    if len(text) > max_chars:
        text = f"{text[:max_chars]}…"
    credits = {name: note.get(name, "") for name in ("author", "rewritten_by", "source")}
    return labelled(note["id"], date, text, **credits)
