"""Puts a cluster through faults and checks its history, then measures one shard."""

import argparse
import tempfile
from pathlib import Path
from random import Random
from statistics import median

from bench.cluster import sizing
from bench.cluster.checker import violations
from bench.cluster.faults import FAULTS
from bench.cluster.lab import Lab
from bench.cluster.trial import Trial
from bench.harness.tables import Row, publish
from loredb_query.config import DEFAULT_EMBEDDER

parser = argparse.ArgumentParser("python -m bench.cluster", description=__doc__)
parser.add_argument("--faults", type=int, default=50, help="0 skips them")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--records", type=int, default=50_000, help="0 skips the sizing")
parser.add_argument("--folder", type=Path, help="keep the data and logs here")
parser.add_argument("--docs", action="store_true", help="rewrite the tables in the docs")
flags = parser.parse_args()
page = "cluster.md" if flags.docs else None


def try_faults(folder: Path) -> None:
    faults = [list(FAULTS)[n % len(FAULTS)] for n in range(flags.faults)]
    Random(flags.seed).shuffle(faults)
    with Lab(folder).running() as lab:
        lab.add_shard(3)
        lab.add_shard(3)
        lab.settle()
        (trial := Trial(lab)).run(faults, flags.seed)
    rows: list[Row] = []
    for fault in FAULTS:
        if gaps := [each.seconds for each in trial.outages if each.fault == fault]:
            rows.append((fault, len(gaps), f"{median(gaps):.1f}", f"{max(gaps):.1f}"))
    found = [each for history in trial.histories.values() for each in violations(history)]
    acks = sum(len(history.acks) for history in trial.histories.values())
    rows.append((f"**{acks:,} acknowledged writes; {len(found)} violations**", len(faults), "", ""))
    publish(page, "faults", ("Fault", "Times", "Seconds without a write: median", "Longest"), rows)
    if found:
        raise SystemExit("\n".join(found))


with tempfile.TemporaryDirectory() as scratch:
    home = flags.folder or Path(scratch)
    if flags.faults:
        try_faults(home / "faults")
    if flags.records:
        with Lab(home / "sizing", embedder=DEFAULT_EMBEDDER).running() as loaded:
            loaded.add_shard(3)
            loaded.settle()
            publish(
                page, "sizing", sizing.HEADINGS, list(sizing.sizing_rows(loaded, flags.records))
            )
