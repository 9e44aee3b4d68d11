"""A note as a reviewer sees it: what it says, who stands behind it, and their words."""

import re
from collections.abc import Iterator

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from loredb.model.edge_kinds import SUPERSEDES
from loredb.model.limits import MAX_TIME
from loredb.model.note_kinds import DISTILLED, KINDS, SAVED, STATED
from loredb_cli.notes.reader import Reader, count_in, details_of, is_private, namespace_of
from loredb_cli.terminal.output import (
    brief,
    console,
    counted,
    local_date,
    numbered,
    plain,
    print_line,
)
from loredb_client.results import Json

MAX_TEXT_CHARS = 2000
SHOWN = 3  # of replaced notes
HIGHLIGHT = "bold yellow"
_ORIGINS = {DISTILLED: "distilled", STATED: "in their own words", SAVED: "saved by their agent"}


def print_summary(note: Json, reader: Reader) -> None:
    """Print a note in short, for a list."""
    about = [_kind(note), local_date(note["created"]), _people(note, reader)]
    if is_private(note):
        about.append("private")
    if "reviewed" in details_of(note):
        about.append("reviewed")
    heading = plain(f"#{note['id']}", "bold cyan") + plain(f"  {' · '.join(about)}", "dim")
    print_line(heading)
    print_line(plain(f"  {brief(note['data'], MAX_TEXT_CHARS)}"))


def print_card(note: Json, reader: Reader, place: str) -> None:
    """Print a note in full. `place` says how far the review has come."""
    title = plain(f"{place}  ") + plain(f"#{note['id']} {_kind(note)}", "bold cyan")
    text = note["data"]
    if len(text) > MAX_TEXT_CHARS:
        text = f"{text[:MAX_TEXT_CHARS]}… (`loredb get {note['id']}` shows the rest)"
    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in _rows(note, reader):
        table.add_row(plain(name, "dim"), value)
    console.print()
    console.rule(title, align="left", style="dim")
    console.print(Padding(plain(text, "bold"), (1, 2), expand=False))
    console.print(Padding(table, (0, 2, 1, 2), expand=False))


def _rows(note: Json, reader: Reader) -> Iterator[tuple[str, Text]]:
    yield "said by", plain(f"{_people(note, reader)} ({_origin(note)})")
    yield "support", plain(_support(note))
    yield "seen by", plain(_audience(note, reader))
    if reviewed := _reviewed(note, reader):
        yield "reviewed", plain(reviewed)
    edges = note.get("relationships", ())
    replaced = [edge["to_id"] for edge in edges if edge.get("kind") == SUPERSEDES]
    for old_id in replaced[:SHOWN]:
        old = reader.get(namespace_of(note), id=old_id)
        if old:
            described = f"{numbered(old_id, is_private(old))} {brief(old['data'], 200)}"
        else:
            described = f"#{old_id} (deleted)"
        yield "replaces", plain(described)
    if len(replaced) > SHOWN:
        yield "", plain(f"and {len(replaced) - SHOWN} more", "dim")
    for position, line in enumerate(_evidence(note, reader)):
        yield "" if position else "evidence", line


def _kind(note: Json) -> str:
    kind = note.get("metadata", {}).get("kind")
    if kind == "how_to":
        return "how-to"
    return str(kind).replace("_", " ") if kind in KINDS else "note"


def _name(user: object, reader: Reader) -> str:
    if user == reader.user:
        return "you"
    return brief(user, 40) if isinstance(user, str) and user else "someone"


def _people(note: Json, reader: Reader) -> str:
    people = _list_in(details_of(note), "people") or [note.get("author", "")]
    names = list(dict.fromkeys(_name(user, reader) for user in people))
    return brief(", ".join(names), 200)


def _origin(note: Json) -> str:
    details = details_of(note)
    origin = str(details.get("origin"))
    runner = details.get("by")
    if origin == DISTILLED and runner and isinstance(runner, str):
        return f"distilled by {brief(runner, 40)}"
    return _ORIGINS.get(origin, brief(origin, 40))


def _support(note: Json) -> str:
    parts = [counted(max(count_in(note, "sessions"), 1), "session")]
    if repeats := count_in(note, "repeats"):
        parts.append(f"had to be repeated {counted(repeats, 'time')}")
    if note.get("pinned"):
        parts.append("pinned")
    return "; ".join(parts)


def _audience(note: Json, reader: Reader) -> str:
    if reader.is_personal(note):
        return "only you, in all of your projects"
    if is_private(note):
        return "only you"
    return f"everyone in {namespace_of(note) or 'the default namespace'}"


def _reviewed(note: Json, reader: Reader) -> str:
    reviewed = details_of(note).get("reviewed")
    if not isinstance(reviewed, dict):
        return ""
    return f"by {_name(reviewed.get('user'), reader)}{_on_day(reviewed.get('time'))}"


def _on_day(time: object) -> str:
    if type(time) is int and 0 < time <= MAX_TIME:
        return f" on {local_date(time)}"
    return ""


def _evidence(note: Json, reader: Reader) -> Iterator[Text]:
    """Give the words of the first session that said it, and of the latest ones."""
    found = reader.client.call("review", namespace=namespace_of(note), id=note["id"])["notes"]
    shown = found[0]["support"] if found else []
    for support in shown:
        name = _name(support["user"], reader)
        when = _on_day(support["time"])
        whose = "your" if name == "you" else f"{name}'s"
        if support["quotations"]:
            yield plain(f"From {whose} session{when}:", "dim")
            yield from map(_quotation, support["quotations"])
        elif name != "you":
            yield plain(f"It is in {whose} private session{when}.", "dim")
        else:
            yield plain(f"Your session{when} has been deleted, or is not quoted.", "dim")
    others = len(_list_in(details_of(note), "support")) - len(shown)
    if shown and others > 0:
        yield plain(f"And {counted(others, 'other')}.", "dim")


def _quotation(quoted: Json) -> Text:
    """Give the quoted words amid a little of their turn."""
    speaker = "agent: " if quoted["by_agent"] else "user: "
    words = plain(f"«{quoted['text']}»", HIGHLIGHT)  # the marks are for want of colour
    return Text.assemble(_flat(speaker + quoted["before"]), words, _flat(quoted["after"]))


def _flat(text: str) -> Text:
    return plain(re.sub(r"\s+", " ", text))


def _list_in(fields: Json, name: str) -> list[object]:
    value = fields.get(name)
    return value if isinstance(value, list) else []
