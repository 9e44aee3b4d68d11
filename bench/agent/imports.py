"""How quickly `loredb import` goes, and whether the commit that made a decision is then found."""

import json
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

from bench.datasets.coding import CODING
from bench.datasets.labelled import read
from bench.harness.deployment import LOREDB, Deployment
from bench.harness.host import HostSession, user_environment
from bench.harness.tables import Row
from bench.harness.waiting import wait_until_embedded
from loredb_client import Client

ROOT = Path(__file__).parents[2]
OUTPUT_BYTES = 20_000  # of each tool call. Tools' output is most of a real transcript
# A question about this project, and words of the commit or page that answers it.
WHY = {
    "Why is there one HNSW graph and not several segments?": "graph search each",
    "Why are checkpoints written by a child process?": "holds the GIL",
    "Why are rows numbered by collection?": "one number says how far",
    "Why does a search catch up with the log twice?": "half of a batch",
}


def speed_rows(folder: Path) -> Iterator[Row]:
    (coding,) = read(CODING)
    texts = [memory["data"] for memory in coding.memories.values()]
    turns = []
    for question, text in zip(coding.questions, cycle(texts)):
        turns.append({"role": "user", "text": question.text})
        turns.append({"role": "tool", "name": "Bash", "command": "make test"})
        turns.append({"role": "assistant", "text": text})
    for count in (1000, 10_000):
        subprocess.run(
            ["git", "init", "-q", "-b", "main", repo := folder / f"repo{count}"], check=True
        )
        _commit(
            repo,
            (
                (f"Change {n}\n\n{text} And so on, for a reason.", f"f{n % 300}.py")
                for n, text in zip(range(count), cycle(texts))
            ),
        )
        yield f"{count:,} commits", *_timed(folder, repo)
    endless = (turn | {"output": "x" * OUTPUT_BYTES} for turn in cycle(turns))
    for megabytes in (10, 100):
        for _ in range(megabytes):
            host = HostSession(sessions := folder / f"sessions{megabytes}")
            while not host.transcript.exists() or host.transcript.stat().st_size < 1e6:
                host.say(*islice(endless, 10))
        yield f"{megabytes} MB of transcripts", *_timed(folder, sessions)


def found_rows(sde_bench: Path, server: Deployment, folder: Path) -> Iterator[Row]:
    subprocess.run(["git", "clone", "-q", ROOT, repo := folder / "clone"], check=True)
    tasks = [json.loads(path.read_text()) for path in sorted(sde_bench.glob("*/tasks/*/task.json"))]
    tasks = [task for task in tasks if task["source"] == "history"]
    _commit(
        repo,
        (
            (f"{task['decision_subject']}\n\n{task['decision_rationale']}", task["module"])
            for task in tasks
        ),
    )
    settings = {"port": server.port, "token": "root", "namespace": "history"}
    subprocess.run([*LOREDB, "import", repo], env=user_environment(folder, settings), check=True)
    with Client(port=server.port, token="root", namespace="history") as client:
        wait_until_embedded(client)
        for name, asked in (
            (
                "Bug reports, for their commits",
                {t["bug_report"]: t["decision_subject"] for t in tasks},
            ),
            ('"Why" questions about this project', WHY),
        ):
            found = sum(
                any(
                    words in " ".join(each.data.split())
                    for each in client.recall(question, top_k=3).records
                )
                for question, words in asked.items()
            )
            yield name, client.count(), f"{found} of {len(asked)}"


def _commit(repo: Path, changes: Iterable[tuple[str, str]]) -> None:
    def git(*arguments: str, stream: str = "") -> str:
        return subprocess.run(
            ["git", "-C", repo, *arguments], input=stream, capture_output=True, text=True
        ).stdout.strip()

    branch, parent, stream = git("symbolic-ref", "HEAD"), git("rev-parse", "--verify", "HEAD"), []
    for number, (message, path) in enumerate(changes):
        stream.append(
            f"commit {branch}\ncommitter bench <bench@example.com> {1_700_000_000 + number} +0000\n"
        )
        stream.append(
            f"data {len(message.encode())}\n{message}\n"
            + f"from {parent}\n" * bool(parent and not number)
        )
        stream.append(f"M 100644 inline {path}\ndata {len(str(number))}\n{number}\n")
    git("fast-import", stream="".join(stream))


def _timed(folder: Path, path: Path) -> tuple[str, str, str]:
    with Deployment(folder / f"for-{path.name}").running() as server:
        environment, started = (
            user_environment(folder, {"port": server.port, "namespace": "n"}),
            time.perf_counter(),
        )
        command, peak = psutil.Popen([*LOREDB, "import", str(path)], env=environment), 0
        while command.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in (command, *command.children())))
            time.sleep(0.05)
        seconds, stored = time.perf_counter() - started, Client(port=server.port).count()
    return f"{stored:,}", f"{seconds:.1f}", f"{peak / 2**20:.0f}"
