"""What a question asks for, read from its words."""

import re
from dataclasses import dataclass

from loredb_query.recall.dates import named_span


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did didn do does doesn doing don done each for from had has have having he her
    here hers him his how i if in into is isn it its just ll m many may me might much must my of on
    or our ours please re s shall she should so some such t than that the their theirs them then
    there these they this those to too us ve very was wasn we were what when where whether which
    while who whom whose why will with would you your yours"""
)
# Words for steering a conversation. A prompt made of these alone has no subject to recall.
_CHATTER = STOP_WORDS | _words(
    """above actually add agree agreed ahead almost already alright another answer anything anyway
    apply approach awesome back bad below better bit blank briefly broke broken call carry change
    changed changes check clean clearer close code comment comments continue cool correct detail
    didnt diff different differently dont down earlier easier edit else enough even everything
    exactly example explain far few file files fine finish first fix fixed forget function get give
    go going good got great guess hang happened hello help hey hi hmm hold idea ignore instead keep
    know last leave left less let lets lgtm like line lines little long longer look looks lot made
    make makes maybe mean meant message mind minute mistake more move need never new next nice no
    nope not nothing now off oh ok okay old once one ones only oops option other out over part
    perfect point previous proceed put question quick quickly quite rather read really remove rename
    repeat reply rest revert rewrite right said same say second see seems sense short shorter show
    simple simpler simplify small something sorry sounds start step steps still stop stuff summarise
    summarize summary sure take tell thank thanks thing things think third though through tidy time
    try two typo understand undo up use variable version wait want way well work worked working
    works wrong yeah yep yes"""
)
# A word on its own, not part of a path or an identifier.
_PLAIN_WORD = re.compile(r"(?<![\w\-.:/+#])[a-zA-Z]+(?![\w\-/+#]|[.:]\w)")
_ASKS_WHEN = re.compile(
    r"\s*(?:when|how long|(?:what|which) (?:year|month|week|day|date|time))\b", re.IGNORECASE
)
_POINTS_BACK = re.compile(r"\b(?:that|this|it|those|these|them)\b", re.IGNORECASE)
_SUBJECT = re.compile(r"[^\W\d][\w\-]*")
_IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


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
    keywords = _without(STOP_WORDS, text)
    return Question(
        text=text,
        keywords=keywords if any(map(str.isalnum, keywords)) else text,
        subjects=count_subjects(text),
        points_back=bool(_POINTS_BACK.search(text)),
        asks_when=bool(_ASKS_WHEN.match(text)),
        span=named_span(text, now_ms),
    )


def count_subjects(text: str) -> int:
    subject = _without(_CHATTER, text[:4000])[:2000]
    return len(set(_SUBJECT.findall(subject.lower()))) + len(_IDEOGRAPH.findall(subject)) // 3


def _without(words: frozenset[str], text: str) -> str:
    return _PLAIN_WORD.sub(lambda match: "" if match[0].lower() in words else match[0], text)
