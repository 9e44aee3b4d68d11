"""review: going through new notes, with one key press for each."""

import sys
from collections import Counter
from contextlib import suppress
from typing import Annotated, NamedTuple

import typer
from rich.text import Text

from loredb.model.errors import Code, LoreError
from loredb.model.note_kinds import HOST
from loredb_agent.redaction import redact
from loredb_cli.invocation.session import Session, command
from loredb_cli.notes import changes
from loredb_cli.notes.cards import print_card, print_summary
from loredb_cli.notes.changes import Change
from loredb_cli.notes.reader import Reader, details_of, has_ended, namespace_of
from loredb_cli.terminal.keyboard import END_OF_INPUT, Keyboard
from loredb_cli.terminal.output import (
    console,
    counted,
    plain,
)
from loredb_client.results import Json

app = typer.Typer()

# By key: what it is offered as, and what is said once it is done.
_ACTIONS = {"k": "keep", "e": "edit", "s": "share", "d": "drop", "p": "pin", "n": "skip"}
_OUTCOMES = {
    "k": "kept",
    "e": "edited",
    "s": "shared",
    "d": "dropped",
    "p": "pinned",
    "n": "skipped",
}
_SYNONYMS = {" ": "n", END_OF_INPUT: "q"}


@command(app)
def review(
    session: Session,
    everything: Annotated[
        bool, typer.Option("--all", help="Also those that have been reviewed.")
    ] = False,
    keep: Annotated[
        list[int] | None, typer.Option(min=0, help="Keep the note with this id, and ask nothing.")
    ] = None,
) -> None:
    """Keep, edit, share or drop new notes. With no terminal, it only lists them."""
    reader = Reader.of(session)
    conditions: Json = {"note.origin": {"$exists": True}}
    if not (everything or keep):
        conditions["note.reviewed"] = {"$exists": False}
    notes = [note for note in reader.notes(conditions) if details_of(note).get("origin") != HOST]
    if keep:
        _keep(session, reader, notes, keep)
        return
    session.exit_if_json({"ok": True, "records": notes, "total": len(notes)})

    if not notes and everything:
        print("There are no notes from sessions yet.")
    elif not notes:
        print("There are no new notes. --all shows those that have been reviewed.")
    elif sys.stdin.isatty() and sys.stdout.isatty():
        _Review(reader, notes).run()
    else:
        for note in notes:
            print_summary(note, reader)
        print(f"{counted(len(notes), 'note')}. Run this in a terminal to keep, edit or drop each.")


def _keep(session: Session, reader: Reader, notes: list[Json], ids: list[int]) -> None:
    """Mark some of the notes as reviewed. If one of the ids is no note's, none is marked."""
    chosen = [note for note in notes if note["id"] in ids]
    if missing := set(ids) - {note["id"] for note in chosen}:
        raise LoreError(Code.NOT_FOUND, f"#{min(missing)} is not a current note from a session")
    kept = [changes.approve(reader, note).note for note in chosen]
    session.exit_if_json({"ok": True, "records": kept, "total": len(kept)})
    print(f"Kept {counted(len(kept), 'note')}.")


class _Step(NamedTuple):
    """What was done to the note at one position, kept so that it can be undone."""

    position: int
    outcome: str
    change: Change


