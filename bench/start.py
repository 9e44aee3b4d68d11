"""Measures how long everyday commands take as whole processes, and a server to start on demand."""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench.harness.deployment import LOREDB, Deployment
from bench.harness.host import user_environment
from bench.harness.stopwatch import seconds_taken
from bench.harness.tables import Row, publish
from loredb_client import local

COMMANDS = (
    ("remember", "Orders live in Postgres"),
    ("recall", "where are purchases kept?"),
    ("get", "1"),
    ("history", "1"),
    ("status",),
    ("review",),
    ("diff",),
    ("stats",),
)
STARTS = 5


def main() -> None:
    """Time each command, and print the table."""
    parser = argparse.ArgumentParser("python -m bench.start", description=__doc__)
    parser.add_argument("--runs", type=int, default=21, help="of each command")
    parser.add_argument("--beside", type=Path, help="another build's `loredb`, to alternate with")
    parser.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()
    programs = [LOREDB]
    headings = ["Whole process", "Median, ms"]
    if flags.beside:
        programs.append([str(flags.beside)])
        headings.append("The other build")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = [*_command_rows(folder, programs, flags.runs), _local_row(folder / "local")]
    publish("install.md" if flags.docs else None, "start", headings, rows)


def _command_rows(home: Path, programs: list[list[str]], runs: int) -> Iterator[Row]:
    with Deployment(home / "server", "serve").running() as server:
        # From a file, as `loredb login` leaves it: that is slower than from variables.
        config = home / "config.toml"
        config.write_text(f"[client]\nport = {server.port}\n")
        environment = user_environment(home, {"config": config, "namespace": "timed"})
        run = partial(subprocess.run, cwd=home, env=environment, capture_output=True, check=True)

        yield "Python doing nothing", *_medians_ms([partial(run, [sys.executable, "-c", ""])], runs)
        for command in COMMANDS:
            works = [partial(run, [*program, *command], input=b"") for program in programs]
            yield f"`loredb {command[0]}`", *_medians_ms(list(works), runs)


def _local_row(folder: Path) -> Row:
    def visit() -> None:
        with local(folder) as memory:
            memory.recall("where are purchases kept?")

    return "`local(path)`, a recall, and closing", *_medians_ms([visit], STARTS)


def _medians_ms(works: list[Callable[[], object]], runs: int) -> list[int]:
    """Time several pieces of work by turns, so that a machine's drift falls on all alike."""
    for work in works:
        work()  # which compiles and caches
    rounds = [[seconds_taken(work) for work in works] for _ in range(runs)]
    return [round(1000 * median(times)) for times in zip(*rounds, strict=True)]


if __name__ == "__main__":
    main()
