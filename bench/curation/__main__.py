"""Measures curation, on a server of its own."""

import argparse
from pathlib import Path

from bench.curation.latency import latency_rows
from bench.curation.quality import quality_row
from bench.datasets.coding import CODING
from bench.harness.deployment import temporary_server
from bench.harness.tables import publish, show, table
from bench.harness.waiting import wait_until_embedded
from loredb_client import Client

PARTS = ("quality", "load")
CYCLE_TIMEOUT_S = 3600


def main() -> None:
    """Measure the parts that the flags ask for."""
    parser = argparse.ArgumentParser("python -m bench.curation", description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, help="labelled sets, as for bench.quality")
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()

    with temporary_server("serve", curate_sec=0) as server:
        wait_until_embedded(Client(port=server.port))
        if "quality" in flags.only:
            with Client(port=server.port, timeout_s=CYCLE_TIMEOUT_S) as client:
                rows = [quality_row(client, path) for path in flags.sets or [CODING]]
            page = "curation.md" if flags.docs else None
            publish(page, "quality", ("Set", "Actions", "R@10", "MRR"), rows)
        if "load" in flags.only:
            with Client(port=server.port, namespace="large", timeout_s=CYCLE_TIMEOUT_S) as client:
                rows = list(latency_rows(client, flags.records))
            show(table((f"{flags.records:,} memories", "Recalls", "Median, ms", "p99"), rows))


if __name__ == "__main__":
    main()
