"""Giving out a task for each area whose notes have changed, and taking in its overview."""

from dataclasses import dataclass, replace
from secrets import token_hex

from loredb.internal.storage_pb2 import WriteRequest
from loredb.model.access import Caller
from loredb.model.errors import Code, LoreError, refused
from loredb.rpc.interfaces import StorageService
from loredb.rpc.messages import optional
from loredb.rpc.priority import giving_way
from loredb.runtime.worker import Worker
from loredb.v1 import distil_pb2 as api
from loredb.v1.curation_pb2 import Tally
from loredb_query.language import answers, overviews
from loredb_query.language.task import MAX_NOTE_CHARS, Note
from loredb_query.language.tokens import estimate_tokens
from loredb_query.models.account import Account
from loredb_query.notes.distiller import MAX_COUNTED_ANSWER_CHARS, MAX_PROBLEM_CHARS
from loredb_query.notes.progress import LEASE_MS, MAX_ATTEMPTS, MAX_FAILURES
from loredb_query.records.clock import now_ms
from loredb_query.records.reader import Reader
from loredb_query.records.usage import note_usage
from loredb_query.wiki.areas import by_area
from loredb_query.wiki.cards import Card, CardIndex
from loredb_query.wiki.overviews import Stored, digests_of, key_of_area, read_stored, sources_among

PREFIX = "overview-"  # of a task's id; its area's key and a random mark follow
NOTES_CHANGED = "its notes have changed meanwhile"


@dataclass(frozen=True)
class _Area:
    """An area, the notes that its overview should be written from, and its record."""

    name: str
    cards: list[Card]
    stored: Stored


class OverviewWriter:
    """The server's side of writing overviews, whichever model answers the tasks."""

    def __init__(self, storage: StorageService, cards: CardIndex, worker: Worker) -> None:
        self._storage = giving_way(storage)
        self._cards = cards
        self._worker = worker

    async def add_status(
        self, request: api.DistilStatusRequest, caller: Caller, into: api.DistilStatusResponse
    ) -> None:
        """Add how many overviews wait, and if asked, what they would cost."""
        reader = Reader(self._storage, request.namespace, caller)
        waiting = await self._waiting(reader, request.retry)
        into.overviews_waiting = len(waiting)
        for area in waiting if request.estimate else ():
            text = await self._text(reader, area)
            into.estimated_tokens += await self._worker.run(estimate_tokens, text)

    async def next(
        self, request: api.DistilNextRequest, caller: Caller, account: Account | None = None
    ) -> api.DistilNextResponse:
        """Lease the overview of the largest area whose notes have changed."""
        reader = Reader(self._storage, request.namespace, caller)
        account = account or Account(self._storage, caller.user, now_ms())
        waiting = await self._waiting(reader, request.retry)
        due = [area for area in waiting if area.stored.leased_until <= now_ms()]
        for position, area in enumerate(due):
            try:
                response = await self._lease(
                    reader, area, account, optional(request, "daily_tokens")
                )
            except LoreError as error:
                if error.code is not Code.CONFLICT:  # another machine has just taken it
                    raise
            else:
                response.waiting = len(due) - position
                return response
        return api.DistilNextResponse()

    async def text_of(self, namespace: str, task_id: str, caller: Caller) -> str:
        """Write a task that is out again."""
        reader = Reader(self._storage, namespace, caller)
        area = await self._area_of(reader, await _leased(reader, task_id))
        if area is None:
            raise refused(Code.CONFLICT, "task", "is of notes that have changed since")
        return await self._text(reader, area)

    async def submit(
        self, request: api.DistilSubmitRequest, caller: Caller
    ) -> api.DistilSubmitResponse:
        """Take in a task's answer, or the word that its model failed to give one."""
        reader = Reader(self._storage, request.namespace, caller)
        stored = await _leased(reader, request.task)
        if request.failure:
            # No answer came, so this is a failure and does not count as an attempt.
            failed = replace(
                stored, task="", attempts=stored.attempts - 1, failures=stored.failures + 1
            )
            return await _refuse(reader, failed, request.failure)
        area = await self._area_of(reader, stored)
        if area is None:
            return await _refuse(reader, replace(stored, task="", attempts=0), NOTES_CHANGED)
        texts = {note.id: note.text for note in await _notes_of(reader, area)}
        try:
            sentences = await self._worker.run(
                overviews.sentences_in, request.answer, area.name, texts
            )
        except answers.BadAnswerError as error:
            return await _refuse(reader, stored, str(error))

        written = Stored(stored.key, sentences, stored.shown, request.runner, now_ms())
        await _save(reader, replace(written, version=stored.version))
        tokens = estimate_tokens(request.answer[:MAX_COUNTED_ANSWER_CHARS])
        _add_to_tally(reader, Tally(overviews=1, distil_tokens=tokens))
        return api.DistilSubmitResponse(accepted=True, is_overview=True)

    async def _waiting(self, reader: Reader, retry: bool) -> list[_Area]:
        """List the areas whose overview was not written from the notes that they have now."""
        filing = await self._cards.filing(reader, self._worker, with_private=False)
        waiting = []
        for name, on_page in by_area(filing.shared).items():
            if not (cards := sources_among(on_page)):
                continue
            stored = await read_stored(reader, key_of_area(name))
            wanted = digests_of(cards)
            if wanted != stored.shown:  # what went wrong with other notes is not held against these
                stored = replace(stored, attempts=0, failures=0, problem="")
            elif retry and _is_given_up(stored):
                stored = replace(stored, attempts=0, failures=0)
            if wanted != stored.sources and not _is_given_up(stored):
                waiting.append(_Area(name, cards, stored))
        return waiting

    async def _lease(
        self, reader: Reader, area: _Area, account: Account, cap: int | None
    ) -> api.DistilNextResponse:
        leased = replace(
            area.stored,
            task=f"{PREFIX}{area.stored.key}-{token_hex(2)}",
            user=reader.caller.user,
            shown=digests_of(area.cards),
            leased_until=now_ms() + LEASE_MS,
            attempts=area.stored.attempts + 1,
        )
        text = await self._text(reader, replace(area, stored=leased))
        tokens = await self._worker.run(estimate_tokens, text)
        if not await account.set_aside(tokens, cap):
            return api.DistilNextResponse(capped=True)
        try:
            await _save(reader, leased)
        except LoreError:
            await account.give_back(tokens)
            raise
        _add_to_tally(reader, Tally(distil_tokens=tokens))
        return api.DistilNextResponse(task=leased.task, text=text, tokens=tokens, area=area.name)

    async def _area_of(self, reader: Reader, stored: Stored) -> _Area | None:
        """Find a task's area, with the notes that it showed, unless one of those has changed."""
        filing = await self._cards.filing(reader, self._worker, with_private=False)
        names = [name for name in by_area(filing.shared) if key_of_area(name) == stored.key]
        if not names or not stored.shown.items() <= filing.digests.items():
            return None
        cards = [card for card in filing.cards if str(card.id) in stored.shown]
        return _Area(names[0], sorted(cards, key=lambda card: card.standing), stored)

    async def _text(self, reader: Reader, area: _Area) -> str:
        notes = await _notes_of(reader, area)
        stored = area.stored
        return await self._worker.run(
            overviews.task_text, stored.task, area.name, notes, stored.problem
        )


