"""What must be true of a shard's history. Pure: the history in, the violations out."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

GATEWAY = "gateway"


class Ack(NamedTuple):
    """An acknowledged write."""

    text: str  # no other write has it
    id: int
    seq: int
    by: str  # a storage node's name, or GATEWAY
    began: float
    ended: float


@dataclass
class History:
    """What a shard's clients were told, and what the shard held at the end."""

    acks: list[Ack] = field(default_factory=list)
    watched: list[tuple[int, str]] = field(default_factory=list)  # ids and texts, as they came
    stored: list[tuple[int, str]] = field(default_factory=list)  # at the end, by id
    disks: dict[str, str] = field(default_factory=dict)  # a digest of each node's


def violations(history: History) -> Iterator[str]:
    """Describe each guarantee that a history breaks. Its name stands before the first colon."""
    stored = set(history.stored)
    if lost := [ack for ack in history.acks if (ack.id, ack.text) not in stored]:
        yield f"lost: {len(lost)} acknowledged writes, such as {lost[0]}"
    copies = Counter(text for _, text in history.stored)
    if doubled := [text for text, count in copies.items() if count > 1]:
        yield f"doubled: {len(doubled)} writes, such as {doubled[0]}"
    if pair := next(_out_of_order(history.acks), None):
        earlier, later = pair
        yield f"two leaders: {later} did not follow {earlier}"
    if history.watched != history.stored:
        yield f"watch: it gave {len(history.watched)} writes, not the {len(stored)} in order"
    if len(set(history.disks.values())) != 1:
        yield f"replicas differ: {history.disks}"


def _out_of_order(acks: list[Ack]) -> Iterator[tuple[Ack, Ack]]:
    """Find pairs of writes that one leader at a time could not have acknowledged.

    It gives each write a sequence of its own, above those of all that had ended when it began.
    """
    unfinished = deque(sorted(acks, key=lambda ack: ack.ended))
    highest_finished: Ack | None = None
    by_seq: dict[int, Ack] = {}
    for ack in sorted(acks, key=lambda ack: ack.began):
        while unfinished and unfinished[0].ended < ack.began:
            finished = unfinished.popleft()
            if not highest_finished or finished.seq >= highest_finished.seq:
                highest_finished = finished
        if highest_finished and highest_finished.seq >= ack.seq:
            yield highest_finished, ack
        first_with_seq = by_seq.setdefault(ack.seq, ack)
        if first_with_seq is not ack:
            yield first_with_seq, ack
