"""Labelled sets, read in their upstream formats. docs/recall.md credits the public ones."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from loredb.runtime.files import decode_text

Json = dict[str, Any]


@dataclass(frozen=True)
class Question:
    text: str
    relevant: frozenset[str]  # empty if nothing should come back
    kind: str = "question"
    asked_at: int | None = None


@dataclass
class Store:
    """Memories that go into one namespace, by their labels, and the questions about them."""

    memories: dict[str, Json] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)


def read(path: Path) -> list[Store]:
    """Recognises LoCoMo, LongMemEval, GitBugs and labelled JSON Lines."""
    if path.is_dir():
        files = [*path.glob("*bugs.csv"), *path.glob("*.json"), *path.glob("*.jsonl")]
        if not files:
            raise ValueError("holds no .json, .jsonl or *bugs.csv file")
        return [store for file in sorted(files) for store in read(file)]
    if path.suffix.lower() == ".csv":
        return [_gitbugs(path)]
    text = decode_text(path.read_bytes())
    if not text.lstrip().startswith("["):
        return [_labelled(text)]
    entries = json.loads(text)
    if not any("qa" in each or "haystack_sessions" in each for each in entries):
        return [_labelled("\n".join(map(json.dumps, entries)))]
    return [_locomo(each) if "qa" in each else _longmemeval(each) for each in entries]


def _turn(text: str, session: str, time: int) -> Json:
    return {"type": "episodic", "data": text, "session_id": session, "occurred_at": time}


def _time(text: str, pattern: str) -> int:
    return round(datetime.strptime(text, pattern).replace(tzinfo=UTC).timestamp() * 1000)


def _locomo(sample: Json) -> Store:
    store, conversation = Store(), sample["conversation"]
    for session in (key for key in conversation if re.fullmatch(r"session_\d+", key)):
        time = _time(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in conversation[session]:
            image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            text = f"{turn['speaker']}: {turn['text']}{image}"
            store.memories[turn["dia_id"]] = _turn(text, session, time)
    for qa in sample["qa"]:
        evidence = frozenset(qa.get("evidence", ())) & store.memories.keys()
        if evidence and qa["category"] != 5:  # those have no answer
            store.questions.append(Question(qa["question"], frozenset(evidence)))
    return store


def _longmemeval(sample: Json) -> Store:
    store, relevant, pattern = Store(), set(), "%Y/%m/%d (%a) %H:%M"
    columns = (sample[f"haystack_{name}"] for name in ("session_ids", "dates", "sessions"))
    for session, date, turns in zip(*columns, strict=True):
        for number, turn in enumerate(turns):
            label, text = f"{session}:{number}", f"{turn['role']}: {turn['content']}"
            store.memories[label] = _turn(text, session, _time(date, pattern))
            relevant |= {label} if turn.get("has_answer") else set()
    if relevant and not sample["question_id"].endswith("_abs"):
        asked_at = _time(sample["question_date"], pattern)
        store.questions.append(Question(sample["question"], frozenset(relevant), asked_at=asked_at))
    return store


def _rows(path: Path) -> Iterator[dict[str, str]]:
    csv.field_size_limit(1 << 30)
    return csv.DictReader(decode_text(path.read_bytes()).splitlines(keepends=True))


def _gitbugs(path: Path) -> Store:
    """Of each cluster of duplicates the lowest id is stored, and the others' titles ask for it."""
    bugs = {row["Issue id"]: row for row in _rows(path)}
    clusters = {bug: {bug} for bug in bugs}
    for row in _rows(path.with_name(f"{path.stem}-combined.csv")):
        linked = {row["Issue id"], *re.findall(r"\d+", row["Duplicate id"])} & bugs.keys()
        cluster = set().union(*(clusters[bug] for bug in linked))
        clusters |= dict.fromkeys(cluster, cluster)
    store = Store()
    for bug, row in bugs.items():
        if (original := min(clusters[bug], key=int)) == bug:
            store.memories[bug] = {"data": f"{row['Summary']}\n{row['Description']}".strip()}
        else:
            store.questions.append(Question(row["Summary"], frozenset([original])))
    return store


def _labelled(text: str) -> Store:
    store = Store()
    for number, line in enumerate(text.split("\n"), 1):
        try:
            entry = json.loads(line) if line.strip() else None
            if entry and "query" in entry:
                if not isinstance(entry["relevant"], list):
                    raise TypeError("relevant must be a list of ids")
                relevant = frozenset(map(str, entry["relevant"]))
                kind = entry.get("kind", "question" if relevant else "off_topic")
                store.questions.append(
                    Question(entry["query"], relevant, kind, entry.get("asked_at"))
                )
            elif entry:
                if (label := str(entry.pop("id"))) in store.memories:
                    raise TypeError(f"id {label} is used twice")
                store.memories[label] = entry | {"data": entry["data"]}
        except KeyError as missing:
            raise ValueError(f"line {number} has no {missing}") from None
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"line {number}: {error}") from None
    if unknown := {i for each in store.questions for i in each.relevant} - store.memories.keys():
        raise ValueError(f"no memory has the id {min(unknown)}")
    return store
