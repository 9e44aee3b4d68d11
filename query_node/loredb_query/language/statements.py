"""A statement, read for comparing with another."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import Stemmer

from loredb_query.language.replacement import replaced_names
from loredb_query.language.words import NUMBER_WORDS, STOP_WORDS, without_idle_case, word_set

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
_IDLE = word_set("the an is are do does we our please")
# The digits for the English and the Chinese words from one to ten.
_NUMBERS = {
    word: str(value)
    for words in (NUMBER_WORDS[1:11], "一二三四五六七八九十")
    for value, word in enumerate(words, 1)
}
_NOT_A_TOPIC = STOP_WORDS | word_set("not no now use uses used using get gets per")
_stem = Stemmer.Stemmer("english").stemWord


@dataclass(frozen=True)
class Statement:
    """A short text, with each view of it worked out when it is first needed."""

    text: str

    @cached_property
    def tokens(self) -> list[str]:
        """Its words and signs, without a preamble, and with any leading clause moved to the end."""
        text = _PREAMBLE.sub("", self.text.strip()).replace("’", "'")
        for short, long in _CONTRACTIONS.items():
            text = text.replace(short, long)
        if clause := _LEADING_CLAUSE.fullmatch(text):
            text = f"{clause[2]} {clause[1]}"
        return [_NUMBERS.get(token.lower(), token) for token in _TOKEN.findall(text)]

    @cached_property
    def gist(self) -> tuple[str, ...]:
        """Its tokens, but for what a capital, punctuation, articles or a preamble add."""
        code = " ".join(re.findall("`([^`]*)`", self.text)).split()
        folded = without_idle_case(self.tokens)
        gist = []
        for place, token in enumerate(self.tokens):
            is_article = token == "a" or (token == "A" and place == 0)  # further on, "A" is a name
            if is_article or token.casefold() in _IDLE:
                continue
            keeps_case = token in code or not token.isalpha()  # it tells identifiers apart
            gist.append(token if keeps_case else folded[place])
        return tuple(gist)

    @cached_property
    def words(self) -> list[str]:
        """The stems of the words that it could be about, in order."""
        words = []
        for token in self.tokens:
            word = token.casefold().removesuffix("'s")
            is_compound = word.replace("-", "").isalpha()
            parts = word.split("-") if is_compound else [word]
            for part in parts:
                if part not in _NOT_A_TOPIC and re.search(r"\w", part):
                    words.append(stem(_NUMBERS.get(part, part)))
        return words

    @cached_property
    def numbers(self) -> set[str]:
        """Those of its words that are numbers."""
        return {word for word in self.words if word[0].isdigit()}

    @cached_property
    def names(self) -> set[str]:
        """Those of its words that are products, paths and identifiers."""
        names = set()
        for before, token in pairwise([".", *self.tokens]):
            telling = token[1:] if before == "." else token  # any sentence opens with a capital
            has_capital = telling != telling.lower()
            if has_capital or re.search(r"[a-z][_./:]\w", token) or f"`{token}" in self.text:
                names.add(stem(token.casefold().removesuffix("'s")))
        return names & set(self.words)

    @cached_property
    def replaces(self) -> set[str]:
        """The things that it says are replaced."""
        return replaced_names(self.text)

    def has(self, cue: re.Pattern[str]) -> bool:
        """Say whether it has one of the cues of cues.py."""
        return bool(cue.search(self.text))


def stem(word: str) -> str:
    """Give an English word's stem. Anything else stays as it is."""
    stemmed: str = _stem(word) if word.isalpha() else word
    return stemmed
