"""Making the notes on the server follow one folder of memory files.

`ingest` ties each note to an origin that is the same on every machine, and that outlasts the
note's deletion. It would overwrite a pin or bring a deleted note back, so it only adds notes and
ties origins. A note that exists is changed by `update`, at the version that was read.

A machine ends only those notes that its own record says it has had. Every step may be repeated.
"""

import re
import time
from binascii import crc_hqx
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypedDict, TypeVar

from loredb.model.errors import Code, LoreError
from loredb_agent import Json, state
from loredb_agent.config.identity import personal_namespace
from loredb_agent.config.settings import Settings
from loredb_agent.memory_files.files import Stamp, read_file
from loredb_agent.memory_files.folders import record_path
from loredb_agent.memory_files.notes import INDEX, MAX_NOTE_CHARS, FileNote, notes_in

HOST_ORIGIN = "host"  # as in loredb.model.notes, which the hook has no time to import
MAX_FILES = 200
FILES_PER_ROUND = 20
NOTES_PER_CALL = 50
MIN_LIKENESS = 0.6  # the share of their words that an item and its edited form have in common
_GENERAL_TYPES = ("user", "feedback")
_RELEASED = "released"  # the fingerprint of an origin that no file has any more

T = TypeVar("T")


class Entry(TypedDict):
    """What this machine records of a note. It holds none of the text."""

    id: int
    namespace: str
    file: str
    fingerprint: str
    words: str
    is_loaded: bool


