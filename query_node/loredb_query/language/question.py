"""What a question asks for, read from its words."""

import re
from dataclasses import dataclass

from loredb_query.language.dates import named_span
from loredb_query.language.words import count_subjects, keywords_of

_ASKS_WHEN = re.compile(
    r"\s*(?:when|how long|(?:what|which) (?:year|month|week|day|date|time))\b", re.IGNORECASE
)
_POINTS_BACK = re.compile(r"\b(?:that|this|it|those|these|them)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    text: str
    keywords: str  # the text without its stop words, unless it has nothing else
    subjects: int  # how many of its words could be about something
    points_back: bool  # to something in the conversation
    asks_when: bool
    span: tuple[int, int] | None

    @property
    def is_small_talk(self) -> bool:
        return not self.subjects and len(self.text.split(maxsplit=5)) <= 5


def read_question(text: str, now_ms: int) -> Question:
    return Question(
        text=text,
        keywords=keywords_of(text),
        subjects=count_subjects(text),
        points_back=bool(_POINTS_BACK.search(text)),
        asks_when=bool(_ASKS_WHEN.match(text)),
        span=named_span(text, now_ms),
    )
