"""Changes to files that belong to someone else: planned, shown, made, and taken back."""

import stat
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from typing import Any

import tomlkit

from loredb.errors import StartupError
from loredb.files import read_setting_file
from loredb_agent.config.places import replace_file, state_folder
from loredb_agent.hook import state
from loredb_agent.hosts.files import Document
from loredb_agent.redaction import without_secrets
from loredb_agent.setup import jsonc

Change = Callable[[Document], None]


@dataclass(frozen=True)
class Edit:
    """A change to one file. None stands for no file."""

    path: Path
    before: str | None
    after: str | None

    def diff(self) -> list[str]:
        before, after = (
            without_secrets(text or "").splitlines() for text in (self.before, self.after)
        )
        return list(unified_diff(before, after, n=1, lineterm=""))[2:]

    def make(self, mode: int = 0o644) -> None:
        path = self.path.resolve()  # a link into someone's dotfiles stays one
        try:
            if self.after is None:
                path.unlink(missing_ok=True)
                _remove_emptied_folders(path)
            else:
                old = path.read_bytes() if path.exists() else b""
                text = "\ufeff" * old.startswith(BOM_UTF8) + self.after
                kept = stat.S_IMODE(path.stat().st_mode) if old and mode != 0o600 else mode
                replace_file(
                    path, text.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode(), kept
                )
                path.chmod(kept)
        except OSError as error:
            raise StartupError(f"cannot write {self.path}: {error.strerror}") from None


def _remove_emptied_folders(path: Path) -> None:
    """Remove a host's folder, such as .cursor or .github/hooks, if nothing is left in it."""
    with suppress(OSError):
        for folder in path.parents[:2]:
            if not (folder.name.startswith(".") or folder.name in ("hooks", "plugins")):
                return
            folder.rmdir()


def text_of(path: Path) -> str | None:
    return read_setting_file(path, "the file") if path.exists() else None


def plan(path: Path, *changes: Change) -> Edit | None:
    """Plan changes to a JSON or TOML file, keeping its comments. None means that it needs none."""
    before = text_of(path)
    is_json = path.suffix in (".json", ".jsonc")
    try:
        document: Any = jsonc.loads(before or "") if is_json else tomlkit.parse(before or "")
        original = deepcopy(document)
        for change in changes:
            change(document)
        if document == original:
            return None
        after = jsonc.updated(before or "", document) if is_json else tomlkit.dumps(document)
    except ValueError as error:
        kind = "JSON" if is_json else "TOML"
        remedy = "nothing was changed. Mend it, and try again"
        raise StartupError(f"{path} is not valid {kind} ({error}); {remedy}") from None
    except (TypeError, AttributeError):
        raise StartupError(f"{path} does not have the shape that its program documents") from None
    has_comments = jsonc.comments_in(after) if is_json else "#" in after
    return Edit(path, before, after if document or has_comments else None)


class Journal:
    """What `init` found in each file, so that undoing it gives back the very same text."""

    def __init__(self, scope: Path) -> None:
        self._path = state_folder() / "init" / f"{state.digest(scope)}.json"
        self._entries = state.read(self._path)

    @property
    def paths(self) -> list[Path]:
        return list(map(Path, self._entries))

    def make(self, edits: Iterable[Edit], relies_on: Iterable[Path]) -> None:
        for edit in edits:
            first, last = self._entries.get(str(edit.path), (edit.before, edit.before))
            # After someone else's change, the first text is no longer what to go back to.
            self._entries[str(edit.path)] = (
                (first, edit.after) if last == edit.before else (None, "")
            )
            state.write(self._path, self._entries)
            edit.make()
        state.write(self._path, dict.fromkeys(map(str, relies_on), (None, "")) | self._entries)

    def needed_elsewhere(self) -> set[Path]:
        """List the files that other projects rely on, as some hosts have one for all."""
        others = (path for path in self._path.parent.glob("*.json") if path != self._path)
        return {Path(name) for path in others for name in state.read(path)}

    def reversal(self, path: Path, removals: Iterable[Change]) -> Edit | None:
        if (entry := self._entries.get(str(path))) and entry[1] == text_of(path):
            return Edit(path, entry[1], entry[0])
        return plan(path, *removals)

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)
