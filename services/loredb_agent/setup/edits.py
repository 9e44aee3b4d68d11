"""Changes to files that belong to someone else: planned, shown, and then made."""

import stat
import tomllib
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from pathlib import Path

import tomlkit

from loredb.model.errors import StartupError
from loredb.runtime.files import read_setting_file
from loredb_agent.hosts.parts import Document
from loredb_agent.redaction import without_secrets
from loredb_agent.setup import jsonc
from loredb_agent.state.places import PRIVATE_MODE, replace_file

Change = Callable[[Document], None]


@dataclass(frozen=True)
class Edit:
    """A change to one file. None stands for no file."""

    path: Path
    before: str | None
    after: str | None

    def diff(self) -> list[str]:
        """Give the lines of a unified diff, without its header and without any secret."""
        before = without_secrets(self.before or "").splitlines()
        after = without_secrets(self.after or "").splitlines()
        return list(unified_diff(before, after, n=1, lineterm=""))[2:]

    def make(self, mode: int = 0o644) -> None:
        """Write or delete the file. One that exists keeps its mode, unless `mode` is private."""
        path = self.path.resolve()  # a link into someone's dotfiles stays one
        try:
            if self.after is None:
                path.unlink(missing_ok=True)
                _remove_emptied_folders(path)
            else:
                _write_in_its_style(path, self.after, mode)
        except OSError as error:
            raise StartupError(f"cannot write {self.path}: {error.strerror}") from None


def _write_in_its_style(path: Path, text: str, mode: int) -> None:
    """Replace a file's text, keeping its byte order mark and its line endings."""
    old = path.read_bytes() if path.exists() else b""
    if old.startswith(BOM_UTF8):
        text = f"\ufeff{text}"
    if b"\r\n" in old:
        text = text.replace("\n", "\r\n")
    if old and mode != PRIVATE_MODE:
        mode = stat.S_IMODE(path.stat().st_mode)
    replace_file(path, text.encode(), mode)
    path.chmod(mode)  # the umask may have taken from it


def _remove_emptied_folders(path: Path) -> None:
    """Remove a host's folder, such as .cursor or .github/hooks, if nothing is left in it."""
    with suppress(OSError):
        for folder in path.parents[:2]:
            if not (folder.name.startswith(".") or folder.name in ("hooks", "plugins")):
                return
            folder.rmdir()


def text_of(path: Path) -> str | None:
    """Read a file, or give None if there is none."""
    return read_setting_file(path, "the file") if path.exists() else None


def plan(path: Path, *changes: Change) -> Edit | None:
    """Plan changes to a JSON or TOML file, keeping its comments. None means that it needs none."""
    before = text_of(path)
    after = changed_text(path, before, changes)
    return None if after == before else Edit(path, before, after)


def changed_text(path: Path, text: str | None, changes: Sequence[Change]) -> str | None:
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
    is_worth_a_file = document or has_comments or path.is_symlink()
    return after if is_worth_a_file else None


def _updated_toml(text: str, changes: Sequence[Change], expected: Document) -> str:
    """Make the changes in a TOML text with its layout kept, and check that it is as `expected`."""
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
    # A table with no heading of its own, as `a` is in [a.b], goes with the last thing in it.
    if _without_empty_tables(tomllib.loads(after)) != _without_empty_tables(expected):
        raise ValueError("it cannot be changed in place: write its dotted keys as [tables]")
    return after


def _without_empty_tables(table: Document) -> Document:
    """Copy a table, leaving out each table in it that holds no value at any depth."""
    kept = {}
    for key, value in table.items():
        if not isinstance(value, dict):
            kept[key] = value
        elif inner := _without_empty_tables(value):
            kept[key] = inner
    return kept
