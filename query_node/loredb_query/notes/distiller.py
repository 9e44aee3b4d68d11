"""Distilling: giving out a task for each waiting session, and taking in its answer.

The model judges and writes. The server checks, keeps and merges, and all of an answer's changes
are one commit with the record that its turns are done.
"""

from dataclasses import dataclass, replace
from secrets import token_hex
from time import time_ns

from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.collections import DISTILLED
from loredb.model.errors import Code, LoreError, invalid, refused
from loredb.model.notes import KINDS, is_guess, metadata_of
from loredb.runtime.worker import Worker
from loredb.v1 import distil_pb2 as api
from loredb.v1 import record_pb2 as rec
from loredb.v1.curation_pb2 import Tally
from loredb.v1.memory_pb2 import UpdateRequest
from loredb.v1.storage_pb2 import Mutation, WriteRequest, WriteResponse
from loredb_query.config import QueryConfig
from loredb_query.language import answers, task
from loredb_query.language.digest import digest_of
from loredb_query.language.tokens import estimate_tokens
from loredb_query.models.allowance import Account
from loredb_query.notes import neighbours, recurrence
from loredb_query.notes.changes import Changes, Session
from loredb_query.notes.episodes import PRIVATE_NOTES, episode_of, turn_kind
from loredb_query.notes.progress import (
    LEASE_MS,
    MAX_ATTEMPTS,
    Progress,
    Turns,
    Waiting,
    place_of,
    turns_of,
    waiting_sessions,
)
from loredb_query.recall.recaller import Recaller
from loredb_query.records.reader import Reader
from loredb_query.records.usage import note_usage

SAMPLED_SESSIONS = 12
ANSWER_TOKENS = 200  # about what an answer comes to
WRITE_TRIES = 4
MAX_PROBLEM_CHARS = 400
_UNNAMED = "0" * 18  # stands for a task's id, in a text that is only measured


@dataclass(frozen=True)
class Draft:
    """A task before it has an id. Without material, its turns hold nothing that could last."""

    progress: Progress
    material: task.Material | None
    share: float  # of the pending turns


