"""How long the hook takes as a whole process."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from bench import ROOT
from bench.datasets.coding import large_store
from bench.harness.deployment import Deployment
from bench.harness.host import HostSession
from bench.harness.stopwatch import seconds_taken
from bench.harness.tables import Row
from bench.harness.waiting import wait_until_embedded
from loredb.model.citations import citation
from loredb_agent.git.checkout import Checkout
from loredb_agent.git.project import find_project
from loredb_client import Client

HEADINGS = ("Whole process", "Median, ms")
TOKEN = "root"
NAMESPACE = "timed"
MEMORIES = 10_000
BATCH = 1000
RUNS = 60
LONG_TRANSCRIPT_MB = 50

NewSession = Callable[..., HostSession]


def timing_rows(server: Deployment, home: Path) -> Iterator[Row]:
    """Fill a namespace, and time the hook on each kind of event."""
    # From a file, as `loredb login` leaves it: that is slower than from variables.
    config = home / "config.toml"
    config.write_text(f'[client]\nport = {server.port}\ntoken = "{TOKEN}"\n')
    new_session = partial(HostSession, home, config=config, namespace=NAMESPACE)

    with Client(port=server.port, token=TOKEN, namespace=NAMESPACE) as client:
        prompts = _fill(client)
        python = [sys.executable, "-c", ""]
        yield "Python doing nothing", _median_ms(lambda _: subprocess.run(python))
        yield from _prompt_rows(new_session, prompts)
        yield _code_check_row(new_session, client)
    yield "Session start", _median_ms(lambda _: new_session().fire("SessionStart"))
    yield from _stop_rows(new_session, prompts)


def _fill(client: Client) -> list[str]:
    """Store the memories, and return the prompts that have an answer among them."""
    store = large_store(MEMORIES)
    records = store.records()
    for start in range(0, len(records), BATCH):
        client.call("insert", records=records[start : start + BATCH])
    wait_until_embedded(client)
    return [question.text for question in store.questions if question.relevant]


def _prompt_rows(new_session: NewSession, prompts: list[str]) -> Iterator[Row]:
    def submit(number: int, **fields: str) -> None:
        new_session().fire("UserPromptSubmit", prompt=prompts[number], **fields)

    yield f"A prompt, with {MEMORIES:,} memories", _median_ms(submit)
    # A timestamp marks its events. Its adapter is the last to be tried, and a first prompt is
    # also held on disk.
    yield "The same from VS Code", _median_ms(partial(submit, timestamp=""))


def _code_check_row(new_session: NewSession, client: Client) -> Row:
    """Time a prompt in this repository, for a note that cites other contents of three files."""
    checkout = Checkout(find_project(ROOT))
    stale_blobs = dict.fromkeys(("README.md", "Makefile", "pyproject.toml"), "0" * 40)
    metadata, _ = citation(stale_blobs, *checkout.head)
    client.remember("The zeppelin mooring is set in three files", metadata=metadata)
    wait_until_embedded(client)

    def submit(_: int) -> None:
        session = new_session(cwd=ROOT)
        context = session.context("UserPromptSubmit", prompt="Adjust the zeppelin mooring")
        if "has changed" not in context:
            raise SystemExit("the code was not checked")

    return "A prompt whose note cites changed files", _median_ms(submit)


def _stop_rows(new_session: NewSession, prompts: list[str]) -> Iterator[Row]:
    def stop(session: HostSession, number: int) -> None:
        session.say({"role": "user", "text": f"{prompts[number]} Please look into it."})
        session.fire("Stop")

    yield "Stop", _median_ms(partial(stop, new_session()))

    long = new_session()
    while not long.transcript.exists() or long.transcript.stat().st_size < LONG_TRANSCRIPT_MB * 1e6:
        long.say(
            {"role": "user", "text": prompts[0]},
            {"role": "tool", "name": "Bash", "command": "make", "output": "ok\n" * 10_000},
        )
    first_ms = _median_ms(lambda _: long.fire("Stop"), runs=1)
    yield f"The first Stop on a {LONG_TRANSCRIPT_MB} MB transcript", first_ms
    time.sleep(10)  # for its background process
    yield "A later Stop on it", _median_ms(partial(stop, long))


def _median_ms(run: Callable[[int], object], runs: int = RUNS) -> str:
    """Time a function that takes the number of its run."""
    seconds = [seconds_taken(run, number) for number in range(runs)]
    return f"{1000 * median(seconds):.0f}"
