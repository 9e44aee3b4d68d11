"""Measures `recall` on labelled sets, through a server of its own.

A path may be LoCoMo's or LongMemEval's JSON, GitBugs' CSV, labelled JSON Lines, or a folder of
one of these. Without any, it uses the project's coding set.
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.datasets import coding, labelled
from bench.datasets.labelled import Store
from bench.harness.deployment import Deployment
from bench.harness.tables import rewrite_section, show
from bench.quality import report
from bench.quality.measure import load
from loredb_client import Client, LoreError

EVERY_QUESTION = slice(None)
MODEL_SETTINGS = ("LOREDB_EMBEDDER", "LOREDB_RERANKER")  # prefixes of variables that are passed on


def main() -> None:
    """Read the sets, start a server, and print the tables."""
    flags = _parser().parse_args()
    datasets = {path.stem: _read(path) for path in flags.paths}
    if flags.docs or not datasets:
        datasets["coding"] = [coding.coding_store()]
    with TemporaryDirectory() as folder:
        # A cycle would change the sets while they are scored; bench.curation measures that.
        server = Deployment(Path(folder), "serve", curate_sec=0)
        server.environment |= {
            name: value for name, value in os.environ.items() if name.startswith(MODEL_SETTINGS)
        }
        with server.running():
            try:
                _evaluate(Client(port=server.port, timeout_s=600), datasets, flags)
            except LoreError as error:
                raise SystemExit(f"the server refused: {error}") from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m bench.quality", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH")
    parser.add_argument("--quick", action="store_true", help="no ablation, and no large store")
    parser.add_argument(
        "--docs",
        action="store_true",
        help="everything, and rewrite docs/recall.md; give the folders locomo and gitbugs",
    )
    return parser


def _read(path: Path) -> list[Store]:
    try:
        return labelled.read(path)
    except KeyError as missing:
        raise SystemExit(f"cannot read {path}: lacks {missing}") from None
    except (OSError, ValueError, TypeError) as error:
        raise SystemExit(f"cannot read {path}: {error}") from None


def _evaluate(client: Client, datasets: dict[str, list[Store]], flags: argparse.Namespace) -> None:
    def publish(section: str, markdown: str) -> None:
        show(f"## {section}\n\n{markdown}")
        if flags.docs:
            rewrite_section("recall.md", section, markdown)

    has_reranker = "LOREDB_RERANKER" in os.environ
    firing_rows = []
    all_sets = []
    for name, stores in datasets.items():
        sets = load(client, stores)
        all_sets += sets
        publish(name, report.ranking_table(sets, ablate=not flags.quick, has_reranker=has_reranker))
        if name != "coding":
            asked = coding.HELD_OUT if flags.docs else EVERY_QUESTION
            firing_rows.append(report.firing_row(name, sets, asked))
    if "coding" in datasets:
        for size, stores in _coding_sizes(with_large=not flags.quick).items():
            sets = load(client, stores)
            all_sets += sets
            firing_rows.append(report.firing_row(f"coding, {size}", sets, coding.HELD_OUT))
    publish("unprompted", report.firing_table(firing_rows))
    publish("calibration", report.calibration_table(all_sets, coding.HELD_OUT))


def _coding_sizes(*, with_large: bool) -> dict[str, list[Store]]:
    sizes = {"20 memories": coding.small_stores(), "100": [coding.coding_store()]}
    if with_large:
        sizes[f"{coding.LARGE_STORE_SIZE:,}"] = [coding.large_store()]
    return sizes


if __name__ == "__main__":
    main()
