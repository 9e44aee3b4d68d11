"""Model-labelled pairs of statements: an older one, a newer one, and what the newer does to it."""

import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from bench.deployment import wait_until_embedded
from bench.pages import Row
from loredb_client import Client

STRANGERS = "statements of different pairs"
TUNING, HELD_OUT = (Path(__file__).with_name(f"pairs-{n}.jsonl") for n in ("tuning", "held-out"))


class Pair(NamedTuple):
    label: str  # replacement, addition, duplicate or look-alike
    older: str
    newer: str


def read_pairs(path: Path) -> list[Pair]:
    return [Pair(**json.loads(line)) for line in path.read_text().splitlines()]


def judged_rows(client: Client, pairs: list[Pair]) -> list[Row]:
    """All in one namespace, so that each statement also meets the other pairs' statements."""
    ids = [
        [each.id for each in client.remember_many({"data": text} for text in texts)]
        for texts in ([pair.older for pair in pairs], [pair.newer for pair in pairs])
    ]
    wait_until_embedded(client)
    labels = {frozenset(both): pair.label for pair, *both in zip(pairs, *ids, strict=True)}
    done = Counter(
        (labels.get(frozenset((action["id"], action["other_id"])), STRANGERS), action["kind"])
        for action in client.call("curate")["actions"]
    )
    sizes = Counter(labels.values())
    rows: list[Row] = []
    for label in ("replacement", "duplicate", "addition", "look-alike", STRANGERS):
        counts = [done[label, kind] for kind in ("retired", "merged", "conflict")]
        rows.append(
            (label, sizes[label] or "", *counts, sizes[label] - sum(counts) if sizes[label] else "")
        )
    return rows
