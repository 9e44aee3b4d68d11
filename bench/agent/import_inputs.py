"""Generated inputs for `loredb import`, of a usual size and of ten times that."""

import csv
import json
import subprocess
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import openpyxl

from bench.datasets.coding import CODING
from bench.datasets.labelled import read
from bench.harness.host import HostSession
from loredb_client.results import Json

OUTPUT_BYTES = 20_000  # of each tool call. Tools' output is most of a real transcript
FIRST_TIME_S = 1_700_000_000
MESSAGES_A_CHAT = 10
SECTIONS_A_DOCUMENT = 10


class Input(NamedTuple):
    """A kind of input. `make` writes so many of its units into an empty folder."""

    units: str
    usual_count: int
    make: Callable[[Path, int], Path]


def commit(repo: Path, changes: Iterable[tuple[str, str]]) -> None:
    """Add a commit for each message, which changes the file that comes with it."""

    def git(*arguments: str, stream: str = "") -> str:
        command = ["git", "-C", str(repo), *arguments]
        return subprocess.run(command, input=stream, capture_output=True, text=True).stdout.strip()

    branch = git("symbolic-ref", "HEAD")
    parent = git("rev-parse", "--verify", "HEAD")
    lines = []
    for number, (message, path) in enumerate(changes):
        lines.append(f"commit {branch}")
        lines.append(f"committer bench <bench@example.com> {FIRST_TIME_S + number} +0000")
        lines += [f"data {len(message.encode())}", message]
        if parent and number == 0:
            lines.append(f"from {parent}")
        lines += [f"M 100644 inline {path}", f"data {len(str(number))}", str(number)]
    git("fast-import", stream="\n".join(lines) + "\n")


@cache
def _sentences() -> list[str]:
    (coding,) = read(CODING)
    return [memory["data"] for memory in coding.memories.values()]


def _texts(count: int) -> Iterator[str]:
    """Give texts that all differ."""
    sentences = islice(cycle(_sentences()), count)
    return (f"{sentence} This is case {number}." for number, sentence in enumerate(sentences))


def _commits(folder: Path, count: int) -> Path:
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    numbered = enumerate(_texts(count))
    commit(folder, ((f"Change {n}\n\n{text}", f"f{n % 300}.py") for n, text in numbered))
    return folder


def _documents(folder: Path, count: int) -> Path:
    texts = _texts(count * SECTIONS_A_DOCUMENT)
    for number in range(count):
        parts = enumerate(islice(texts, SECTIONS_A_DOCUMENT))
        sections = "".join(f"## Part {part}\n\n{text}\n\n" for part, text in parts)
        (folder / f"{number}.md").write_text(f"# Page {number}\n\n{sections}")
    return folder


def _csv(folder: Path, count: int) -> Path:
    with (folder / "rows.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("text", "tags", "date"))
        writer.writerows((text, "a,b", "2026-03-04") for text in _texts(count))
    return folder / "rows.csv"


def _workbook(folder: Path, count: int) -> Path:
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.append(("text", "tags"))
    for text in _texts(count):
        sheet.append((text, "a,b"))
    workbook.save(folder / "rows.xlsx")
    return folder / "rows.xlsx"


def _mem0(folder: Path, count: int) -> Path:
    numbered = enumerate(_texts(count))
    results = [{"id": f"m{number}", "memory": text, "user_id": "u"} for number, text in numbered]
    (folder / "mem0.json").write_text(json.dumps({"results": results}))
    return folder / "mem0.json"


def _chatgpt(folder: Path, count: int) -> Path:
    texts = _texts(count * MESSAGES_A_CHAT)
    chats = [_chat(number, islice(texts, MESSAGES_A_CHAT)) for number in range(count)]
    with zipfile.ZipFile(folder / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", json.dumps(chats))
    return folder / "export.zip"


def _chat(number: int, texts: Iterable[str]) -> Json:
    mapping: Json = {}
    last = None
    for text, role in zip(texts, cycle(("user", "assistant"))):
        name = f"{number}-{len(mapping)}"
        content = {"content_type": "text", "parts": [text]}
        message = {"id": name, "author": {"role": role}, "content": content}
        mapping[name] = {"id": name, "parent": last, "message": message}
        last = name
    began = FIRST_TIME_S + number
    return {"id": str(number), "create_time": began, "current_node": last, "mapping": mapping}


def _transcripts(folder: Path, megabytes: int) -> Path:
    (coding,) = read(CODING)
    turns: list[Json] = []
    for question, text in zip(coding.questions, cycle(_sentences())):
        turns.append({"role": "user", "text": question.text})
        turns.append({"role": "tool", "name": "Bash", "command": "make test"})
        turns.append({"role": "assistant", "text": text})
    endless = (turn | {"output": "x" * OUTPUT_BYTES} for turn in cycle(turns))
    for _ in range(megabytes):
        host = HostSession(folder)
        while not host.transcript.exists() or host.transcript.stat().st_size < 1e6:
            host.say(*islice(endless, 10))
    return folder


INPUTS = (
    Input("commits", 1000, _commits),
    Input("documents", 200, _documents),
    Input("CSV rows", 10_000, _csv),
    Input("Excel rows", 5000, _workbook),
    Input("mem0 memories", 5000, _mem0),
    Input("ChatGPT chats, zipped", 500, _chatgpt),
    Input("MB of transcripts", 10, _transcripts),
)
