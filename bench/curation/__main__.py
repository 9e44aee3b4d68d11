"""Measures curation, on a server of its own."""

import argparse
import tempfile
from pathlib import Path

from bench.curation import effects
from bench.datasets.coding import CODING
from bench.harness.deployment import Deployment
from bench.harness.tables import publish, show, table
from bench.harness.waiting import wait_until_embedded
from loredb_client import Client

PARTS = ("quality", "load")

parser = argparse.ArgumentParser("python -m bench.curation", description=__doc__)
parser.add_argument("sets", nargs="*", type=Path, help="labelled sets, as for bench.quality")
parser.add_argument("--records", type=int, default=100_000)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
flags = parser.parse_args()
page = "curation.md" if flags.docs else None

with (
    tempfile.TemporaryDirectory() as scratch,
    Deployment(Path(scratch), "serve", curate_sec=0).running() as server,
    Client(port=server.port, timeout_s=3600) as client,
):
    wait_until_embedded(client)
    if "quality" in flags.only:
        rows = list(effects.quality_rows(client, flags.sets or [CODING]))
        publish(page, "quality", ("Set", "Actions", "R@10", "MRR"), rows)
    if "load" in flags.only:
        rows = list(effects.load_rows(server, flags.records))
        headings = (f"{flags.records:,} memories", "Recalls", "Median, ms", "p99")
        show(table(headings, rows))
