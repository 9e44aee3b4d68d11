"""Measures curation, on a server of its own."""

import argparse
import tempfile
from pathlib import Path

from bench.curation import effects, pairs, year
from bench.deployment import Deployment, wait_until_embedded
from bench.pages import publish
from bench.quality.datasets import CODING
from loredb_client import Client

PARTS = ("pairs", "quality", "amended", "year", "load")

parser = argparse.ArgumentParser("python -m bench.curation", description=__doc__)
parser.add_argument("sets", nargs="*", type=Path, help="labelled sets, as for bench.quality")
parser.add_argument("--sde-bench", type=Path, help="its folder")
parser.add_argument("--pairs", type=Path, default=pairs.HELD_OUT)
parser.add_argument("--records", type=int, default=100_000)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--docs", action="store_true", help="rewrite the tables in the docs")
flags = parser.parse_args()
page = "curation.md" if flags.docs else None

with tempfile.TemporaryDirectory() as scratch:
    with Deployment(folder := Path(scratch), "serve", curate_sec=0).running() as server:
        wait_until_embedded(client := Client(port=server.port, namespace="pairs", timeout_s=3600))
        if "pairs" in flags.only:
            rows = pairs.judged_rows(client, pairs.read_pairs(flags.pairs))
            publish(page, "pairs", ("Label", "Pairs", "Retired", "Merged", "Listed", "Left"), rows)
        if "quality" in flags.only:
            rows = list(effects.quality_rows(client, [CODING, *flags.sets]))
            publish(page, "quality", ("Set", "Actions", "R@10", "MRR"), rows)
        if "amended" in flags.only and flags.sde_bench:
            rows = [effects.amended_row(flags.sde_bench, server, folder)]
            publish(page, "amended", ("Asked through the hooks", "The later rule is first"), rows)
        if "load" in flags.only:
            rows = list(effects.load_rows(server, flags.records))
            publish(
                page, "load", (f"{flags.records:,} memories", "Recalls", "Median, ms", "p99"), rows
            )
    if "year" in flags.only:
        headings = "Day", "Live memories", "Index, MiB", "R@10 of standing decisions"
        publish(page, "year", headings, year.year_rows(folder))
