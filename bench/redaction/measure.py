"""Counting the sentences that redaction changes, and the planted secrets that it leaves."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random

from bench.redaction.made_up import make_up
from bench.redaction.sentences import sentences_of
from loredb_agent.redaction import redact

# A secret counts as left if this much of it is, or all of a shorter one.
_TELLING_CHARS = 8


def changes(messages: Iterable[str]) -> dict[str, bool]:
    """Tell of each distinct sentence whether redaction changes it in any message that has it.

    Whole messages are redacted, as a cue in one sentence may take the sentences after it.
    """
    is_changed: dict[str, bool] = {}
    for message in messages:
        redacted = redact(message)
        for sentence in sentences_of(message):
            is_changed[sentence] = is_changed.get(sentence, False) or sentence not in redacted
    return is_changed


def misses(
    forms: Sequence[str], sentences: Sequence[str], times: int, random: Random
) -> Iterator[str]:
    """Plant each form between two words of random sentences, and give what stays readable."""
    for form in forms:
        for sentence in random.choices(sentences, k=times):
            planted = make_up(form, random)
            words = sentence.split(" ")
            words.insert(random.randint(0, len(words)), planted.text)
            redacted = redact(" ".join(words))
            context = f"{sentence} {planted.before} {planted.after}"
            if any(part in redacted and part not in context for part in _parts(planted.secret)):
                yield redacted


def _parts(secret: str) -> list[str]:
    starts = range(max(len(secret) - _TELLING_CHARS, 0) + 1)
    return [secret[start : start + _TELLING_CHARS] for start in starts]
