"""report: whether memory helps, and what it costs."""

from collections import Counter
from typing import Annotated

import typer

from loredb.model.errors import Code, LoreError
from loredb_cli.invocation.session import Session, command
from loredb_cli.notes.reader import count_in, is_private
from loredb_cli.terminal.output import (
    Row,
    brief,
    counted,
    plain,
    print_table,
)
from loredb_client.results import Json

app = typer.Typer()


@command(app)
def report(
    session: Session, days: Annotated[int, typer.Option(min=1, max=1000, help="How far back.")] = 30
) -> None:
    """Show whether memory saves people from repeating themselves, and what it costs."""
    reply = session.client.call("report", namespace=session.home, days=days, with_notes=True)
    most_repeated = list(map(_in_brief, reply["most_repeated"]))
    sessions_waiting = _sessions_waiting(session)
    session.exit_if_json(
        reply | {"most_repeated": most_repeated, "sessions_waiting": sessions_waiting}
    )

    total = Counter[str](reply["total"])
    conflicts_waiting = session.client.call("conflicts", namespace=session.home, limit=0)["total"]
    rows = [
        *_repetition(total, reply["most_repeated"]),
        *_notes(total, sessions_waiting),
        *_spending(total),
        *_use(total),
        *_upkeep(total, conflicts_waiting),
    ]
    rows = [(name, text) for name, text in rows if text]
    print(plain(f"{session.home or 'All namespaces'}, the last {counted(days, 'day')}"))
    if rows:
        print_table(rows)
    else:
        print("Nothing has happened. `loredb doctor` checks that sessions reach the server.")


def _in_brief(note: Json) -> Json:
    return {
        "id": note["id"],
        "data": note["data"],
        "repeats": count_in(note, "repeats"),
        "pinned": note.get("pinned", False),
    }


def _sessions_waiting(session: Session) -> int:
    try:
        return int(session.client.call("distil_status", namespace=session.home)["waiting"])
    except LoreError as error:
        # Outside a project, a token of several namespaces has none to ask about.
        if session.home is None and error.code in (Code.FORBIDDEN, Code.INVALID_REQUEST):
            return 0
        raise


def _repetition(total: Counter[str], most_repeated: list[Json]) -> list[Row]:
    rows = []
    if total["repeated"]:
        times = counted(total["repeated"], "time")
        rows.append(("repeated", f"{times}, someone had to say what was already a note"))
    elif total["sessions_read"]:  # only distilling can tell
        rows.append(("repeated", "nobody had to say what was already a note"))
    for position, note in enumerate(most_repeated):
        remarks = f"{counted(count_in(note, 'repeats'), 'time')} in all"
        if note.get("pinned"):
            remarks += ", pinned"
        if is_private(note):
            remarks += ", private"
        name = "" if position else "most repeated"
        rows.append((name, f"#{note['id']} {brief(note['data'])} ({remarks})"))
    if unpinned := [note["id"] for note in most_repeated if not note.get("pinned")]:
        rows.append(("", f"`loredb pin {unpinned[0]}` puts a note first in every briefing."))
    return rows


def _notes(total: Counter[str], sessions_waiting: int) -> list[Row]:
    notes = _listed(
        total,
        notes_added="{} added by distilling",
        captured_facts="{} captured as said",
        notes_supported="{} supported again",
    )
    rows = [("notes", notes)]
    if sessions_waiting:
        sessions = counted(sessions_waiting, "session")
        rows.append(("waiting", f"{sessions} of yours, for `loredb distil`"))
    return rows


def _spending(total: Counter[str]) -> list[Row]:
    rows = []
    if total["distil_tokens"] or total["distilled"] or total["distil_failures"]:
        tasks = f"{counted(total['distilled'], 'task')} done"
        if total["distil_failures"]:
            tasks += f", {total['distil_failures']:,} failed"
        tokens = counted(total["distil_tokens"], "token")
        rows.append(("distilling", f"{tokens} (an estimate that errs high); {tasks}"))
    if total["injected_tokens"]:
        tokens = counted(total["injected_tokens"], "token")
        memories = counted(total["injected_memories"], "memory", "memories")
        each = total["injected_tokens"] // max(total["answered"], 1)
        rows.append(("injected", f"{tokens} for {memories}, {each:,} a time"))
    rows.append(("server's LLM", _listed(total, llm_tokens="at most {} tokens")))
    return rows


def _use(total: Counter[str]) -> list[Row]:
    rows = []
    if total["captured_exchanges"]:
        rows.append(("captured", counted(total["captured_exchanges"], "turn")))
    if total["recalls"]:
        asked = counted(total["recalls"], "recall or briefing", "recalls and briefings")
        rows.append(("asked", f"{asked}, of which {total['answered']:,} gave something"))
    rows.append(("feedback", _listed(total, helpful="{} helpful", unhelpful="{} unhelpful")))
    return rows


def _upkeep(total: Counter[str], conflicts_waiting: int) -> list[Row]:
    conflicts = Counter(found=total["conflict"], waiting=conflicts_waiting)
    return [
        ("retired", _listed(total, retired="{} replaced", merged="{} merged")),
        ("archived", _listed(total, archived="{} faded")),
        ("derived", _listed(total, derived="{} made by curation", flagged="{} lost evidence")),
        ("conflicts", _listed(conflicts, found="{} found", waiting="{} waiting")),
        ("undone", _listed(total, undone="{}")),
    ]


def _listed(counts: Counter[str], **phrases: str) -> str:
    """Put each named count into its phrase, and join those whose count is not zero."""
    return ", ".join(
        phrase.format(f"{counts[name]:,}") for name, phrase in phrases.items() if counts[name]
    )
