"""A statement, read for comparing with another."""

import re
from dataclasses import dataclass
from functools import cached_property

import Stemmer

from loredb_query.language.replacement import replaced_names
from loredb_query.language.words import STOP_WORDS, without_idle_case

_TOKEN = re.compile(
    r"[\u3040-\u9fff]|[~./*-]{0,16}\w+(?:[.:/+#@'-]+\w+)*[+#/*]*|[^\w\s,.;:!`\"'()。，-]|!="
)
_PREAMBLE = re.compile(
    r"(?i)^(?:(?:fyi|note|nb|reminder|as a reminder|remember|important|heads[ -]up|please"
    r"|just so you know|keep in mind|for the record|btw|hinweis|nota"
    r"|agreed to)\b(?: that)?[\s,:!-]*)+"
)
_LEADING_CLAUSE = re.compile(r"(?i)((?:for|in|on|before|after|when|if|to|during) [^,.]+), (.+)")
_CONTRACTIONS = {"n't": " not", "cannot": "can not", "ca not": "can not", "wo not": "will not"}
_IDLE = frozenset(("the", "an", "is", "are", "do", "does", "we", "our", "please"))
_NUMBERS = dict(
    zip(
        [*"one two three four five six seven eight nine ten".split(), *"一二三四五六七八九十"],  # noqa: SIM905
        2 * [str(number) for number in range(1, 11)],
        strict=True,
    )
)
_NOT_A_TOPIC = STOP_WORDS | {
    "not",
    "no",
    "now",
    "use",
    "uses",
    "used",
    "using",
    "get",
    "gets",
    "per",
}
_stem = Stemmer.Stemmer("english").stemWord


@dataclass(frozen=True)
class Statement:
    text: str

    @cached_property
    def tokens(self) -> list[str]:
        text = _PREAMBLE.sub("", self.text.strip()).replace("’", "'")
        for short, long in _CONTRACTIONS.items():
            text = text.replace(short, long)
        if clause := _LEADING_CLAUSE.fullmatch(text):
            text = f"{clause[2]} {clause[1]}"
        return [_NUMBERS.get(token.lower(), token) for token in _TOKEN.findall(text)]

    @cached_property
    def gist(self) -> tuple[str, ...]:
        """Equal only if a capital, punctuation, articles or a preamble are all that differs."""
        code = " ".join(re.findall("`([^`]*)`", self.text)).split()
        # "A" within a sentence is a name, and case tells paths and identifiers apart.
        folded = without_idle_case(self.tokens)
        return tuple(
            token if token in code or not token.isalpha() else folded[place]
            for place, token in enumerate(self.tokens)
            if token.casefold() not in _IDLE and token != "a" and (place or token != "A")
        )

    @cached_property
    def words(self) -> list[str]:
        """The stems of those that it could be about, in order."""
        lowered = (token.casefold().removesuffix("'s") for token in self.tokens)
        parts = (
            p for t in lowered for p in (t.split("-") if t.replace("-", "").isalpha() else [t])
        )
        topical = (
            _NUMBERS.get(p, p) for p in parts if p not in _NOT_A_TOPIC and re.search(r"\w", p)
        )
        return list(map(stem, topical))

    @cached_property
    def numbers(self) -> set[str]:
        return {word for word in self.words if word[0].isdigit()}

    @cached_property
    def names(self) -> set[str]:
        """Products, paths and identifiers."""
        named = (
            token
            for before, token in zip([".", *self.tokens], self.tokens, strict=False)
            if (token[1:] if before == "." else token)
            != (token[1:] if before == "." else token).lower()
            or re.search(r"[a-z][_./:]\w", token)
            or f"`{token}" in self.text
        )
        return {stem(token.casefold().removesuffix("'s")) for token in named} & set(self.words)

    @cached_property
    def replaces(self) -> set[str]:
        return replaced_names(self.text)

    def has(self, cue: re.Pattern[str]) -> bool:
        return bool(cue.search(self.text))


def stem(word: str) -> str:
    stemmed: str = _stem(word) if word.isalpha() else word
    return stemmed
