"""Mixed work through three processes. It fails on any error, or if a process keeps growing."""

import argparse
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from bench.harness.deployment import Deployment
from bench.harness.tables import Row, publish
from bench.harness.waiting import wait_until_embedded
from bench.soak.work import Work, repeat
from loredb_client import Client

HEADINGS = ("Process", "Resident MB", "Threads", "Open files")
SAMPLE_EVERY_S = 2
MAX_GROWTH = 1.1


class Trend(NamedTuple):
    """The medians of one measure in each third of the run."""

    first: float
    middle: float
    last: float

    @property
    def is_level(self) -> bool:
        """Whether it stopped growing. The first third is for warming up, and one more is noise."""
        return self.last <= MAX_GROWTH * self.middle + 1

    def __str__(self) -> str:
        return " → ".join(f"{value:.0f}" for value in self)


class Outcome(NamedTuple):
    """What a soak found."""

    trends: dict[str, list[Trend]]  # for each role, in the order of the HEADINGS
    requests: int
    errors: int  # the steps that failed, and the errors in the log


def main() -> None:
    """Run the soak and print its table."""
    parser = argparse.ArgumentParser("python -m bench.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()
    with TemporaryDirectory() as scratch:
        outcome = _soak(Path(scratch), 60 * flags.minutes)

    rows: list[Row] = [(role, *trends) for role, trends in outcome.trends.items()]
    total = f"{outcome.requests:,} requests in {flags.minutes:.0f} minutes; {outcome.errors} errors"
    rows.append((f"**{total}**",))
    publish("benchmarks.md" if flags.docs else None, "soak", HEADINGS, rows)
    is_level = all(trend.is_level for trends in outcome.trends.values() for trend in trends)
    if outcome.errors or not is_level:
        raise SystemExit(1)


def _soak(folder: Path, seconds: float) -> Outcome:
    token = secrets.token_hex()
    secret_file = folder / "secret"
    secret_file.write_text(secrets.token_hex())
    server = Deployment(
        folder, "apart", auth_token=token, cluster_secret_file=secret_file, curate_sec=10
    )
    with server.running(), Client(port=server.port, token=token) as admin:
        wait_until_embedded(admin)
        schedule = Work(server, token).schedule()
        until = time.monotonic() + seconds
        with ThreadPoolExecutor(len(schedule)) as pool:
            steps = [pool.submit(repeat, step, pace, until) for step, pace in schedule.items()]
            trends = _follow(server, until)
            failures = sum(step.result() for step in steps)
        requests = admin.stats()["metrics"]["requests"]
    logged = [line for line in server.log.read_text().splitlines() if " ERROR " in line.upper()]
    print(*logged, sep="\n")
    return Outcome(trends, requests, failures + len(logged))


def _follow(server: Deployment, until: float) -> dict[str, list[Trend]]:
    """Sample each process's memory, threads and files until a time on the monotonic clock."""
    samples: dict[str, list[tuple[float, int, int]]] = {role: [] for role in server.processes}
    while time.monotonic() < until:
        for role, child in server.processes.items():
            process = psutil.Process(child.pid)
            resident_mb = process.memory_info().rss / 1e6
            samples[role].append((resident_mb, process.num_threads(), process.num_fds()))
        time.sleep(SAMPLE_EVERY_S)
    return {
        role: [_trend(series) for series in zip(*taken, strict=True)]
        for role, taken in samples.items()
    }


def _trend(series: tuple[float, ...]) -> Trend:
    third = len(series) // 3
    return Trend(*(median(series[start : start + third]) for start in (0, third, 2 * third)))


if __name__ == "__main__":
    main()
