"""Model-labelled pairs of statements: an older one, a newer one, and what the newer does to it."""

import json
from pathlib import Path
from typing import NamedTuple

TUNING, HELD_OUT = (Path(__file__).with_name(f"pairs-{n}.jsonl") for n in ("tuning", "held-out"))


class Pair(NamedTuple):
    label: str  # replacement, addition, duplicate or look-alike
    older: str
    newer: str


def read_pairs(path: Path) -> list[Pair]:
    return [Pair(**json.loads(line)) for line in path.read_text().splitlines()]
