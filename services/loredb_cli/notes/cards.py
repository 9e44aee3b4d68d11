"""A note as a reviewer sees it: what it says, who stands behind it, and their words."""

import re
from collections.abc import Iterator

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from loredb.model.edge_kinds import SUPERSEDES
from loredb.model.limits import MAX_KEY_BYTES, MAX_TIME
from loredb.model.notes import DISTILLED, KINDS, SAVED, STATED
from loredb_cli.notes.reader import Reader, count_in, details_of, is_private, namespace_of
from loredb_cli.terminal.output import (
    brief,
    console,
    counted,
    local_date,
    plain,
    print_line,
)
from loredb_client.results import Json

MAX_TEXT_CHARS = 2000
MAX_QUOTE_CHARS = 400
CONTEXT_CHARS = 80  # on each side of a quotation
SHOWN = 3  # of sessions, of quotations from each, and of replaced notes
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
        yield "replaces", plain(f"#{old_id} {brief(old['data'], 200) if old else '(deleted)'}")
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
    supports = [each for each in _list_in(details_of(note), "support") if isinstance(each, dict)]
    later = supports[1:]
    shown = supports[:1] + later[-(SHOWN - 1) :]
    # A personal note's turns stay in the project where it was said.
    namespace = reader.project if reader.is_personal(note) else namespace_of(note)
    for support in shown:
        name = _name(support.get("user"), reader)
        when = _on_day(support.get("time"))
        spans = _list_in(support, "evidence")[:SHOWN]
        quotations = [_quotation(span, support.get("user"), namespace, reader) for span in spans]
        whose = "your" if name == "you" else f"{name}'s"
        if any(quotations):
            yield plain(f"From {whose} session{when}:", "dim")
            yield from filter(None, quotations)
        elif name != "you":
            yield plain(f"It is in {whose} private session{when}.", "dim")
        elif spans:
            yield plain(f"Your session{when} is in another project, or has been deleted.", "dim")
        else:
            yield plain(f"Nothing is quoted from your session{when}.", "dim")
    if len(supports) > len(shown):
        yield plain(f"And {counted(len(supports) - len(shown), 'other')}.", "dim")


def _quotation(span: object, user: object, namespace: str | None, reader: Reader) -> Text | None:
    """Give the quoted words amid a little of their turn, if the reader may see that."""
    if not (isinstance(span, list) and list(map(type, span)) == [str, int, int]):
        return None
    key, start, end = span
    if not (key.isprintable() and 0 < len(key.encode()) <= MAX_KEY_BYTES):
        return None
    turn = reader.get(namespace, key=key)
    if turn is None or turn.get("author", "") != user:
        return None
    text = turn["data"]
    if not 0 <= start < end <= len(text):
        return None

    before = text[max(start - CONTEXT_CHARS, 0) : start]
    if start > CONTEXT_CHARS:
        speaker = re.match(r"\w+: ", text)
        before = f"{speaker[0] if speaker else ''}…{before.split(' ', 1)[-1]}"
    after = text[end : end + CONTEXT_CHARS]
    if end + CONTEXT_CHARS < len(text):
        after = f"{after.rsplit(' ', 1)[0]}…"
    quoted = f"«{brief(text[start:end], MAX_QUOTE_CHARS)}»"  # the marks are for want of colour
    return Text.assemble(_flat(before), plain(quoted, HIGHLIGHT), _flat(after))


def _flat(text: str) -> Text:
    return plain(re.sub(r"\s+", " ", text))


def _list_in(fields: Json, name: str) -> list[object]:
    value = fields.get(name)
    return value if isinstance(value, list) else []
