"""Labelled sets, read in their upstream formats. docs/recall.md credits the public ones."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from loredb.runtime.files import decode_text
from loredb_client.results import Json

_LOCOMO_TIME = "%I:%M %p on %d %B, %Y"
_LOCOMO_UNANSWERABLE = 5  # a category of questions
_LONGMEMEVAL_TIME = "%Y/%m/%d (%a) %H:%M"


@dataclass(frozen=True)
class Question:
    """A prompt, with the labels of the memories that answer it."""

    text: str
    relevant: frozenset[str]  # empty if nothing should come back
    kind: str = "question"
    asked_at: int | None = None


@dataclass
class Store:
    """Memories that go into one namespace, by their labels, and the questions about them."""

    memories: dict[str, Json] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)

    def records(self) -> list[Json]:
        """List the memories as `insert` takes them. One that has no type is semantic."""
        return [{"type": "semantic"} | memory for memory in self.memories.values()]


def read(path: Path) -> list[Store]:
    """Read a file or a folder of LoCoMo, LongMemEval, GitBugs or labelled JSON Lines."""
    if path.is_dir():
        files = [*path.glob("*bugs.csv"), *path.glob("*.json"), *path.glob("*.jsonl")]
        if not files:
            raise ValueError("holds no .json, .jsonl or *bugs.csv file")
        return [store for file in sorted(files) for store in read(file)]
    if path.suffix.lower() == ".csv":
        return [_gitbugs(path)]
    text = decode_text(path.read_bytes())
    if not text.lstrip().startswith("["):
        return [_json_lines(text)]
    entries = json.loads(text)
    if any("qa" in entry or "haystack_sessions" in entry for entry in entries):
        return [_locomo(entry) if "qa" in entry else _longmemeval(entry) for entry in entries]
    return [_json_lines("\n".join(map(json.dumps, entries)))]


def _locomo(sample: Json) -> Store:
    store = Store()
    conversation = sample["conversation"]
    sessions = [key for key in conversation if re.fullmatch(r"session_\d+", key)]
    for session in sessions:
        time_ms = _time_ms(conversation[f"{session}_date_time"], _LOCOMO_TIME)
        for turn in conversation[session]:
            text = f"{turn['speaker']}: {turn['text']}"
            if caption := turn.get("blip_caption"):
                text += f" [image: {caption}]"
            store.memories[turn["dia_id"]] = _turn(text, session, time_ms)
    for question in sample["qa"]:
        evidence = frozenset(question.get("evidence", ())).intersection(store.memories)
        if evidence and question["category"] != _LOCOMO_UNANSWERABLE:
            store.questions.append(Question(question["question"], evidence))
    return store


def _longmemeval(sample: Json) -> Store:
    store = Store()
    relevant = set()
    for session, date, turns in zip(
        sample["haystack_session_ids"],
        sample["haystack_dates"],
        sample["haystack_sessions"],
        strict=True,
    ):
        for number, turn in enumerate(turns):
            label = f"{session}:{number}"
            text = f"{turn['role']}: {turn['content']}"
            store.memories[label] = _turn(text, session, _time_ms(date, _LONGMEMEVAL_TIME))
            if turn.get("has_answer"):
                relevant.add(label)
    if relevant and not sample["question_id"].endswith("_abs"):  # which marks an abstention
        asked_at = _time_ms(sample["question_date"], _LONGMEMEVAL_TIME)
        store.questions.append(Question(sample["question"], frozenset(relevant), asked_at=asked_at))
    return store


def _turn(text: str, session: str, time_ms: int) -> Json:
    return {"type": "episodic", "data": text, "session_id": session, "occurred_at": time_ms}


def _time_ms(text: str, pattern: str) -> int:
    return round(datetime.strptime(text, pattern).replace(tzinfo=UTC).timestamp() * 1000)


def _gitbugs(path: Path) -> Store:
    """Store the lowest id of each cluster of duplicates. The others' titles ask for it."""
    bugs = {row["Issue id"]: row for row in _csv_rows(path)}
    clusters = {bug: {bug} for bug in bugs}
    for row in _csv_rows(path.with_name(f"{path.stem}-combined.csv")):
        linked = {row["Issue id"], *re.findall(r"\d+", row["Duplicate id"])} & bugs.keys()
        cluster = set().union(*(clusters[bug] for bug in linked))
        clusters |= dict.fromkeys(cluster, cluster)
    store = Store()
    for bug, row in bugs.items():
        original = min(clusters[bug], key=int)
        if bug == original:
            store.memories[bug] = {"data": f"{row['Summary']}\n{row['Description']}".strip()}
        else:
            store.questions.append(Question(row["Summary"], frozenset([original])))
    return store


def _csv_rows(path: Path) -> Iterator[dict[str, str]]:
    csv.field_size_limit(1 << 30)
    return csv.DictReader(decode_text(path.read_bytes()).splitlines(keepends=True))


def _json_lines(text: str) -> Store:
    """Read the project's own format, in which a line is a memory, or a question with a `query`."""
    store = Store()
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip() and (entry := json.loads(line)):
                _add_entry(store, entry)
        except KeyError as missing:
            raise ValueError(f"line {number} has no {missing}") from None
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"line {number}: {error}") from None
    cited = {label for question in store.questions for label in question.relevant}
    if unknown := cited - store.memories.keys():
        raise ValueError(f"no memory has the id {min(unknown)}")
    return store


def _add_entry(store: Store, entry: Json) -> None:
    if "query" in entry:
        if not isinstance(entry["relevant"], list):
            raise ValueError("relevant must be a list of ids")
        relevant = frozenset(map(str, entry["relevant"]))
        kind = entry.get("kind", "question" if relevant else "off_topic")
        store.questions.append(Question(entry["query"], relevant, kind, entry.get("asked_at")))
        return
    label = str(entry.pop("id"))
    if label in store.memories:
        raise ValueError(f"id {label} is used twice")
    if "data" not in entry:
        raise KeyError("data")
    store.memories[label] = entry
