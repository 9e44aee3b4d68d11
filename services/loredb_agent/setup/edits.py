"""Changes to files that belong to someone else: planned, shown, made, and taken back."""

import stat
import tomllib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from pathlib import Path

import tomlkit

from loredb.model.errors import StartupError
from loredb.runtime.files import read_setting_file
from loredb_agent import state
from loredb_agent.hosts.parts import Document
from loredb_agent.redaction import without_secrets
from loredb_agent.setup import jsonc
from loredb_agent.state.places import replace_file, state_folder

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
    after = _changed(path, before, changes)
    return None if after == before else Edit(path, before, after)


def _changed(path: Path, text: str | None, changes: Sequence[Change]) -> str | None:
    """Give a file's text after the changes, or None if they leave nothing worth a file."""
    is_json = path.suffix in (".json", ".jsonc")
    try:
        document = jsonc.loads(text or "") if is_json else tomllib.loads(text or "")
        original = deepcopy(document)
        for change in changes:
            change(document)
    except ValueError as error:
        kind = "JSON" if is_json else "TOML"
        remedy = "nothing was changed. Mend it, and try again"
        raise StartupError(f"{path} is not valid {kind} ({error}); {remedy}") from None
    except (TypeError, AttributeError):
        raise StartupError(f"{path} does not have the shape that its program documents") from None
    if document == original:
        return text
    try:
        if is_json:
            after = jsonc.updated(text or "", document)
        else:
            after = _updated_toml(text or "", changes, document)
    except ValueError as error:
        raise StartupError(f"{path} was left alone, as {error}") from None
    has_comments = jsonc.comments_in(after) if is_json else "#" in after
    return after if document or has_comments or path.is_symlink() else None


def _updated_toml(text: str, changes: Sequence[Change], expected: Document) -> str:
    document = tomlkit.parse(text)
    for change in changes:
        change(document)
    # tomlkit takes the comments above a table for part of the one before it, which may have gone.
    old = text.splitlines(keepends=True)
    new = tomlkit.dumps(document).splitlines(keepends=True)
    lines = []
    for verb, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if verb != "equal":
            lines += [line for line in old[start:end] if line.startswith("#") and line not in new]
        lines += new[new_start:new_end]
    after = "".join(lines)
    if tomllib.loads(after) != expected:
        raise ValueError("it cannot be changed in place: write its dotted keys as [tables]")
    return after


class Journal:
    """What `init` found in each file, so that undoing it gives back the very same text."""

    def __init__(self, scope: Path) -> None:
        self._path = state_folder() / "init" / f"{state.digest(scope)}.json"
        self._scope = scope
        self._entries = state.read(self._path)

    @property
    def paths(self) -> list[Path]:
        return list(map(Path, self._entries))

    def make(self, edits: Iterable[Edit], relies_on: Iterable[Path]) -> None:
        state.write(self._path.with_suffix(".scope"), {"folder": str(self._scope)})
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
        needed: set[Path] = set()
        for path in self._path.parent.glob("*.json"):
            folder = state.read(path.with_suffix(".scope")).get("folder")
            is_gone = folder is not None and not Path(folder).exists()
            if path != self._path and not is_gone:
                needed.update(map(Path, state.read(path)))
        return needed

    def reversal(self, path: Path, removals: Sequence[Change]) -> Edit | None:
        """Plan to go back to the earlier text if nobody has changed the file, and remove ours."""
        now = text_of(path)
        entry = self._entries.get(str(path))
        # The earlier text may hold what `init` had put there for another project.
        after = _changed(path, entry[0] if entry and entry[1] == now else now, removals)
        return None if after == now else Edit(path, now, after)

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)
        self._path.with_suffix(".scope").unlink(missing_ok=True)
