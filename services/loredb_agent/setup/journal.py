"""What `loredb init` found in each file, so that undoing it gives back the very same text."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from loredb_agent import state
from loredb_agent.setup.edits import Change, Edit, changed_text, text_of
from loredb_agent.state.places import state_folder

# The entry of a file that has no earlier text to go back to.
_NO_WAY_BACK = (None, "")


class Journal:
    """The record for one `scope`, which is a project's folder or the user's home.

    Each file's entry has its text before the first `init`, and its text after the latest.
    """

    def __init__(self, scope: Path) -> None:
        self._path = state_folder() / "init" / f"{state.digest(scope)}.json"
        self._scope = scope
        self._entries = state.read(self._path)

    @property
    def paths(self) -> list[Path]:
        return list(map(Path, self._entries))

    def make(self, edits: Iterable[Edit], relies_on: Iterable[Path]) -> None:
        """Make the edits, recording each first. Also record the files that needed no edit."""
        state.write(self._path.with_suffix(".scope"), {"folder": str(self._scope)})
        for edit in edits:
            first, latest = self._entries.get(str(edit.path), (edit.before, edit.before))
            if latest == edit.before:
                self._entries[str(edit.path)] = (first, edit.after)
            else:  # after someone else's change, the first text is no longer what to go back to
                self._entries[str(edit.path)] = _NO_WAY_BACK
            state.write(self._path, self._entries)
            edit.make()
        relied_on = {str(path): _NO_WAY_BACK for path in relies_on}
        state.write(self._path, relied_on | self._entries)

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
        first, latest = self._entries.get(str(path), (now, now))
        # The earlier text may hold what `init` had put there for another project.
        after = changed_text(path, first if latest == now else now, removals)
        return None if after == now else Edit(path, now, after)

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)
        self._path.with_suffix(".scope").unlink(missing_ok=True)
