"""The chance that a sentence is worth keeping: a logistic model of its cues, words and place.

`python -m bench.agent.fit` writes weights.json from the project's labelled sessions.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from itertools import pairwise
from math import exp, sqrt

import orjson

from loredb_query.capture import cues
from loredb_query.capture.prose import paragraphs
from loredb_query.recall.question import count_subjects

WEIGHTS = "weights.json"
WORDS_VALUE = 3.0  # shared among a sentence's words, so that length alone earns nothing
PASTED_SENTENCES = 60  # a longer message is mostly a document, and only its ends are read
OWN_SENTENCES = 8

Features = dict[str, float]


@dataclass(frozen=True)
class Sentence:
    text: str
    line: int

    @cached_property
    def cues(self) -> frozenset[str]:
        return cues.found_in(self.text)


@dataclass(frozen=True)
class Message:
    role: str
    sentences: list[Sentence]
    opens: bool  # the session
    after_tool: bool
    heard: frozenset[str]  # the cues of what the other side said last

    @classmethod
    def of(
        cls, role: str, text: str, other: "Message | None", opens: bool, after_tool: bool
    ) -> "Message":
        lines = enumerate(paragraphs(text))
        sentences = [Sentence(s, n) for n, line in lines for s in line]
        if len(sentences) > PASTED_SENTENCES:
            del sentences[OWN_SENTENCES:-OWN_SENTENCES]
        heard = frozenset(
            cue for each in (other.sentences[-4:] if other else ()) for cue in each.cues
        )
        return cls(role, sentences, opens, after_tool, heard)

    @cached_property
    def length(self) -> int:
        return sum(len(sentence.text) for sentence in self.sentences)

    def has(self, cue: str) -> bool:
        return any(cue in sentence.cues for sentence in self.sentences)

    def features(self, position: int, accepted: bool) -> Features:
        """`accepted`: the user's next message agreed with this one."""
        sentence, count = self.sentences[position], len(self.sentences)
        traits = {
            "bias": True,
            f"subjects {min(count_subjects(sentence.text), 8)}": True,
            f"sentences {min(count.bit_length(), 4)}": True,
            f"length {min(len(sentence.text) // 60, 4)}": True,
            "opens": self.opens,
            "first": position == 0,
            "after tool": self.after_tool,
            "accepted": accepted,
            "accepted proposal": accepted and "proposes" in sentence.cues,
        }
        names = [*sentence.cues, *(name for name, holds in traits.items() if holds)]
        names += [f"heard {cue}" for cue in self.heard]
        names += [f"follows {cue}" for cue in self.sentences[position - 1].cues if position]
        words = re.findall(r"\w+", re.sub("['’]", "", sentence.text.lower()))
        terms = [
            *words,
            *map(" ".join, pairwise(["^", *words])),
            *(f"-{w[-2:]}" for w in words if w[4:]),
        ]
        lexical = (f"{whose}:{term}" for term in terms for whose in ("", self.role[0]))
        return dict.fromkeys(lexical, WORDS_VALUE / sqrt(len(terms) + 8)) | {
            f"{self.role} {name}": 1.0 for name in names
        }

    def chance(self, position: int, accepted: bool = False) -> float:
        weights, features = _weights(), self.features(position, accepted)
        odds = sum(weights.get(name, 0) * value for name, value in features.items())
        return 1 / (1 + exp(-max(odds, -30)))


@cache
def _weights() -> Features:
    weights: Features = orjson.loads(files(__package__).joinpath(WEIGHTS).read_bytes())
    return weights
