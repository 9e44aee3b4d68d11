"""Older notes on other parts of the code, to stand for a project's long past."""

import random
import re
from copy import deepcopy
from datetime import datetime, timedelta
from pathlib import Path

from bench.sessions.corpus import SET_ASIDE, read_lines
from bench.sessions.replay.product import Product
from loredb_client.calls import NewMemory
from loredb_client.results import Json

AUTHOR = "predecessor"
MAX_WORDS = 35
AGE_DAYS = (14, 365)
BATCH = 200
_TRAILER = re.compile(r"(?m)^[A-Za-z]+(?:-[A-Za-z]+)+: .*$")


def make(project: Path, count: int, models: list[Json], before: datetime) -> list[NewMemory]:
    """Make notes of other projects' commits, each like a note of `models` that is not general."""
    models = [each for each in models if not each["metadata"].get("note", {}).get("general")]
    if not models:
        raise SystemExit("the reused run has no note that older ones could be modelled on")
    generator = random.Random(project.name)
    notes: list[NewMemory] = []
    for text in _texts(project, count, generator):
        model = generator.choice(models)
        when = before - timedelta(days=generator.uniform(*AGE_DAYS))
        notes.append(_note_like(model, text, project.name, when))
    return notes


def insert(product: Product, notes: list[NewMemory]) -> set[int]:
    """Store the notes under an author of their own, and give their ids."""
    ids: set[int] = set()
    with product.client(AUTHOR) as client:
        for start in range(0, len(notes), BATCH):
            ids.update(memory.id for memory in client.remember_many(notes[start : start + BATCH]))
    product.wait_until_embedded()
    return ids


def _note_like(model: Json, text: str, namespace: str, when: datetime) -> NewMemory:
    """Make a shared note with a model's metadata, whose times are moved to `when`."""
    when_ms = int(when.timestamp() * 1000)
    metadata = deepcopy(model["metadata"])
    for support in metadata.get("note", {}).get("support", ()):
        if isinstance(support.get("time"), str):
            support["time"] = when.isoformat()
        elif "time" in support:
            support["time"] = when_ms
    note: NewMemory = {
        "data": text,
        "namespace": namespace,
        "visibility": "shared",
        "occurred_at": when_ms,
        "metadata": metadata,
    }
    if model["importance"]:  # the client reads an unset one as 0, and the server does not
        note["importance"] = model["importance"]
    return note


def _texts(project: Path, count: int, generator: random.Random) -> list[str]:
    """Draw distinct texts. Projects that are set aside give theirs only when the rest run out."""
    usual: list[str] = []
    reserve: list[str] = []
    for path in sorted(project.parent.glob("*/commits.jsonl")):
        if path.parent != project:
            pool = reserve if path.parent.name in SET_ASIDE else usual
            pool.extend(_text_of(commit) for commit in read_lines(path))
    generator.shuffle(usual)
    generator.shuffle(reserve)
    texts = list(dict.fromkeys(usual + reserve))
    if len(texts) < count:
        raise SystemExit(f"the other projects' commits make only {len(texts)} older notes")
    return texts[:count]


def _text_of(commit: Json) -> str:
    """Word a commit as a note: its subject, and the first sentence of its body."""
    body = " ".join(_TRAILER.sub("", commit["body"]).split())
    first_sentence = re.split(r"(?<=[.!?]) ", body)[0]
    words = f"{commit['subject'].rstrip('.')}. {first_sentence}".split()
    return " ".join(words[:MAX_WORDS])
