"""How long the hook takes as a whole process."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from bench.agent.imports import ROOT
from bench.datasets.coding import large_store
from bench.harness.deployment import Deployment
from bench.harness.host import HostSession
from bench.harness.tables import Row
from bench.harness.waiting import wait_until_embedded
from loredb.model.citations import citation
from loredb_agent.git.checkout import Checkout
from loredb_agent.git.project import find_project
from loredb_client import Client

MEMORIES, RUNS, TRANSCRIPT_BYTES = 10_000, 60, 50_000_000


def timing_rows(server: Deployment, home: Path) -> Iterator[Row]:
    store = large_store(MEMORIES)
    with Client(port=server.port, token="root", namespace="timed") as client:
        records = [{"type": "semantic"} | each for each in store.memories.values()]
        for start in range(0, len(records), 1000):
            client.call("insert", records=records[start : start + 1000])
        wait_until_embedded(client)
    # From a file, as `loredb login` leaves it: that is slower than from variables.
    (config := home / "config.toml").write_text(f'[client]\nport = {server.port}\ntoken = "root"\n')

    def session() -> HostSession:
        return HostSession(home, config=config, namespace="timed")

    yield "Python doing nothing", _median_ms(lambda _: subprocess.run([sys.executable, "-c", ""]))
    prompts = [question.text for question in store.questions if question.relevant]
    yield (
        f"A prompt, with {MEMORIES:,} memories",
        _median_ms(lambda n: session().fire("UserPromptSubmit", prompt=prompts[n])),
    )
    # Its adapter is the last to be tried, and a first prompt is also held on disk.
    yield (
        "The same from VS Code",
        _median_ms(lambda n: session().fire("UserPromptSubmit", prompt=prompts[n], timestamp="")),
    )
    yield "A prompt whose note cites changed files", _with_code_check(server, home, config)
    yield "Session start", _median_ms(lambda _: session().fire("SessionStart"))

    def stop(host: HostSession, number: int) -> None:
        host.say({"role": "user", "text": f"{prompts[number]} Please look into it."})
        host.fire("Stop")

    short, long = session(), session()
    yield "Stop", _median_ms(lambda n: stop(short, n))
    while not long.transcript.exists() or long.transcript.stat().st_size < TRANSCRIPT_BYTES:
        long.say(
            {"role": "user", "text": prompts[0]},
            {"role": "tool", "name": "Bash", "command": "make", "output": "ok\n" * 10_000},
        )
    yield "The first Stop on a 50 MB transcript", _median_ms(lambda _: long.fire("Stop"), runs=1)
    time.sleep(10)  # for its background process
    yield "A later Stop on it", _median_ms(lambda n: stop(long, n))


def _with_code_check(server: Deployment, home: Path, config: Path) -> str:
    checkout = Checkout(find_project(ROOT))
    with Client(port=server.port, token="root", namespace="timed") as client:
        paths = ("README.md", "Makefile", "pyproject.toml")
        metadata, _ = citation(dict.fromkeys(paths, "0" * 40), *checkout.head)
        client.remember("The zeppelin mooring is set in three files", metadata=metadata)
        wait_until_embedded(client)

    def prompt(_: int) -> None:
        host = HostSession(home, ROOT, config=config, namespace="timed")
        if "has changed" not in host.context(
            "UserPromptSubmit", prompt="Adjust the zeppelin mooring"
        ):
            raise SystemExit("the code was not checked")

    return _median_ms(prompt)


def _median_ms(run: Callable[[int], object], runs: int = RUNS) -> str:
    times = []
    for number in range(runs):
        started = time.perf_counter()
        run(number)
        times.append(time.perf_counter() - started)
    return f"{1000 * median(times):.0f}"
