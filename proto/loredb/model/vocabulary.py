"""How an entry of a project's vocabulary is stored.

It is a memory with a tag, and a text such as "k8s = Kubernetes = kube": the term, and then its
synonyms. Any writer can store such a memory, so a reader takes only what is within the limits.
"""

from collections.abc import Iterable

from loredb.model.limits import MAX_PHRASE_CHARS, MAX_SYNONYMS
from loredb.v1.record_pb2 import Memory

TAG = "loredb:vocabulary"
SET_KEY_PREFIX = "vocabulary/set/"
LEARNED_KEY_PREFIX = "vocabulary/learned/"
SEPARATOR = "="


def is_entry(memory: Memory) -> bool:
    """Say whether a memory belongs to the vocabulary."""
    return TAG in memory.tags


def is_learned(memory: Memory) -> bool:
    """Say whether a memory is an entry that distilling made, and not a person."""
    return memory.key.startswith(LEARNED_KEY_PREFIX) and is_entry(memory)


def text_of(phrases: Iterable[str]) -> str:
    """Write a term and its synonyms as an entry's text."""
    return f" {SEPARATOR} ".join(phrases)


def phrases_of(entry: Memory) -> list[str]:
    """Read an entry's term and then its synonyms."""
    most = MAX_SYNONYMS + 1
    phrases = (part.strip() for part in entry.data.split(SEPARATOR, most)[:most])
    return [phrase for phrase in phrases if 0 < len(phrase) <= MAX_PHRASE_CHARS]
