"""Measures the hook's speed and `loredb import`, against a server of its own."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.agent import imports, timing
from bench.harness.deployment import Deployment
from bench.harness.tables import publish
from bench.harness.waiting import wait_until_embedded
from loredb_client import Client


def main() -> None:
    """Measure the parts that the flags ask for."""
    parser = argparse.ArgumentParser("python -m bench.agent", description=__doc__)
    parser.add_argument("sde_bench", nargs="?", type=Path, help="the folder of sde-bench")
    parser.add_argument("--only", choices=("timing", "import"))
    parser.add_argument("--docs", action="store_true", help="rewrite the tables in the docs")
    flags = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tokens = folder / "tokens"
        tokens.write_text(f"{timing.TOKEN}\n")
        with Deployment(folder, "serve", auth_token_file=tokens).running() as server:
            wait_until_embedded(Client(port=server.port, token=timing.TOKEN))
            if flags.only != "import":
                page = "agents.md" if flags.docs else None
                publish(page, "timing", timing.HEADINGS, timing.timing_rows(server, folder))
            if flags.only != "timing":
                _measure_importing(server, flags)


def _measure_importing(server: Deployment, flags: argparse.Namespace) -> None:
    page = "importing.md" if flags.docs else None
    headings = ("Input", "Memories", "Seconds", "The command's peak, MB")
    publish(page, "import-speed", headings, imports.speed_rows(server.folder))
    if flags.sde_bench:
        rows = imports.found_rows(flags.sde_bench, server, server.folder)
        publish(page, "import-found", ("Asked", "Memories", "In the top 3"), rows)


if __name__ == "__main__":
    main()
