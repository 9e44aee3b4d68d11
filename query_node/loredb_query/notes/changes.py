"""Turning the changes of a checked answer into one write.

The model has seen only a few notes, and nothing of what has happened since its session. So this
is where a repeat becomes support, and where a person's later word outranks the session.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import orjson

from loredb.internal.storage_pb2 import Mutation
from loredb.model import limits
from loredb.model.access import SYSTEM
from loredb.model.citations import COMMAND, command_tag
from loredb.model.edge_kinds import CONFLICTS, DERIVED_FROM, SUPPORTED_BY
from loredb.model.memories import owner_of, true_from
from loredb.model.note_kinds import DISTILLED
from loredb.model.notes import details_of, metadata_of
from loredb.model.weights import importance_of
from loredb.runtime.worker import Worker
from loredb.v1 import record_pb2 as rec
from loredb.v1.curation_pb2 import Tally
from loredb.v1.distil_pb2 import DistilSubmitRequest
from loredb.v1.memory_pb2 import RelateRequest, UpdateRequest
from loredb_query.language import likeness
from loredb_query.language.answers import Change
from loredb_query.language.task import MAX_NOTE_CHARS
from loredb_query.notes.details import Details, Support, area_of, cited_in, more_important
from loredb_query.notes.episodes import key_of
from loredb_query.notes.related import Withdrawn, nearest
from loredb_query.recall.recaller import Recaller
from loredb_query.records.clock import now_ms
from loredb_query.records.kinds import is_held
from loredb_query.records.reader import Reader

IMPORTANCE = 0.6
RULE_GAIN = 0.1
GENERAL_GAIN = 0.1
NEAREST = 4
MAX_LINKED_SESSIONS = 200  # beyond these, support is only counted, as edges have a limit


@dataclass(frozen=True)
class Session:
    """The part of a session that an answer is about."""

    id: str
    turns: Sequence[rec.Memory]
    is_private: bool  # its author shares nothing unasked


class Changes:
    """Gathers the mutations for one answer. Nothing is written here."""

    def __init__(
        self,
        recaller: Recaller,
        worker: Worker,
        reader: Reader,
        session: Session,
        request: DistilSubmitRequest,
    ) -> None:
        self._recaller = recaller
        self._worker = worker
        self._reader = reader
        self._session = session
        self._request = request
        self._concerned: set[int] = set()  # the notes that some change is about
        self._altered: set[int] = set()  # those of them that are rewritten or retired
        self._added: dict[int, str] = {}  # the new notes' texts, by negative stand-ins for ids
        self.mutations: list[Mutation] = []
        self.supported: list[int] = []
        self.retired: list[int] = []
        self.repeated = 0  # how often the person had to say what a note said already
        self.tally = Tally()

    async def stage(
        self, changes: Sequence[Change], notes: Mapping[int, rec.Memory], withdrawn: Withdrawn
    ) -> None:
        """Stage each change. One whose note has gone since the task was written is passed over."""
        self._concerned.update(change.note for change in changes)
        self._altered = {change.note for change in changes if change.action != "support"}
        for change in changes:
            note = notes.get(change.note)
            if change.action == "add":
                await self._add(change, withdrawn)
            elif note is None or note.HasField("ended_at"):
                continue
            elif change.action == "support":
                self._support(change, note)
            elif await self._is_later_than(change, note):
                self._alter(change, note)

    async def _add(self, change: Change, withdrawn: Withdrawn) -> None:
        """Stage a new note, unless it repeats one, which it then supports, or was withdrawn."""
        namespace = self._request.namespace
        caller = self._reader.caller
        found = await nearest(self._recaller, namespace, caller, change.text, NEAREST)
        near = {note.id: note for note in found if note.id not in self._altered}
        texts = {note.id: note.data for note in near.values()} | self._added
        if same := await self._worker.run(likeness.repeats, change.text, texts):
            twin = same[0]
            if twin in near and twin not in self._concerned:
                self._concerned.add(twin)
                self._support(change, near[twin])
        elif not await self._was_withdrawn(change, withdrawn, list(near.values())):
            details = Details(DISTILLED, change.general, change.personal)
            if change.personal and await self._is_anothers_habit_too(change):
                details.personal = False
                details.sessions = 1
            self._insert(change, details)

    def _support(self, change: Change, note: rec.Memory) -> None:
        """Stage this session's word for a note that exists."""
        details = Details.of(note)
        is_rule = metadata_of(note).get("kind") == "rule"
        # The agent has been told the notes, so its following a rule says nothing for that rule.
        if (is_rule and not change.is_the_persons) or details.has_support_of(self._session.id):
            return
        if self._session.is_private and owner_of(note) is None:
            return  # support names its session and its person
        self._count_support(change, note, details)
        metadata = metadata_of(note) | {"note": details_of(note) | details.as_json()}
        update = UpdateRequest(
            namespace=note.namespace,
            id=note.id,
            expected_version=note.version,
            metadata=orjson.dumps(metadata).decode(),
            importance=more_important(importance_of(note)),
        )
        if note.type != rec.MEMORY_TYPE_EPISODIC:  # one that is pinned cannot be edited
            self.mutations.append(Mutation(update=update))
            if details.sessions <= MAX_LINKED_SESSIONS:
                self._link_evidence(change, SUPPORTED_BY)
            self.supported.append(note.id)
            self.tally.notes_supported += 1

    def _alter(self, change: Change, note: rec.Memory) -> None:
        """Retire or rewrite a note. One that is held stays, and a person is left to choose."""
        is_private = owner_of(note) is not None
        may_end = not _is_held(note) and (is_private or not self._session.is_private)
        if change.action == "retire":
            if may_end:
                self._retire(note, change.time)
            return
        if _is_held(note) and not change.reverses:
            self._support(change, note)
            return
        details = Details() if change.reverses else Details.of(note)
        details.origin = DISTILLED
        details.general = change.general
        details.personal = change.personal
        # A model can neither publish what was kept private, nor hide what the team has: a habit
        # replaces the team's note for this person alone.
        self._insert(change, details, replaced=note)
        if may_end and (is_private or not change.personal):
            self.retired.append(note.id)

    def _retire(self, note: rec.Memory, time: int) -> None:
        end = UpdateRequest(
            namespace=note.namespace,
            id=note.id,
            expected_version=note.version,
            ended_at=min(time, now_ms()),
        )
        self.mutations.append(Mutation(update=end))
        self.retired.append(note.id)

    def _insert(self, change: Change, details: Details, replaced: rec.Memory | None = None) -> None:
        """Stage a new note, with its evidence. It supersedes `replaced`, unless that is held."""
        if replaced is not None and not change.reverses:
            self._count_support(change, replaced, details)
        else:
            details.add(self._support_by(change))
        note = self._new_note(change, details, replaced)
        if replaced is not None and not _is_held(replaced):
            note.supersedes.append(replaced.id)
        self.mutations.append(
            Mutation(insert=note, keeps_evidence=not change.reverses, captured=True)
        )
        self._link_evidence(change, DERIVED_FROM)
        if replaced is not None and _is_held(replaced):
            conflict = RelateRequest(namespace=note.namespace, to_id=replaced.id, kind=CONFLICTS)
            self.mutations.append(Mutation(relate=conflict))
            self.tally.conflict += 1
        self._added[-len(self._added) - 1] = change.text
        self.tally.notes_added += 1

    def _new_note(
        self, change: Change, details: Details, replaced: rec.Memory | None
    ) -> rec.Memory:
        """Make a change's note. It inherits the tags and privacy of any note that it replaces."""
        request = self._request
        code, file_tags = cited_in(change.text, request.files, request.commit, request.branch)
        command_tags = list(filter(None, map(command_tag, change.commands)))
        recorded = details.as_json() | {"by": request.runner, "when": change.when}
        recorded["commands"] = [tag.removeprefix(COMMAND) for tag in command_tags]
        if area := change.area or (area_of(replaced) if replaced else ""):
            recorded["area"] = area
        if details.personal and not self._session.is_private:
            recorded["shareable"] = True  # it may count as the first of two who say the same

        tags = [*command_tags, *file_tags]
        importance = _first_importance(change)
        is_private = details.personal or self._session.is_private
        if replaced is not None:
            tags += replaced.tags
            is_private = is_private or owner_of(replaced) is not None
            if not change.reverses:
                importance = max(importance, importance_of(replaced))
        is_procedure = change.kind == "how_to"
        return rec.Memory(
            type=rec.MEMORY_TYPE_PROCEDURAL if is_procedure else rec.MEMORY_TYPE_SEMANTIC,
            namespace=request.namespace,
            session_id=self._session.id,
            occurred_at=min(change.time, now_ms()),
            data=change.text,
            # A later task seldom has a note's own words, as whoever asks does not know it yet.
            indexed_text=f"{change.when}\n{change.text}" if change.when else None,
            key=key_of("note", request.task, change.text),
            metadata=orjson.dumps({"kind": change.kind, "note": recorded} | code).decode(),
            tags=list(dict.fromkeys(tags))[: limits.MAX_TAGS],
            importance=importance,
            visibility=rec.VISIBILITY_PRIVATE if is_private else rec.VISIBILITY_SHARED,
        )

    def _count_support(self, change: Change, note: rec.Memory, details: Details) -> None:
        """Add this session to a note's details, and count it if the person had to say it again."""
        is_another_session = not details.has_support_of(self._session.id)
        if change.is_the_persons and is_another_session and true_from(note) < change.time:
            details.repeats += 1
            self.repeated += 1
        details.add(self._support_by(change))

    def _support_by(self, change: Change) -> Support:
        keys = {turn.id: turn.key for turn in self._session.turns}
        evidence = [(keys[each.episode.id], each.start, each.end) for each in change.quotations]
        return Support(self._reader.caller.user, self._session.id, change.time, evidence)

    def _link_evidence(self, change: Change, kind: str) -> None:
        """Link the last record staged to the turns that it quotes, and the replies to those."""
        quoted = {quotation.episode.id: quotation.episode for quotation in change.quotations}
        kinds = dict.fromkeys(quoted, kind)
        for turn, following in pairwise(self._session.turns):
            is_reply = following.data.startswith("assistant: ")
            if is_reply and turn.id in quoted and quoted[turn.id].is_the_persons:
                kinds.setdefault(following.id, SUPPORTED_BY)  # it tends to repeat the point
        for turn_id, edge_kind in kinds.items():
            edge = RelateRequest(namespace=self._request.namespace, to_id=turn_id, kind=edge_kind)
            self.mutations.append(Mutation(relate=edge, best_effort=True))

    async def _is_later_than(self, change: Change, note: rec.Memory) -> bool:
        """Say whether the session spoke after the note was last said or edited."""
        said_at = Details.of(note).last_said or true_from(note)
        edits = _edits(await self._reader.versions(note.id))
        return change.time >= said_at and all(change.time >= time for _, time in edits)

    async def _was_withdrawn(
        self, change: Change, withdrawn: Withdrawn, near: Sequence[rec.Memory]
    ) -> bool:
        """Say whether the claim was taken away, and the person has not made it again since."""
        deleted = {note.id: note.data for note in withdrawn.deleted}
        ended = {note.id: note.data for note in withdrawn.ended}
        gone = await self._worker.run(likeness.echoes, change.text, deleted)
        gone += await self._worker.run(likeness.repeats, change.text, ended)
        times = []  # at which it was deleted, ended or edited out
        for note_id in gone[:NEAREST]:
            last = (await self._reader.versions(note_id))[-1]
            if not last.archived:  # to be merged into its twin is not to be found wrong
                times.append(last.updated if last.deleted else last.ended_at)
        for note in near:
            earlier = {time: text for text, time in _edits(await self._reader.versions(note.id))}
            if earlier:
                times += await self._worker.run(likeness.echoes, change.text, earlier)
        if not times:
            return False
        said_at = [each.episode.time for each in change.quotations if each.is_own]
        return not said_at or max(said_at) <= max(times)

    async def _is_anothers_habit_too(self, change: Change) -> bool:
        """Say whether a second person keeps the same habit. Nothing of their note is shown."""
        if self._session.is_private:
            return False
        found = await nearest(
            self._recaller, self._request.namespace, SYSTEM, change.text, 2 * NEAREST
        )
        habits = {
            note.id: note.data
            for note in found
            if owner_of(note) not in (None, self._reader.caller.user)
            and Details.of(note).personal
            and details_of(note).get("shareable") is True
        }
        return bool(habits and await self._worker.run(likeness.repeats, change.text, habits))


def _is_held(note: rec.Memory) -> bool:
    """Say whether someone counts on the note's staying, or the model saw only its start."""
    return is_held(note) or len(note.data) > MAX_NOTE_CHARS


def _first_importance(change: Change) -> float:
    importance = IMPORTANCE
    if change.kind == "rule":
        importance += RULE_GAIN
    if change.general:
        importance += GENERAL_GAIN
    return importance


def _edits(versions: Sequence[rec.Memory]) -> list[tuple[str, int]]:
    """List each text that an edit replaced, with the time of that edit."""
    return [(old.data, new.updated) for old, new in pairwise(versions) if old.data != new.data]