class Distiller:
    def __init__(self, config: QueryConfig, recaller: Recaller, worker: Worker) -> None:
        self._config = config
        self._recaller = recaller
        self._storage = recaller.storage
        self._worker = worker

    async def status(
        self, request: api.DistilStatusRequest, caller: Caller
    ) -> api.DistilStatusResponse:
        reader = Reader(self._storage, request.namespace, caller)
        sessions = [each.progress for each in await waiting_sessions(reader)]
        waiting = [each for each in sessions if request.retry or not each.is_given_up]
        response = api.DistilStatusResponse(
            waiting=len(waiting),
            given_up=sum(each.is_given_up for each in sessions),
            spent_today_tokens=await Account(self._storage, caller.user, _now()).spent(),
            llm=self._config.llm if self._config.distils else "",
        )
        if latest := max(sessions, key=lambda each: each.problem_time, default=None):
            response.problem = latest.problem
            response.problem_time = latest.problem_time
        if request.estimate and waiting:
            sample = waiting[:: -(-len(waiting) // SAMPLED_SESSIONS)]
            tokens = [await self._cost(reader, progress, len(waiting)) for progress in sample]
            response.estimated_tokens = round(sum(tokens) * len(waiting) / len(sample))
        return response

    async def next(
        self, request: api.DistilNextRequest, caller: Caller, account: Account | None = None
    ) -> api.DistilNextResponse:
        """Lease the oldest session that is due. By default the caller's account pays."""
        reader = Reader(self._storage, request.namespace, caller)
        account = account or Account(self._storage, caller.user, _now())
        sessions = await waiting_sessions(reader)
        if request.retry and await self._forgive(reader, sessions):
            sessions = await waiting_sessions(reader)
        due = [each.progress for each in sessions if _is_due(each, request)]
        for position, progress in enumerate(due):
            try:
                response = await self._lease(reader, progress, request, account)
            except LoreError as error:
                if error.code is not Code.CONFLICT:  # another machine has just taken it
                    raise
            else:
                if response.task or response.capped:
                    response.waiting = len(due) - position
                    return response
        return api.DistilNextResponse()

    async def text_of(self, namespace: str, task_id: str, caller: Caller) -> str:
        """Write a task that is out again, with the notes that it showed."""
        reader = Reader(self._storage, namespace, caller)
        progress = await self._leased(reader, task_id)
        draft = await self._draft(reader, progress)
        if draft.material is None or draft.progress.task_until != progress.task_until:
            raise refused(Code.CONFLICT, "task", "is of turns that have changed since")
        notes = list(map(neighbours.as_shown, await reader.by_id(progress.shown)))
        material = replace(draft.material, task=task_id, notes=notes)
        return await self._worker.run(task.task_text, material)

    async def submit(
        self, request: api.DistilSubmitRequest, caller: Caller
    ) -> api.DistilSubmitResponse:
        request.task = request.task or await self._worker.run(answers.task_named_in, request.answer)
        if not request.task:
            raise invalid("answer", 'must be a JSON object with "task", as the task shows')
        reader = Reader(self._storage, request.namespace, caller)
        for _ in range(WRITE_TRIES):
            progress = await self._leased(reader, request.task)
            if request.failure:
                failed = replace(progress, task="", attempts=progress.attempts - 1)
                failed.failures += 1
                return await self._refuse(reader, failed, request.failure)
            try:
                return await self._take(reader, progress, request)
            except answers.BadAnswerError as error:
                return await self._refuse(reader, progress, str(error))
            except LoreError as error:
                if error.code not in (Code.CONFLICT, Code.NOT_FOUND):  # a note has just changed
                    raise
        raise LoreError(Code.UNAVAILABLE, "the notes keep changing: submit the answer again")

    async def _lease(
        self, reader: Reader, progress: Progress, request: api.DistilNextRequest, account: Account
    ) -> api.DistilNextResponse:
        draft = await self._draft(reader, progress)
        if draft.material is None:
            await self._save(reader, draft.progress.advanced(draft.share == 1))
            return api.DistilNextResponse()
        material = replace(draft.material, instructions=request.instructions)
        unnamed = await self._worker.run(task.task_text, material)
        tokens = await self._worker.run(estimate_tokens, unnamed)
        cap = request.daily_tokens if request.HasField("daily_tokens") else None
        if cap is not None and await account.spent() + tokens > cap:
            return api.DistilNextResponse(capped=True)

        leased = replace(draft.progress, task=token_hex(2), leased_until=_now() + LEASE_MS)
        leased.attempts += 1
        record = (await self._save(reader, leased)).records[0]
        if not await account.set_aside(tokens, cap):
            await self._save(reader, replace(progress, version=record.version))
            return api.DistilNextResponse(capped=True)
        self._count(reader, Tally(distil_tokens=tokens))
        task_id = f"{record.id:x}-{leased.task}"
        return api.DistilNextResponse(
            task=task_id,
            text=unnamed.replace(_UNNAMED, task_id, 1),
            tokens=tokens,
            session_id=progress.session,
        )

    async def _draft(self, reader: Reader, progress: Progress) -> Draft:
        turns = await turns_of(reader, progress)
        progress = replace(progress, window_id=turns.window_id)
        if not turns.pending:
            return Draft(progress, None, 1)
        episodes = list(map(episode_of, turns.pending))
        counts = await recurrence.other_sessions(self._recaller, reader, progress.session, episodes)
        episodes = [replace(each, other_sessions=counts.get(each.id, 0)) for each in episodes]
        digest = await self._worker.run(digest_of, episodes, list(map(episode_of, turns.earlier)))
        last = turns.pending[digest.covered - 1]
        progress.task_until = place_of(last)
        share = digest.covered / len(episodes)
        if not digest.queries and share == 1:
            return Draft(progress, None, 1)
        bearing = await neighbours.bearing_on(self._recaller, reader, digest.queries)
        notes = task.fitting(map(neighbours.as_shown, bearing))
        progress.shown = [note.id for note in notes]
        dropped = [note.data for note in (await neighbours.withdrawn(reader)).deleted]
        material = task.Material(
            _UNNAMED, place_of(last)[0], digest.lines, notes, dropped, problem=progress.problem
        )
        return Draft(progress, material, share)

    async def _cost(self, reader: Reader, progress: Progress, waiting: int) -> float:
        """Estimate a session's tasks and answers. Those before it will have added notes."""
        draft = await self._draft(reader, progress)
        if draft.material is None:
            return 0
        text = await self._worker.run(task.task_text, draft.material)
        shown_chars = sum(len(note.text) for note in draft.material.notes)
        coming_chars = min(task.MAX_NOTES_CHARS - shown_chars, waiting * task.MAX_NOTE_CHARS // 4)
        tokens = await self._worker.run(estimate_tokens, text)
        return (tokens + coming_chars / 3 + ANSWER_TOKENS) / draft.share

    async def _take(
        self, reader: Reader, progress: Progress, request: api.DistilSubmitRequest
    ) -> api.DistilSubmitResponse:
        turns = await turns_of(reader, progress)
        read = [*turns.earlier, *_of_the_task(turns, progress)]
        notes = {note.id: note for note in await reader.by_id(progress.shown)}
        # A note that has gone meanwhile is no fault of the answer's.
        described = [neighbours.as_shown(note) for note in notes.values()]
        described += [task.Note(each, "", "") for each in progress.shown if each not in notes]
        checked = await self._worker.run(
            answers.changes_in, request.answer, list(map(episode_of, read)), described, KINDS
        )

        guesses = await _guesses_of(reader, progress.session)
        session = Session(progress.session, read, _is_private(request.visibility, read, guesses))
        changes = Changes(self._recaller, self._worker, reader, session, request)
        await changes.stage(checked, notes, await neighbours.withdrawn(reader))
        is_window_done = len(read) == len(turns.earlier) + len(turns.pending)
        if not is_window_done:
            guesses = []  # they stand until all that replaces them does
        done = await self._save(
            reader, progress.advanced(is_window_done), [*changes.mutations, *map(_ending, guesses)]
        )

        response = api.DistilSubmitResponse(accepted=True, supported=changes.supported)
        response.retired.extend([*changes.retired, *(guess.id for guess in guesses)])
        changed = {*response.supported, *response.retired}
        response.added.extend(note for note in done.records[1:] if note.id not in changed)
        changes.tally.distilled = 1
        changes.tally.retired = len(response.retired)
        changes.tally.distil_tokens = estimate_tokens(request.answer[: 8 * limits.KIB])
        self._count(reader, changes.tally)
        return response

    async def _refuse(
        self, reader: Reader, progress: Progress, problem: str
    ) -> api.DistilSubmitResponse:
        problem = problem[:MAX_PROBLEM_CHARS]
        await self._save(
            reader, replace(progress, leased_until=0, problem=problem, problem_time=_now())
        )
        self._count(reader, Tally(distil_failures=1))
        attempts_left = 0 if progress.is_given_up else MAX_ATTEMPTS - progress.attempts
        return api.DistilSubmitResponse(problem=problem, attempts_left=attempts_left)

    async def _leased(self, reader: Reader, task_id: str) -> Progress:
        """Find the progress of a task that is still the caller's to answer."""
        number, _, mark = task_id.partition("-")
        is_number = 0 < len(number) < 16 and set(number) <= set("0123456789abcdef")
        records = await reader.by_id([int(number, 16)], DISTILLED) if is_number else []
        if not records:
            raise refused(Code.NOT_FOUND, "task", "is none of your tasks in this namespace")
        progress = Progress.of(records[0])
        if not mark or progress.task != mark:
            raise refused(Code.CONFLICT, "task", "has been answered, or has been given out again")
        return progress

    async def _forgive(self, reader: Reader, sessions: list[Waiting]) -> bool:
        given_up = [each.progress for each in sessions if each.progress.is_given_up]
        for progress in given_up:
            await self._save(reader, replace(progress, attempts=0, failures=0))
        return bool(given_up)

    async def _save(
        self, reader: Reader, progress: Progress, others: list[Mutation] | None = None
    ) -> WriteResponse:
        namespace = reader.namespace or ""
        mutations = [*progress.saved(namespace, reader.caller.user), *(others or ())]
        write = WriteRequest(namespace=namespace, mutations=mutations)
        return await self._storage.write(write, reader.caller)

    def _count(self, reader: Reader, tally: Tally) -> None:
        note_usage(self._storage, reader.caller, reader.namespace or "", tally)


def _now() -> int:
    return time_ns() // 1_000_000


def _is_due(session: Waiting, request: api.DistilNextRequest) -> bool:
    progress = session.progress
    if progress.is_given_up or progress.leased_until > _now():
        return False
    age_ms = max(_now() - session.last_time, 0)
    if request.max_age_ms and age_ms > request.max_age_ms:
        return False
    return age_ms >= request.idle_ms or progress.session == request.ended_session_id


def _of_the_task(turns: Turns, progress: Progress) -> list[rec.Memory]:
    until = progress.task_until
    return [turn for turn in turns.pending if until and place_of(turn) <= until]


def _is_private(asked: rec.Visibility, turns: list[rec.Memory], guesses: list[rec.Memory]) -> bool:
    """Say whether the session's author wants its notes private, now or when it was captured."""
    if asked == rec.VISIBILITY_PRIVATE or any(metadata_of(t).get(PRIVATE_NOTES) for t in turns):
        return True
    if guesses and all(guess.visibility == rec.VISIBILITY_PRIVATE for guess in guesses):
        return True
    # A turn that this release did not capture has no word on it, so only the author can say.
    return asked != rec.VISIBILITY_SHARED and not all(map(turn_kind, turns))


async def _guesses_of(reader: Reader, session_id: str) -> list[rec.Memory]:
    """List what release 0.1.0 captured from the session, but for what a person stands by."""
    where = rec.Filter(type=rec.MEMORY_TYPE_SEMANTIC, session_id=session_id, valid_at=_now())
    facts = await reader.matching(where, limits.MAX_BATCH // 2)
    where.notes = True
    notes = set((await reader.scan(where, limits.MAX_BATCH)).ids)
    own = (fact for fact in facts if fact.author == reader.caller.user)
    return [fact for fact in own if is_guess(fact) and fact.id not in notes]


def _ending(guess: rec.Memory) -> Mutation:
    end = UpdateRequest(
        namespace=guess.namespace, id=guess.id, expected_version=guess.version, ended_at=_now()
    )
    return Mutation(update=end, keeps_evidence=True)
