"""Measures `recall` on labelled sets, through a server of its own.

A path may be LoCoMo's or LongMemEval's JSON, GitBugs' CSV, labelled JSON Lines, or a folder of
one of these. Without any, it uses the project's coding set.
"""

import argparse
import os
import tempfile
from pathlib import Path

from bench.datasets import coding, labelled
from bench.harness.deployment import Deployment
from bench.harness.tables import rewrite_section, show
from bench.quality import report
from bench.quality.measure import load
from loredb_client import Client, LoreError

LARGE = 20_000
HELD_OUT = slice(1, None, 2)  # relevance was fitted to the other half


def _flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.quality", description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH")
    add("--quick", action="store_true", help="no ablation, and no large store")
    add(
        "--docs",
        action="store_true",
        help="everything, and rewrite docs/recall.md; give the folders locomo and gitbugs",
    )
    return parser.parse_args()


def _read(path: Path) -> list[labelled.Store]:
    try:
        return labelled.read(path)
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = f"lacks {error}" if isinstance(error, KeyError) else error
        raise SystemExit(f"cannot read {path}: {cause}") from None


def _evaluate(
    client: Client, flags: argparse.Namespace, named: dict[str, list[labelled.Store]]
) -> None:
    def publish(section: str, markdown: str) -> None:
        show(f"## {section}\n\n{markdown}")
        if flags.docs:
            rewrite_section("recall.md", section, markdown)

    rows, everything = [], []
    for name, stores in named.items():
        everything += (sets := load(client, stores))
        publish(name, report.ranking_table(sets, not flags.quick, "LOREDB_RERANKER" in os.environ))
        if name != "coding":
            rows.append(report.firing_row(name, sets, HELD_OUT if flags.docs else slice(None)))
    if "coding" in named:
        sized = {"20 memories": coding.small_stores(), "100": [coding.coding_store()]}
        sized |= {} if flags.quick else {f"{LARGE:,}": [coding.large_store(LARGE)]}
        for name, stores in sized.items():
            everything += (sets := load(client, stores))
            rows.append(report.firing_row(f"coding, {name}", sets, HELD_OUT))
    publish("unprompted", report.firing_table(rows))
    publish("calibration", report.calibration_table(everything, HELD_OUT))


def main() -> None:
    flags = _flags()
    named = {path.stem: _read(path) for path in flags.paths}
    if flags.docs or not named:
        named["coding"] = [coding.coding_store()]
    with tempfile.TemporaryDirectory() as folder:
        # A cycle would change the sets while they are scored; bench.curation measures that.
        server = Deployment(Path(folder), "serve", curate_sec=0)
        models = ("LOREDB_EMBEDDER", "LOREDB_RERANKER")
        server.environment |= {k: v for k, v in os.environ.items() if k.startswith(models)}
        with server.running():
            try:
                _evaluate(Client(port=server.port, timeout_s=600), flags, named)
            except LoreError as error:
                raise SystemExit(f"the server refused: {error}") from None


main()
