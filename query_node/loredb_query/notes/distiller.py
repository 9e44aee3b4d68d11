"""Distilling: giving out a task for each waiting session, and taking in its answer.

The model judges and writes. The server checks, keeps and merges, and all of an answer's changes
are one commit with the record that its turns are done.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from secrets import token_hex

from loredb.internal.storage_pb2 import Mutation, WriteRequest, WriteResponse
from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.collections import DISTILLED
from loredb.model.errors import Code, LoreError, refused
from loredb.model.memories import true_from
from loredb.model.note_kinds import KINDS
from loredb.model.notes import metadata_of
from loredb.model.vocabulary import is_entry
from loredb.rpc.messages import optional
from loredb.rpc.priority import giving_way
from loredb.runtime.worker import Worker
from loredb.v1 import distil_pb2 as api
from loredb.v1 import record_pb2 as rec
from loredb.v1.curation_pb2 import Tally
from loredb_query.config import QueryConfig
from loredb_query.language import answers, task
from loredb_query.language.tokens import estimate_tokens
from loredb_query.models.account import Account
from loredb_query.notes import related, terms
from loredb_query.notes.changes import Changes, Session
from loredb_query.notes.drafts import UNNAMED, Drafter
from loredb_query.notes.episodes import PRIVATE_NOTES, episode_of, turn_kind
from loredb_query.notes.guesses import guesses_of, retirement_of
from loredb_query.notes.progress import (
    LEASE_MS,
    MAX_ATTEMPTS,
    Progress,
    Waiting,
    Window,
    place_of,
    turns_of,
    waiting_sessions,
)
from loredb_query.recall.recaller import Recaller
from loredb_query.records import vocabulary
from loredb_query.records.clock import now_ms
from loredb_query.records.reader import Reader
from loredb_query.records.usage import note_usage

SAMPLED_SESSIONS = 12
WRITE_TRIES = 4
MAX_PROBLEM_CHARS = 400
MAX_COUNTED_ANSWER_CHARS = 8 * limits.KIB
_RECORD_ID = re.compile("[0-9a-f]{1,15}")


class Distiller:
    """The server's side of distilling, whichever model answers the tasks."""

    def __init__(self, config: QueryConfig, recaller: Recaller, worker: Worker) -> None:
        self._config = config
        self._recaller = recaller
        self._storage = giving_way(recaller.storage)
        self._worker = worker
        self._drafter = Drafter(recaller, worker)

    async def status(
        self, request: api.DistilStatusRequest, caller: Caller
    ) -> api.DistilStatusResponse:
        """Say how many of the caller's sessions wait, and if asked, what they would cost."""
        reader = Reader(self._storage, request.namespace, caller)
        sessions = [each.progress for each in await waiting_sessions(reader)]
        waiting = [each for each in sessions if request.retry or not each.is_given_up]
        response = api.DistilStatusResponse(
            waiting=len(waiting),
            given_up=sum(each.is_given_up for each in sessions),
            spent_today_tokens=await Account(self._storage, caller.user, now_ms()).spent(),
            llm=self._config.llm if self._config.distils else "",
        )
        if latest := max(sessions, key=lambda each: each.problem_time, default=None):
            response.problem = latest.problem
            response.problem_time = latest.problem_time
        if request.estimate and waiting:
            sample = waiting[:: ceil(len(waiting) / SAMPLED_SESSIONS)]
            tokens = [
                await self._drafter.estimate_tokens(reader, each, len(waiting)) for each in sample
            ]
            response.estimated_tokens = round(sum(tokens) * len(waiting) / len(sample))
        return response

    async def next(
        self, request: api.DistilNextRequest, caller: Caller, account: Account | None = None
    ) -> api.DistilNextResponse:
        """Lease the oldest session that is due. By default the caller's account pays."""
        reader = Reader(self._storage, request.namespace, caller)
        account = account or Account(self._storage, caller.user, now_ms())
        sessions = await waiting_sessions(reader)
        if request.retry and await self._reset_given_up(reader, sessions):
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
        draft = await self._drafter.draft(reader, progress)
        if draft.material is None or draft.progress.task_until != progress.task_until:
            raise refused(Code.CONFLICT, "task", "is of turns that have changed since")
        notes = list(map(related.as_shown, await reader.by_id(progress.shown)))
        material = replace(draft.material, task=task_id, notes=notes)
        return await self._worker.run(task.task_text, material)

    async def submit(
        self, request: api.DistilSubmitRequest, caller: Caller
    ) -> api.DistilSubmitResponse:
        """Take in a task's answer, or the word that its model failed to give one."""
        reader = Reader(self._storage, request.namespace, caller)
        for _ in range(WRITE_TRIES):
            progress = await self._leased(reader, request.task)
            if request.failure:
                # No answer came, so this is a failure and does not count as an attempt.
                failed = replace(
                    progress,
                    task="",
                    attempts=progress.attempts - 1,
                    failures=progress.failures + 1,
                )
                return await self._refuse(reader, failed, request.failure)
            try:
                return await self._accept(reader, progress, request)
            except answers.BadAnswerError as error:
                return await self._refuse(reader, progress, str(error))
            except LoreError as error:
                if error.code not in (Code.CONFLICT, Code.NOT_FOUND):  # a note has just changed
                    raise
        raise LoreError(Code.UNAVAILABLE, "the notes keep changing: submit the answer again")

    async def _lease(
        self, reader: Reader, progress: Progress, request: api.DistilNextRequest, account: Account
    ) -> api.DistilNextResponse:
        """Give out a session's next task. With none worth giving, move the session on instead."""
        draft = await self._drafter.draft(reader, progress)
        if draft.material is None:
            await self._save(reader, draft.progress.advanced(is_window_done=draft.share == 1))
            return api.DistilNextResponse()
        material = replace(draft.material, instructions=request.instructions)
        unnamed = await self._worker.run(task.task_text, material)
        tokens = await self._worker.run(estimate_tokens, unnamed)
        cap = optional(request, "daily_tokens")
        if cap is not None and await account.spent() + tokens > cap:
            return api.DistilNextResponse(capped=True)

        leased = replace(draft.progress, task=token_hex(2), leased_until=now_ms() + LEASE_MS)
        leased.attempts += 1
        record = (await self._save(reader, leased)).records[0]
        if not await account.set_aside(tokens, cap):
            await self._save(reader, replace(progress, version=record.version))  # undo the lease
            return api.DistilNextResponse(capped=True)
        self._add_to_tally(reader, Tally(distil_tokens=tokens))
        task_id = f"{record.id:x}-{leased.task}"
        return api.DistilNextResponse(
            task=task_id,
            text=unnamed.replace(UNNAMED, task_id, 1),
            tokens=tokens,
            session_id=progress.session,
        )

    async def _accept(
        self, reader: Reader, progress: Progress, request: api.DistilSubmitRequest
    ) -> api.DistilSubmitResponse:
        """Check an answer, and commit its changes together with the session's progress."""
        turns = await turns_of(reader, progress)
        shown_turns = [*turns.earlier, *_turns_of_task(turns, progress)]
        notes = {note.id: note for note in await reader.by_id(progress.shown)}
        # A note that has gone meanwhile is no fault of the answer's.
        described = [related.as_shown(note) for note in notes.values()]
        described += [task.Note(each, "", "") for each in progress.shown if each not in notes]
        checked = await self._worker.run(
            answers.changes_in, request.answer, list(map(episode_of, shown_turns)), described, KINDS
        )

        guesses = await guesses_of(reader, progress.session)
        is_private = _is_private(request.visibility, shown_turns, guesses)
        session = Session(progress.session, shown_turns, is_private)
        changes = Changes(self._recaller, self._worker, reader, session, request)
        to_notes = [change for change in checked if not change.phrases]
        await changes.stage(to_notes, notes, await related.withdrawn(reader))
        definitions = [change for change in checked if change.phrases]
        learning = await terms.learning(definitions, session, reader)
        is_window_done = len(shown_turns) == len(turns.earlier) + len(turns.pending)
        if not is_window_done:
            guesses = []  # they stand until all that replaces them does
        mutations = [*changes.mutations, *learning, *map(retirement_of, guesses)]
        done = await self._save(reader, progress.advanced(is_window_done), mutations)

        response = api.DistilSubmitResponse(accepted=True, supported=changes.supported)
        response.retired.extend([*changes.retired, *(guess.id for guess in guesses)])
        changed = {*response.supported, *response.retired}
        for record in done.records[1:]:  # the first is the progress
            if is_entry(record):
                response.learned.append(vocabulary.described(record))
            elif record.id not in changed:
                response.added.append(record)
        # These belong to the day of the session, so that a backlog shows as the history that it is.
        of_its_day = Tally(day=true_from(shown_turns[-1]) if shown_turns else 0)
        of_its_day.repeated = changes.repeated
        of_its_day.sessions_read = int(is_window_done and not progress.done_id)
        self._add_to_tally(reader, of_its_day)
        changes.tally.distilled = 1
        changes.tally.retired = len(response.retired)
        changes.tally.distil_tokens = estimate_tokens(request.answer[:MAX_COUNTED_ANSWER_CHARS])
        self._add_to_tally(reader, changes.tally)
        return response

    async def _refuse(
        self, reader: Reader, progress: Progress, problem: str
    ) -> api.DistilSubmitResponse:
        """Record what went wrong, for the next attempt to be told, and free the session."""
        problem = problem[:MAX_PROBLEM_CHARS]
        await self._save(
            reader, replace(progress, leased_until=0, problem=problem, problem_time=now_ms())
        )
        self._add_to_tally(reader, Tally(distil_failures=1))
        attempts_left = 0 if progress.is_given_up else MAX_ATTEMPTS - progress.attempts
        return api.DistilSubmitResponse(problem=problem, attempts_left=attempts_left)

    async def _leased(self, reader: Reader, task_id: str) -> Progress:
        """Find the progress of a task that is still the caller's to answer."""
        number, _, mark = task_id.partition("-")
        records = []
        if _RECORD_ID.fullmatch(number):
            records = await reader.by_id([int(number, 16)], DISTILLED)
        if not records:
            raise refused(Code.NOT_FOUND, "task", "is none of your tasks in this namespace")
        progress = Progress.of(records[0])
        if not mark or progress.task != mark:
            raise refused(Code.CONFLICT, "task", "has been answered, or has been given out again")
        return progress

    async def _reset_given_up(self, reader: Reader, sessions: list[Waiting]) -> bool:
        """Give back their attempts to the sessions given up on, and say if there were any."""
        given_up = [each.progress for each in sessions if each.progress.is_given_up]
        for progress in given_up:
            await self._save(reader, replace(progress, attempts=0, failures=0))
        return bool(given_up)

    async def _save(
        self, reader: Reader, progress: Progress, others: Sequence[Mutation] = ()
    ) -> WriteResponse:
        """Write the progress, and any other mutations with it, unless it has changed meanwhile."""
        namespace = reader.namespace or ""
        mutations = [*progress.mutations(namespace, reader.caller.user), *others]
        write = WriteRequest(namespace=namespace, mutations=mutations)
        return await self._storage.write(write, reader.caller)

    def _add_to_tally(self, reader: Reader, tally: Tally) -> None:
        note_usage(self._recaller.storage, reader.caller, reader.namespace or "", tally)


def _is_due(session: Waiting, request: api.DistilNextRequest) -> bool:
    progress = session.progress
    if progress.is_given_up or progress.leased_until > now_ms():
        return False
    age_ms = max(now_ms() - session.last_time, 0)
    if request.max_age_ms and age_ms > request.max_age_ms:
        return False
    return age_ms >= request.idle_ms or progress.session == request.ended_session_id


def _turns_of_task(turns: Window, progress: Progress) -> list[rec.Memory]:
    until = progress.task_until
    return [turn for turn in turns.pending if until and place_of(turn) <= until]


def _is_private(asked: rec.Visibility, turns: list[rec.Memory], guesses: list[rec.Memory]) -> bool:
    """Say whether the session's author wants its notes private, now or when it was captured."""
    if asked == rec.VISIBILITY_PRIVATE:
        return True
    if any(metadata_of(turn).get(PRIVATE_NOTES) for turn in turns):
        return True
    if guesses and all(guess.visibility == rec.VISIBILITY_PRIVATE for guess in guesses):
        return True
    # A turn that this release did not capture has no word on it, so only the author can say.
    return asked != rec.VISIBILITY_SHARED and not all(map(turn_kind, turns))
