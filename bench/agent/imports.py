"""How quickly `loredb import` goes, and whether the commit that made a decision is then found."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.agent.import_inputs import INPUTS, commit
from bench.harness.deployment import LOREDB, Deployment
from bench.harness.host import user_environment
from bench.harness.tables import Row
from bench.harness.waiting import wait_until_embedded
from loredb_client import Client

ROOT = Path(__file__).parents[2]
# A question about this project, and words of the commit or page that answers it.
WHY = {
    "Why is there one HNSW graph and not several segments?": "graph search each",
    "Why are checkpoints written by a child process?": "holds the GIL",
    "Why are rows numbered by collection?": "one number says how far",
    "Why does a search catch up with the log twice?": "half of a batch",
}


def speed_rows(folder: Path) -> Iterator[Row]:
    """Import each kind of input at its usual size and at ten times that, each into a new server."""
    for kind in INPUTS:
        for count in (kind.usual_count, 10 * kind.usual_count):
            with TemporaryDirectory(dir=folder) as name:
                scratch = Path(name)
                (scratch / "input").mkdir()
                path = kind.make(scratch / "input", count)
                yield f"{count:,} {kind.units}", *_timed(scratch, path)


def found_rows(sde_bench: Path, server: Deployment, folder: Path) -> Iterator[Row]:
    """Import this project with the tasks' decisions planted in it, and ask for those."""
    repo = folder / "clone"
    subprocess.run(["git", "clone", "-q", ROOT, repo], check=True)
    tasks = [json.loads(path.read_text()) for path in sorted(sde_bench.glob("*/tasks/*/task.json"))]
    tasks = [task for task in tasks if task["source"] == "history"]
    messages = (f"{task['decision_subject']}\n\n{task['decision_rationale']}" for task in tasks)
    commit(repo, zip(messages, (task["module"] for task in tasks), strict=True))
    settings = {"port": server.port, "token": "root", "namespace": "history"}
    subprocess.run([*LOREDB, "import", repo], env=user_environment(folder, settings), check=True)
    reports = {task["bug_report"]: task["decision_subject"] for task in tasks}
    questions = {
        "Bug reports, for their commits": reports,
        '"Why" questions about this project': WHY,
    }
    with Client(port=server.port, token="root", namespace="history") as client:
        wait_until_embedded(client)
        for name, asked in questions.items():
            found = sum(_finds(client, question, words) for question, words in asked.items())
            yield name, client.count(), f"{found} of {len(asked)}"


def _finds(client: Client, question: str, words: str) -> bool:
    best = client.recall(question, top_k=3).records
    return any(words in " ".join(memory.data.split()) for memory in best)


def _timed(folder: Path, path: Path) -> tuple[str, str, str]:
    """Give the memories stored, the seconds taken, and the peak of the command and its children."""
    with Deployment(folder / "server").running() as server:
        environment = user_environment(folder, {"port": server.port, "namespace": "n"})
        started = time.perf_counter()
        command = psutil.Popen([*LOREDB, "import", str(path)], env=environment)
        peak_bytes = 0
        while command.poll() is None:
            with suppress(psutil.Error):
                processes = (command, *command.children())
                peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in processes))
            time.sleep(0.05)
        seconds = time.perf_counter() - started
        if command.returncode:
            raise RuntimeError(f"importing {path.name} failed")
        stored = Client(port=server.port).count()
    return f"{stored:,}", f"{seconds:.1f}", f"{peak_bytes / 2**20:.0f}"