async def _notes_of(reader: Reader, area: _Area) -> list[Note]:
    """Read an area's notes as far as its task shows them."""
    kinds = {card.id: card.kind for card in area.cards}
    records = await reader.at(card.locator for card in area.cards)
    return [Note(each.id, kinds[each.id], each.data[:MAX_NOTE_CHARS]) for each in records]


async def _leased(reader: Reader, task_id: str) -> Stored:
    """Find the record of a task that is still the caller's to answer."""
    key = task_id.removeprefix(PREFIX).partition("-")[0]
    stored = await read_stored(reader, key)
    if stored.task != task_id or stored.user != reader.caller.user:
        raise refused(Code.CONFLICT, "task", "has been answered, or has been given out again")
    return stored


async def _refuse(reader: Reader, stored: Stored, problem: str) -> api.DistilSubmitResponse:
    """Record what went wrong, for the next attempt to be told, and free the area."""
    problem = problem[:MAX_PROBLEM_CHARS]
    await _save(reader, replace(stored, leased_until=0, problem=problem))
    _add_to_tally(reader, Tally(distil_failures=1))
    attempts_left = 0 if _is_given_up(stored) else MAX_ATTEMPTS - stored.attempts
    return api.DistilSubmitResponse(problem=problem, attempts_left=attempts_left, is_overview=True)


async def _save(reader: Reader, stored: Stored) -> None:
    namespace = reader.namespace or ""
    write = WriteRequest(namespace=namespace, mutations=stored.mutations(namespace))
    await reader.storage.write(write, reader.caller)


def _is_given_up(stored: Stored) -> bool:
    return stored.attempts >= MAX_ATTEMPTS or stored.failures >= MAX_FAILURES


def _add_to_tally(reader: Reader, tally: Tally) -> None:
    note_usage(reader.storage, reader.caller, reader.namespace or "", tally)
