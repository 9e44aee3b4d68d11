"""Puts a cluster through faults and checks its history, then measures one shard."""

import argparse
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from bench.cluster import sizing
from bench.cluster.checker import violations
from bench.cluster.faults import FAULTS
from bench.cluster.lab import Lab
from bench.cluster.trial import Trial
from bench.harness.tables import Row, publish
from loredb_query.config import DEFAULT_EMBEDDER

FAULT_HEADINGS = ("Fault", "Times", "Seconds without a write: median", "Longest")


def main() -> None:
    """Run the faults and then the sizing, each on a cluster of its own."""
    parser = argparse.ArgumentParser("python -m bench.cluster", description=__doc__)
    parser.add_argument("--faults", type=int, default=50, help="0 skips them")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--records", type=int, default=50_000, help="0 skips the sizing")
    parser.add_argument("--folder", type=Path, help="keep the data and logs here")
    parser.add_argument("--docs", action="store_true", help="rewrite the tables in the docs")
    flags = parser.parse_args()
    page = "cluster.md" if flags.docs else None
    with TemporaryDirectory() as scratch:
        folder = flags.folder or Path(scratch)
        if flags.faults:
            _try_faults(folder / "faults", flags.faults, flags.seed, page)
        if flags.records:
            _measure_sizing(folder / "sizing", flags.records, page)


def _try_faults(folder: Path, count: int, seed: int, page: str | None) -> None:
    faults = list(islice(cycle(FAULTS), count))
    Random(seed).shuffle(faults)
    with Lab(folder).running() as lab:
        lab.add_shard(3)
        lab.add_shard(3)
        lab.settle()
        trial = Trial(lab)
        trial.run(faults, seed)

    rows: list[Row] = []
    for fault in FAULTS:
        if gaps := [outage.seconds for outage in trial.outages if outage.fault == fault]:
            rows.append((fault, len(gaps), f"{median(gaps):.1f}", f"{max(gaps):.1f}"))
    histories = trial.histories.values()
    found = [violation for history in histories for violation in violations(history)]
    acks = sum(len(history.acks) for history in histories)
    rows.append((f"**{acks:,} acknowledged writes; {len(found)} violations**", count, "", ""))
    publish(page, "faults", FAULT_HEADINGS, rows)
    if found:
        raise SystemExit("\n".join(found))


def _measure_sizing(folder: Path, records: int, page: str | None) -> None:
    with Lab(folder, embedder=DEFAULT_EMBEDDER).running() as lab:
        lab.add_shard(3)
        lab.settle()
        publish(page, "sizing", sizing.HEADINGS, sizing.sizing_rows(lab, records))


if __name__ == "__main__":
    main()
