"""Checking what a model says against the session that it read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from loredb_query.language.digest import Episode
from loredb_query.language.own_words import pasted_spans
from loredb_query.language.words import NUMBER_WORDS

MIN_QUOTED_CHARS = 10  # a shorter quotation must be most of its turn, as a bare "OK" is
MAX_SUFFIX_CHARS = 4

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_LABEL = re.compile(r"^\s*(?:USER|AGENT|PLAN|FAILED|PASSED)\b[:,]?")
_ELLIPSIS = re.compile(r"…|\.{3}")
_CODE = re.compile(r"`([^`]*)`")
_PLACEHOLDER = re.compile(r"<[\w -]{1,30}>|\b(?:e\.g|i\.e|[Xx]\.[Yy]\.[Zz])\b")
_TOKEN = re.compile(r"[A-Za-z0-9_]+(?:\.[A-Za-z0-9_]+)*")


@dataclass(frozen=True, slots=True)
class Quotation:
    """Where a quoted passage stands in an episode's text."""

    episode: Episode
    start: int
    end: int

    @property
    def is_pasted(self) -> bool:
        """Whether it is pasted text, with at most a few of the person's own characters."""
        if not self.episode.is_the_persons:
            return False
        offset = self.episode.start
        pasted = sum(
            max(min(offset + end, self.end) - max(offset + start, self.start), 0)
            for start, end in pasted_spans(self.episode.words)
        )
        return pasted > 0 and self.end - self.start - pasted < MIN_QUOTED_CHARS

    @property
    def is_own(self) -> bool:
        """Whether the person said it. To refuse something speaks for itself."""
        is_spoken = self.end > self.episode.start or self.episode.kind == "refusal"
        return self.episode.is_the_persons and is_spoken and not self.is_pasted


def locate(quote: str, episodes: Sequence[Episode]) -> Quotation | None:
    """Find a quotation word for word, whatever its case and punctuation; the person's own first."""
    pieces = [_WORD.findall(piece) for piece in _ELLIPSIS.split(_LABEL.sub("", quote))]
    patterns = [_pattern(words) for words in pieces if words]
    if not patterns:
        return None
    quoted_chars = sum(len(word.encode()) for words in pieces for word in words)
    found = []
    for episode in episodes:
        is_telling = quoted_chars >= MIN_QUOTED_CHARS or len(episode.words) <= 4 * quoted_chars + 10
        if not is_telling:
            continue
        # An answer's words may stand in its question too.
        for start in (episode.start, 0):
            if span := _span(patterns, episode.text, start):
                found.append(Quotation(episode, *span))
    return min(found, key=lambda each: (not each.is_own, each.is_pasted), default=None)


def invented_in(text: str, known: str) -> list[str]:
    """List the names and numbers of a note that the known text lacks."""
    known = known.casefold()
    numbers = set(re.findall(r"\d+", known.replace(",", ""))) | set(re.findall(r"\d+", known))
    numbers |= {str(value) for value, word in enumerate(NUMBER_WORDS) if word in known}
    text = _PLACEHOLDER.sub(" ", text)
    code = set(_TOKEN.findall(" ".join(_CODE.findall(text))))
    invented = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0].isdigit():
            is_known = numbers.issuperset(re.findall(r"\d+", token))
        else:
            before = text[: match.start()].rstrip(" \"'(")
            opens_sentence = not before or before[-1] in ".!?:;。"
            is_name = token in code or _looks_like_a_name(token, opens_sentence)
            is_known = not is_name or all(part in known for part in _parts(token))
        if not is_known:
            invented.append(token)
    return list(dict.fromkeys(invented))


def _parts(name: str) -> list[str]:
    """Split `module.function`, whose halves may be said apart; but not a file's or host's name."""
    name = name.removesuffix("s").casefold()
    return name.split(".") if len(name.rpartition(".")[2]) > MAX_SUFFIX_CHARS else [name]


def _looks_like_a_name(token: str, opens_sentence: bool) -> bool:
    if not token.isalpha():
        return True
    telling = token[1:] if opens_sentence else token
    return len(token) > 3 and telling != telling.lower() and not token.isupper()


def _pattern(words: list[str]) -> re.Pattern[str]:
    """Match these words in order, whatever stands between them that is no letter or digit."""
    joined = r"[\W_]*".join(map(re.escape, words))
    # A long quotation may stop in the middle of a word, as the digest may.
    ending = "" if len("".join(words)) >= MIN_QUOTED_CHARS else "(?![A-Za-z0-9])"
    return re.compile(rf"(?<![A-Za-z0-9]){joined}{ending}", re.IGNORECASE)


def _span(patterns: list[re.Pattern[str]], text: str, position: int) -> tuple[int, int] | None:
    """Match the patterns one after another from a position, and give what they span together."""
    starts = []
    for pattern in patterns:
        match = pattern.search(text, position)
        if match is None:
            return None
        starts.append(match.start())
        position = match.end()
    return starts[0], position