class FolderSync:
    """One pass over a folder. `scrub` takes further secrets out of a text that is to be sent."""

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        call: Callable[..., Json],
        whoami: Json,
        scrub: Callable[[str], str] = str,
        dry_run: bool = False,
    ) -> None:
        self.counts = Counter[str]()  # added, changed, unchanged and ended
        self.faults: list[tuple[str, str]] = []  # a file's name, and what is wrong with it
        self._folder = folder
        self._record_path = record_path(folder, settings)
        self._project = settings.namespace
        self._personal = personal_namespace(settings, whoami) or self._project
        self._user = whoami["user"]
        self._call = call
        self._scrub = scrub
        self._dry_run = dry_run
        self._stamps: dict[str, Stamp] = {}
        self._entries: dict[str, Entry] = {}

    def run(
        self, stamps: dict[str, Stamp], wait: bool, recheck: bool = False, only: str | None = None
    ) -> None:
        """Follow the files that have changed, or with `recheck` all, or `only` the one named.

        Without `wait`, it raises BlockingIOError if another process is at work on the folder.
        """
        self._stamps = stamps
        with state.locked(self._record_path, wait) as record:
            followed: dict[str, list[int]] = {}  # each file's stamp when it was last followed
            self._entries = {}
            if record.get("user") == self._user:
                followed = dict(record["stamps"])
                self._entries = dict(record["notes"])
            files = [name for name in self._files_due(followed, recheck) if only in (None, name)]
            try:
                for group in _in_groups(files, FILES_PER_ROUND):
                    self._follow(group, recheck)
                    for name in group:
                        if name in stamps:
                            followed[name] = list(stamps[name])
                        else:
                            followed.pop(name, None)
            finally:
                if not self._dry_run:
                    progress = {"user": self._user, "stamps": followed, "notes": self._entries}
                    state.write(self._record_path, progress)

    def _files_due(self, followed: dict[str, list[int]], recheck: bool) -> list[str]:
        """List the files that have been removed, and then those that have changed."""
        known = {*followed, *(entry["file"] for entry in self._entries.values())}
        removed = known - self._stamps.keys()
        changed = [
            name
            for name, stamp in self._stamps.items()
            if recheck or followed.get(name) != list(stamp)
        ]
        return sorted(removed) + sorted(changed)

    def _follow(self, files: Sequence[str], recheck: bool) -> None:
        """Store what these files say now, and end what they no longer say."""
        notes, unread = self._read(files)
        names = {note.name for note in notes}
        gone = [
            name
            for name, entry in self._entries.items()
            if entry["file"] in files and entry["file"] not in unread and name not in names
        ]
        pending = []
        for note in notes:
            entry = self._entries.get(note.name)
            if entry and entry["fingerprint"] == _fingerprint(note) and not recheck:
                self._record(note, entry["id"], entry["namespace"])
            else:
                pending.append(note)

        former_names = self._former_names(pending, gone)
        by_namespace: dict[str, list[FileNote]] = {}
        for note in pending:
            entry = self._entries.get(former_names.get(note.name, note.name))
            usual = self._personal if note.type == "user" else self._project
            by_namespace.setdefault(entry["namespace"] if entry else usual, []).append(note)
        for namespace, its_notes in by_namespace.items():
            for group in _in_groups(its_notes, NOTES_PER_CALL):
                self._store(group, namespace, former_names)
        for name in gone:
            if name in self._entries:
                self._end(name)

    def _read(self, files: Sequence[str]) -> tuple[list[FileNote], set[str]]:
        """Give the notes of those files that exist, and the files that could not be read."""
        index_first = sorted(self._stamps, key=lambda name: (name.lower() != INDEX, name))
        notes = []
        unread = set()
        for file in files:
            if file not in self._stamps:
                continue
            try:
                if index_first.index(file) >= MAX_FILES:
                    raise ValueError(f"only the first {MAX_FILES} files of a folder are read")
                notes += notes_in(file, read_file(self._folder, file))
            except (OSError, ValueError) as error:
                self.faults.append((file, getattr(error, "strerror", None) or str(error)))
                unread.add(file)
        return notes, unread

    def _former_names(self, notes: list[FileNote], gone: list[str]) -> dict[str, str]:
        """Pair new names with vanished ones of like text: edited items, and renamed files."""
        old_words = {name: set(self._entries[name]["words"].split()) for name in gone}
        pairs = []
        for note in notes:
            if note.name in self._entries or not gone:
                continue
            words = set(_words_of(note).split())
            for name, others in old_words.items():
                likeness = 2 * len(words & others) / max(len(words) + len(others), 1)
                if likeness >= MIN_LIKENESS:
                    pairs.append((likeness, note.name, name))
        former_names: dict[str, str] = {}
        for _, name, former in sorted(pairs, reverse=True):
            if name not in former_names and former not in former_names.values():
                former_names[name] = former
        return former_names

    def _store(
        self, notes: Sequence[FileNote], namespace: str, former_names: dict[str, str]
    ) -> None:
        """Ask which of the notes the server knows. Revise those, and add the others."""
        new = []
        found = self._ingest(namespace, [self._item(note) for note in notes], dry_run=True)
        for note, result in zip(notes, found, strict=True):
            former_name = former_names.get(note.name, note.name)
            entry = self._entries.get(former_name)
            is_edit = entry is not None and entry["fingerprint"] != _fingerprint(note)
            if result["outcome"] == "refused":
                self.faults.append((note.file, result["reason"]))
            elif result["outcome"] == "unchanged" and not is_edit:
                self.counts["unchanged"] += 1
                self._record(note, result["id"], namespace)
            elif result["outcome"] != "added":
                versions = self._versions(result["id"], namespace)
                self._revise(note, namespace, versions, is_edit)
                self._record(note, result["id"], namespace)
            elif entry and (versions := self._versions(entry["id"], namespace, entry["file"])):
                # Its name is new to the server, but this machine knows which note it was.
                self._revise(note, namespace, versions, is_edit=True)
                self._record(note, entry["id"], namespace)
            else:
                new.append(note)
        if new:
            self._add(new, namespace)

    def _add(self, notes: Sequence[FileNote], namespace: str) -> None:
        added = self._ingest(namespace, [self._item(note) for note in notes], self._dry_run)
        for note, result in zip(notes, added, strict=True):
            if result["outcome"] == "refused":
                self.faults.append((note.file, result["reason"]))
            else:
                self.counts[result["outcome"]] += 1
                self._record(note, result["id"], namespace)

    def _revise(self, note: FileNote, namespace: str, versions: list[Json], is_edit: bool) -> None:
        """Give a note its file's text, unless a person has deleted it or the file is behind."""
        content = self._content(note)
        if versions and _is_news(content, versions, is_edit):
            self.counts["changed"] += 1
            if not self._dry_run:
                self._rewrite(versions[-1], content, namespace)
        else:
            self.counts["unchanged"] += 1
        if versions:
            self._tie(note.name, _fingerprint(note), versions[-1], namespace)

    def _rewrite(self, latest: Json, content: Json, namespace: str) -> None:
        """Store the content as a note's next version, having restored the note if it had ended."""
        if latest.get("archived") or _was_removed(latest):
            latest = self._call("undo", namespace=namespace, id=latest["id"])["record"]
        details = _details(latest) | content["metadata"]["note"]
        details.pop("removed", None)
        text = {name: content[name] for name in ("data", "source", "occurred_at")}
        self._update(latest, namespace, details, **text)

    def _end(self, name: str) -> None:
        """End the note of something that has gone, unless it is pinned or has another name now."""
        entry = self._entries[name]
        namespace = entry["namespace"]
        holders = [each for each in self._entries.values() if each["id"] == entry["id"]]
        is_renamed = len(holders) > 1
        file = None if is_renamed else entry["file"]
        if versions := self._versions(entry["id"], namespace, file):
            latest = versions[-1]
            is_current = not latest["deleted"] and "ended_at" not in latest
            if is_current and not is_renamed and not latest.get("pinned"):
                self.counts["ended"] += 1
                if not self._dry_run:
                    details = _details(latest) | {"removed": True}
                    end = max(_now_ms(), latest.get("occurred_at", 0))
                    self._update(latest, namespace, details, ended_at=end)
            self._tie(name, _RELEASED, latest, namespace)
        del self._entries[name]

    def _versions(self, memory_id: int, namespace: str, file: str | None = None) -> list[Json]:
        """Give a note's versions, or none if it has been erased.

        An id from this machine's record comes with its `file`, as the server may have been
        replaced since, and have given that id to another memory.
        """
        try:
            reply = self._call("history", namespace=namespace, id=memory_id)
        except LoreError as error:
            if error.code is Code.NOT_FOUND:
                return []
            raise
        versions: list[Json] = reply["versions"]
        if file and not any(each.get("source") == _source_of(file) for each in versions):
            return []
        return versions

    def _update(self, latest: Json, namespace: str, details: Json, **fields: object) -> None:
        """Change a note and its `metadata.note`, if it is still at the `latest` version."""
        self._call(
            "update",
            namespace=namespace,
            id=latest["id"],
            expected_version=latest["version"],
            metadata=latest.get("metadata", {}) | {"note": details},
            **fields,
        )

    def _tie(self, name: str, fingerprint: str, latest: Json, namespace: str) -> None:
        """Make an origin name a note. A step that is no later than the note stores nothing."""
        if self._dry_run:
            return
        content = {field: latest[field] for field in ("id", "created", "type", "data")}
        step = {"content": content | {"visibility": "private"}, "time": latest["created"]}
        item = {"origin": self._origin(name), "fingerprint": fingerprint, "steps": [step]}
        self._ingest(namespace, [item], dry_run=False)

    def _ingest(self, namespace: str, items: list[Json], dry_run: bool) -> list[Json]:
        reply = self._call("ingest", namespace=namespace, items=items, dry_run=dry_run)
        results: list[Json] = reply["results"]
        return results

    def _item(self, note: FileNote) -> Json:
        return {
            "origin": self._origin(note.name),
            "fingerprint": _fingerprint(note),
            "steps": [{"content": self._content(note)}],
        }

    def _origin(self, name: str) -> str:
        """Give a note's origin. It names the project, as a personal namespace serves many."""
        return f"{self._user} memory file {self._project} {name}"

    def _content(self, note: FileNote) -> Json:
        modified_ms = self._stamps[note.file].modified_ns // 1_000_000
        return {
            "type": "semantic",
            "data": self._scrub(note.text),
            "source": _source_of(note.file),
            "visibility": "private",
            "occurred_at": min(modified_ms, _now_ms()),
            "metadata": {"note": {"origin": HOST_ORIGIN, "general": note.type in _GENERAL_TYPES}},
        }

    def _record(self, note: FileNote, memory_id: int, namespace: str) -> None:
        """Enter a note in this machine's record."""
        self._entries[note.name] = Entry(
            id=memory_id,
            namespace=namespace,
            file=note.file,
            fingerprint=_fingerprint(note),
            words=_words_of(note),
            is_loaded=note.is_loaded,
        )