class _Review:
    """One sitting. `_notes` holds each note as it was last seen, and `_steps` what was done."""

    def __init__(self, reader: Reader, notes: list[Json]) -> None:
        self._reader = reader
        self._notes = notes
        self._position = 0
        self._steps: list[_Step] = []
        self._keyboard = Keyboard()

    def run(self) -> None:
        try:
            with suppress(KeyboardInterrupt), self._keyboard.single_keys():
                while self._take_turn():
                    pass
        finally:
            print(f"\n{self._summary()}")

    def _take_turn(self) -> bool:
        """Show the next note, and act on one key. Say whether the review goes on."""
        if self._position < len(self._notes):
            note = self._notes[self._position]
            print_card(note, self._reader, f"{self._position + 1} of {len(self._notes)}")
            key = self._choose(self._keys_for(note))
        elif self._steps:
            print("\nThat was the last.")
            key = self._choose({"u": "undo", "q": "quit"}, enter="q")
        else:
            return False
        if key == "q":
            return False
        try:
            if key == "u":
                self._undo()
            else:
                self._act(key)
        except LoreError as error:
            _warn(f"That did not work: {error}.")
        return True

    def _keys_for(self, note: Json) -> dict[str, str]:
        keys = dict(_ACTIONS)
        if not changes.can_share(self._reader, note):
            del keys["s"]
        if self._steps:
            keys["u"] = "undo"
        return keys | {"q": "quit"}

    def _choose(self, keys: dict[str, str], enter: str = "") -> str:
        """Offer the keys, and wait for one of them. `enter` is the one that Enter stands for."""
        offers = [plain(key, "bold cyan") + plain(f" {name}") for key, name in keys.items()]
        console.print(Text("  ").join(offers))
        synonyms = _SYNONYMS | {"\n": enter}
        while True:
            pressed = self._keyboard.read_key()
            if (key := synonyms.get(pressed, pressed)) in keys:
                return key

    def _act(self, key: str) -> None:
        note = self._notes[self._position]
        try:
            change = self._change(key, note)
        except LoreError as error:
            if error.code not in (Code.CONFLICT, Code.NOT_FOUND):
                raise
            self._catch_up(note, error)
            return
        if change is None:
            return
        news = f"{_OUTCOMES[key].capitalize()} #{note['id']}"
        if change.note["id"] != note["id"]:
            news += f", which is now #{change.note['id']} in {namespace_of(change.note)}"
        console.print(plain(f"{news}.", "green"))
        self._notes[self._position] = change.note
        self._steps.append(_Step(self._position, _OUTCOMES[key], change))
        self._position += 1

    def _change(self, key: str, note: Json) -> Change | None:
        """Do what a key stands for. Give None if nothing came of it, so the note is shown again."""
        match key:
            case "k":
                return changes.approve(self._reader, note)
            case "p":
                return changes.approve(self._reader, note, pinned=True)
            case "e":
                return self._edit(note)
            case "s":
                return changes.share(self._reader, note)
            case "d":
                return changes.drop(self._reader, note)
            case _:
                return Change(note, undo=lambda current: current)

    def _edit(self, note: Json) -> Change | None:
        try:
            typed = self._keyboard.edit(note["data"])
        except ValueError as error:
            _warn(f"Nothing was changed: {error}.")
            return None
        if typed is None:
            _warn("Nothing was changed.")
            return None
        text = redact(typed)
        if text != typed:
            _warn("A secret or private passage was left out.")
        try:
            return changes.approve(self._reader, note, data=text)
        except LoreError:
            _warn(f"Your text was not saved: {text}")
            raise

    def _catch_up(self, note: Json, error: LoreError) -> None:
        """Take in what someone else has done to the note since it was listed."""
        current = self._reader.get(namespace_of(note), id=note["id"])
        if current is None or has_ended(current):
            _warn(f"#{note['id']} has been deleted or replaced meanwhile.")
            del self._notes[self._position]
        elif current["version"] == note["version"]:
            raise error
        else:
            _warn(f"#{note['id']} has changed meanwhile, so nothing was done. Here it is now.")
            self._notes[self._position] = current

    def _undo(self) -> None:
        step = self._steps[-1]
        try:
            restored = step.change.undo(step.change.note)
        except LoreError as error:
            if error.code not in (Code.CONFLICT, Code.NOT_FOUND):
                raise
            _warn(f"#{step.change.note['id']} has changed since, so that cannot be undone.")
            return
        self._steps.pop()
        self._notes[step.position] = restored
        self._position = step.position
        console.print(plain(f"Undone: #{restored['id']} is no longer {step.outcome}.", "green"))

    def _summary(self) -> str:
        counts = Counter(step.outcome for step in self._steps)
        done = [
            f"{counts[outcome]:,} {outcome}" for outcome in _OUTCOMES.values() if counts[outcome]
        ]
        summary = f"{', '.join(done) or 'Nothing was changed'}."
        if left := len(self._notes) - self._position:
            summary += f" {left:,} left."
        return summary


def _warn(text: str) -> None:
    console.print(plain(text, "yellow"))
