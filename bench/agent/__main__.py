"""Measures the hook's speed and `loredb import`, against a server of its own."""

import argparse
import tempfile
from pathlib import Path

from bench.agent import imports, timing
from bench.harness import tables
from bench.harness.deployment import Deployment
from bench.harness.tables import Row
from bench.harness.waiting import wait_until_embedded
from loredb_client import Client

parser = argparse.ArgumentParser("python -m bench.agent", description=__doc__)
parser.add_argument("sde_bench", nargs="?", type=Path, help="the folder of sde-bench")
parser.add_argument("--only", choices=("timing", "import"))
parser.add_argument("--docs", action="store_true", help="rewrite the tables in the docs")
flags = parser.parse_args()


def publish(name: str, headings: Row, rows: list[Row], page: str = "agents.md") -> None:
    tables.publish(page if flags.docs else None, name, headings, rows)


with tempfile.TemporaryDirectory() as scratch:
    (folder := Path(scratch)).joinpath("tokens").write_text("root\n")
    with Deployment(folder, "serve", auth_token_file=folder / "tokens").running() as server:
        wait_until_embedded(Client(port=server.port, token="root"))
        if flags.only in (None, "timing"):
            publish(
                "timing", ("Whole process", "Median, ms"), list(timing.timing_rows(server, folder))
            )
        if flags.only in (None, "import"):
            rows = list(imports.speed_rows(folder))
            publish(
                "import-speed",
                ("Input", "Memories", "Seconds", "The command's peak, MB"),
                rows,
                "importing.md",
            )
        if flags.only in (None, "import") and flags.sde_bench:
            rows = list(imports.found_rows(flags.sde_bench, server, folder))
            publish("import-found", ("Asked", "Memories", "In the top 3"), rows, "importing.md")
