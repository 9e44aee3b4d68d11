"""A session as the few thousand characters that a model needs in order to judge what lasts.

Whatever the person said comes first in its claim on the space, then what they were answering, and
then what the assistant found out. A session with too much of the first makes several digests.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from loredb_query.language.own_words import shortened
from loredb_query.language.turns import BY_THE_PERSON, Kind, count_findings
from loredb_query.language.words import on_one_line

MAX_CHARS = 18_000
MAX_ASIDES_CHARS = 5500  # of what the assistant said in passing, and the commands that failed
PERSON_CHARS = 1600
PLAN_CHARS = 3000
REPLY_CHARS = 700  # a reply that the person answered, or that ended the session
PROPOSAL_CHARS = 1100  # one that they answered in a word, so that it holds all of the substance
ASIDE_CHARS = 450
SHORT_ANSWER_CHARS = 60
QUERY_CHARS = 600
# How telling an aside is. Each sign that the assistant has found something out counts for 1.
AFTER_FAILURE_SCORE = 1.5
COMMAND_SCORE = 1.75

_LABELS: dict[Kind, str] = {
    "user": "USER",
    "answer": "USER",
    "refusal": "USER",
    "assistant": "AGENT",
    "plan": "PLAN",
    "failed": "FAILED",
    "command": "PASSED",
}
_DECORATION = re.compile(r"[─━═]{3,}|[-=|: ]{7,}|\*\*|^#+ ", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Episode:
    """A stored turn, as distilling reads it."""

    id: int
    kind: Kind
    text: str
    start: int  # where the speaker's own words begin in `text`
    time: int
    other_sessions: int = 0  # in which the person said much the same

    @property
    def is_the_persons(self) -> bool:
        """Whether the person spoke it, and not the agent or a tool."""
        return self.kind in BY_THE_PERSON

    @property
    def words(self) -> str:
        """The text without the lead that says who spoke."""
        return self.text[self.start :]


@dataclass(frozen=True, slots=True)
class Digest:
    """The lines that a task shows of a session."""

    lines: list[str]
    covered: int  # how many of the episodes given it stands for
    queries: list[str]  # by which to find the notes that bear on it; empty if nothing could last


def digest_of(episodes: Sequence[Episode], earlier: Sequence[Episode] = ()) -> Digest:
    """Digest as many of the episodes as fit. `earlier` are the last of those already distilled."""
    lines = _essentials(episodes)
    covered = _fitting(lines, episodes)
    lines = {place: line for place, line in lines.items() if place < covered}
    asides = _asides(episodes[:covered], set(lines))
    lines |= asides

    telling = [episodes[place] for place in sorted(lines) if episodes[place].kind != "command"]
    texts = [each.text for each in telling if each.is_the_persons]
    texts += [each.words for each in telling if each.kind in ("plan", "failed")]
    if texts or asides:
        texts += [each.words for each in telling if each.kind == "assistant"]
    queries = [text[:QUERY_CHARS] for text in texts]
    context = [f"(already distilled) {_line(each, ASIDE_CHARS)}" for each in earlier]
    return Digest(context + [lines[place] for place in sorted(lines)], covered, queries)


def _essentials(episodes: Sequence[Episode]) -> dict[int, str]:
    """Give, by their places, the lines for the person's turns, the plans and the replies."""
    lines = {}
    for place, episode in enumerate(episodes):
        following = episodes[place + 1] if place + 1 < len(episodes) else None
        if episode.is_the_persons:
            lines[place] = _line(episode, PERSON_CHARS)
        elif episode.kind == "plan":
            lines[place] = _line(episode, PLAN_CHARS)
        elif episode.kind == "assistant" and (following is None or following.is_the_persons):
            is_accepted = following is not None and len(following.words) <= SHORT_ANSWER_CHARS
            proposes = is_accepted and "?" in episode.text[-300:]
            lines[place] = _line(episode, PROPOSAL_CHARS if proposes else REPLY_CHARS)
    return lines


def _fitting(lines: dict[int, str], episodes: Sequence[Episode]) -> int:
    """Count the episodes for this digest, so that a long session's parts are about equal."""
    total = sum(map(len, lines.values()))
    parts = ceil(total / (MAX_CHARS - MAX_ASIDES_CHARS))
    size = 0
    for place, line in lines.items():
        size += len(line)
        if parts > 1 and size > total / parts and place > 0:
            return place
    return len(episodes)


def _asides(episodes: Sequence[Episode], taken: set[int]) -> dict[int, str]:
    """Choose among the failed commands and passing remarks, the most telling first."""
    scores: dict[int, float] = {}
    for place, episode in enumerate(episodes):
        if place in taken:
            continue
        if episode.kind == "assistant":
            scores[place] = count_findings(episode.text)
            if place > 0 and episodes[place - 1].kind == "failed":
                scores[place] += AFTER_FAILURE_SCORE
        else:
            scores[place] = COMMAND_SCORE
    chosen = {}
    room = MAX_ASIDES_CHARS
    for place in sorted(scores, key=lambda place: -scores[place]):
        line = _line(episodes[place], ASIDE_CHARS)
        if scores[place] > 0 and len(line) <= room:
            chosen[place] = line
            room -= len(line)
    return chosen


def _line(episode: Episode, max_chars: int) -> str:
    """Put an episode on one line, so that nothing in it can pose as another speaker's."""
    words = episode.words
    if not episode.is_the_persons:
        words = _DECORATION.sub(" ", words)
    occasion = ""
    if episode.kind in ("answer", "refusal"):
        occasion = episode.text[: episode.start].removeprefix("user").removesuffix(": ")
    if episode.other_sessions:
        occasion += f" (also in {episode.other_sessions} other)"
    return on_one_line(f"{_LABELS[episode.kind]}{occasion}: {shortened(words, max_chars)}")
