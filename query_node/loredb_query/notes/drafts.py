"""What a distilling task shows: a digest of the turns, and the notes that bear on them."""

from dataclasses import dataclass, replace

from loredb.model.memories import true_from
from loredb.runtime.worker import Worker
from loredb_query.language import task
from loredb_query.language.digest import digest_of
from loredb_query.language.tokens import estimate_tokens
from loredb_query.notes import recurrence, related
from loredb_query.notes.episodes import episode_of
from loredb_query.notes.progress import Progress, place_of, turns_of
from loredb_query.recall.recaller import Recaller
from loredb_query.records.reader import Reader

UNNAMED = "0" * 18  # stands for a task's id in its text, until it has one
# For estimates.
ANSWER_TOKENS = 200
CHARS_PER_TOKEN = 3


@dataclass(frozen=True)
class Draft:
    """A task before it has an id. Without material, its turns hold nothing that could last."""

    progress: Progress
    material: task.Material | None
    share: float  # of the pending turns, that the task covers


class Drafter:
    """Drafts tasks. It writes nothing, so a draft can be made only to be measured."""

    def __init__(self, recaller: Recaller, worker: Worker) -> None:
        self._recaller = recaller
        self._worker = worker

    async def draft(self, reader: Reader, progress: Progress) -> Draft:
        """Draft a session's next task, from as many of its pending turns as one digest holds."""
        turns = await turns_of(reader, progress)
        progress = replace(progress, window_id=turns.window_id)
        if not turns.pending:
            return Draft(progress, material=None, share=1)
        episodes = list(map(episode_of, turns.pending))
        counts = await recurrence.other_sessions(self._recaller, reader, progress.session, episodes)
        episodes = [replace(each, other_sessions=counts.get(each.id, 0)) for each in episodes]
        digest = await self._worker.run(digest_of, episodes, list(map(episode_of, turns.earlier)))
        last = turns.pending[digest.covered - 1]
        progress.task_until = place_of(last)
        share = digest.covered / len(episodes)
        if not digest.queries and share == 1:
            return Draft(progress, material=None, share=1)

        bearing = await related.bearing_on(self._recaller, reader, digest.queries)
        notes = task.fitting(map(related.as_shown, bearing))
        progress.shown = [note.id for note in notes]
        withdrawn = await related.withdrawn(reader)
        material = task.Material(
            task=UNNAMED,
            time=true_from(last),
            digest=digest.lines,
            notes=notes,
            dropped=[note.data for note in withdrawn.deleted],
            problem=progress.problem,
        )
        return Draft(progress, material, share)

    async def estimate_tokens(self, reader: Reader, progress: Progress, waiting: int) -> float:
        """Estimate what all of a session's tasks and answers will cost.

        By then the other sessions that are `waiting` will have added notes for it to be shown.
        """
        draft = await self.draft(reader, progress)
        if draft.material is None:
            return 0
        text = await self._worker.run(task.task_text, draft.material)
        shown_chars = sum(len(note.text) for note in draft.material.notes)
        coming_chars = min(task.MAX_NOTES_CHARS - shown_chars, waiting * task.MAX_NOTE_CHARS // 4)
        tokens = await self._worker.run(estimate_tokens, text)
        return (tokens + coming_chars / CHARS_PER_TOKEN + ANSWER_TOKENS) / draft.share