def _is_news(content: Json, versions: list[Json], is_edit: bool) -> bool:
    """Say whether a file's content should become the next version of its note."""
    latest = versions[-1]
    if latest["deleted"] and not latest.get("archived"):
        return False
    if _was_removed(latest):
        return True
    if is_edit:
        return _substance(content) != _substance(latest)
    # This machine has not had the file before. Its copy may be an old one.
    return _substance(content) not in map(_substance, versions)


def _substance(memory: Json) -> tuple[object, ...]:
    """Give the parts of a memory that its file decides, for comparing."""
    return memory["data"], memory.get("source"), _details(memory).get("general")


def _was_removed(memory: Json) -> bool:
    """Say whether a note has ended because its file or item went."""
    return "ended_at" in memory and _details(memory).get("removed") is True


def _details(memory: Json) -> Json:
    """Give a memory's `metadata.note`, whatever its writer has put there."""
    details = memory.get("metadata", {}).get("note")
    return details if isinstance(details, dict) else {}


def _source_of(file: str) -> str:
    return f"Claude Code's memory/{file}"


def _fingerprint(note: FileNote) -> str:
    return state.digest(note.file, note.text, note.type)


def _words_of(note: FileNote) -> str:
    """Give a short checksum of each word. In Chinese and Japanese, each character is a word."""
    words = re.findall(r"[\u2e80-\u9fff]|\w+", note.body[:MAX_NOTE_CHARS].casefold())
    return " ".join(sorted({f"{crc_hqx(word.encode(), 0):x}" for word in words}))


def _in_groups(values: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    for start in range(0, len(values), size):
        yield values[start : start + size]


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
