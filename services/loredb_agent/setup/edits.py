"""Changes to files that belong to someone else: planned, shown, made, and taken back."""

import json
import stat
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, MutableMapping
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
from loredb_agent.redaction import without_secrets

Document = MutableMapping[str, Any]
Change = Callable[[Document], None]


@dataclass(frozen=True)
class Edit:
    """Of a JSON or TOML file. None stands for no file."""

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
                with suppress(OSError):
                    path.parent.rmdir() if path.parent.name.startswith(".") else None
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


def text_of(path: Path) -> str | None:
    return read_setting_file(path, "the file") if path.exists() else None


def plan(path: Path, *changes: Change) -> Edit | None:
    """None if the file already says that."""
    before, is_toml = text_of(path), path.suffix != ".json"
    try:
        document: Any = (
            tomlkit.parse(before or "") if is_toml else json.loads((before or "").strip() or "{}")
        )
        original = deepcopy(document)
        for change in changes:
            change(document)
    except ValueError as error:
        remedy = "nothing was changed. Mend it, or take out its comments, and try again"
        raise StartupError(
            f"{path} is not plain {'TOML' if is_toml else 'JSON'} ({error}); {remedy}"
        ) from None
    except (TypeError, AttributeError):
        raise StartupError(f"{path} does not have the shape that its program documents") from None
    if document == original:
        return None
    if is_toml:
        return Edit(path, before, tomlkit.dumps(document) if document else None)
    second = [*(before or "").split("\n"), "", ""][1]
    indent = second[: len(second) - len(second.lstrip())] or "  "
    return Edit(
        path,
        before,
        json.dumps(document, indent=indent, ensure_ascii=False) + "\n" if document else None,
    )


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
        """Codex keeps its MCP servers in one file for all projects."""
        others = (path for path in self._path.parent.glob("*.json") if path != self._path)
        return {Path(name) for path in others for name in state.read(path)}

    def reversal(self, path: Path, removals: Iterable[Change]) -> Edit | None:
        if (entry := self._entries.get(str(path))) and entry[1] == text_of(path):
            return Edit(path, entry[1], entry[0])
        return plan(path, *removals)

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)
