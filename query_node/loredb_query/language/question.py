"""What a question asks for, read from its words."""

import re
from dataclasses import dataclass

from loredb_query.language.dates import named_span
from loredb_query.language.words import count_subjects, keywords_of

MAX_SMALL_TALK_WORDS = 5

_ASKS_WHEN = re.compile(
    r"\s*(?:when|how long|(?:what|which) (?:year|month|week|day|date|time))\b", re.IGNORECASE
)
_POINTS_BACK = re.compile(r"\b(?:that|this|it|those|these|them)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    """A question, with what recall's stages need to know of it."""

    text: str
    keywords: str  # the text without its stop words, unless it has nothing else
    subjects: int  # how many of its words could be about something
    points_back: bool  # to something in the conversation
    asks_when: bool
    span: tuple[int, int] | None  # the stretch of time that it names

    @property
    def is_small_talk(self) -> bool:
        """Whether it is a few words that are about nothing."""
        words = self.text.split(maxsplit=MAX_SMALL_TALK_WORDS)
        return not self.subjects and len(words) <= MAX_SMALL_TALK_WORDS


def read_question(text: str, now_ms: int) -> Question:
    """Read a question. Dates such as "yesterday" are counted back from `now_ms`."""
    return Question(
        text=text,
        keywords=keywords_of(text),
        subjects=count_subjects(text),
        points_back=bool(_POINTS_BACK.search(text)),
        asks_when=bool(_ASKS_WHEN.match(text)),
        span=named_span(text, now_ms),
    )
