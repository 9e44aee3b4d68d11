"""What must be true of a shard's history. Pure: the history in, the violations out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class Ack(NamedTuple):
    text: str  # no other write has it
    id: int
    seq: int
    by: str  # a storage node, or the gateway
    began: float
    ended: float


@dataclass
class History:
    acks: list[Ack] = field(default_factory=list)
    watched: list[tuple[int, str]] = field(default_factory=list)  # ids and texts, as they came
    stored: list[tuple[int, str]] = field(default_factory=list)  # at the end, by id
    disks: dict[str, str] = field(default_factory=dict)  # a digest of each node's


def violations(history: History) -> Iterator[str]:
    stored = set(history.stored)
    if lost := [ack for ack in history.acks if (ack.id, ack.text) not in stored]:
        yield f"lost: {len(lost)} acknowledged writes, such as {lost[0]}"
    if doubled := [
        text for text, n in Counter(text for _, text in history.stored).items() if n > 1
    ]:
        yield f"doubled: {len(doubled)} writes, such as {doubled[0]}"
    if rivals := next(_out_of_order(history.acks), None):
        yield f"two leaders: {rivals[1]} did not follow {rivals[0]}"
    if history.watched != history.stored:
        yield f"watch: it gave {len(history.watched)} writes, not the {len(stored)} in order"
    if len(set(history.disks.values())) != 1:
        yield f"replicas differ: {history.disks}"


def _out_of_order(acks: list[Ack]) -> Iterator[tuple[Ack, Ack]]:
    """With one leader at a time, each write gets a higher sequence than all that had ended."""
    by_seq: dict[int, Ack] = {}
    ended, highest = sorted(acks, key=lambda ack: -ack.ended), None
    for ack in sorted(acks, key=lambda ack: ack.began):
        while ended and ended[-1].ended < ack.began:
            highest = max(ended.pop(), highest or ack._replace(seq=-1), key=lambda each: each.seq)
        if highest and highest.seq >= ack.seq:
            yield highest, ack
        if (twin := by_seq.setdefault(ack.seq, ack)) is not ack:
            yield twin, ack
