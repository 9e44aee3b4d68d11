"""Measures what a vocabulary does to `recall` on labelled sets, through a server of its own.

The file has an entry on each line, such as "k8s = kubernetes". Without a set, it uses the project's
coding set.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.datasets import coding, labelled
from bench.harness.deployment import Deployment
from bench.quality.measure import RECIPES, LoadedStore, load, ranking
from loredb.model.vocabulary import SEPARATOR
from loredb_client import Client

COMPARED = ("LoreDB", "BM25 alone")
MEASURES = ("R@5", "R@10", "MRR")


def main() -> None:
    """Score each set without the vocabulary and then with it, and print the rows of a table."""
    parser = argparse.ArgumentParser("python -m bench.quality.vocabulary", description=__doc__)
    parser.add_argument("entries", type=Path, metavar="FILE")
    parser.add_argument("paths", nargs="*", type=Path, metavar="SET")
    flags = parser.parse_args()
    lines = filter(str.strip, flags.entries.read_text("utf-8").splitlines())
    entries = [line.split(SEPARATOR) for line in lines]
    datasets = {path.stem: labelled.read(path) for path in flags.paths}

    with TemporaryDirectory() as folder:
        server = Deployment(Path(folder), "serve", curate_sec=0)
        with server.running(), Client(port=server.port, timeout_s=600) as client:
            print(f"| Set | Ranking | Vocabulary | {' | '.join(MEASURES)} |")
            for name, stores in (datasets or {"coding": [coding.coding_store()]}).items():
                sets = load(client, stores)
                _print_rows(name, "without", sets)
                for loaded in sets:
                    for term, *synonyms in entries:
                        client.set_term(term, synonyms, namespace=loaded.namespace)
                _print_rows(name, "with", sets)


def _print_rows(name: str, vocabulary: str, sets: list[LoadedStore]) -> None:
    for recipe in COMPARED:
        scores = ranking(sets, **RECIPES[recipe])
        figures = " | ".join(f"{scores[measure]:.3f}" for measure in MEASURES)
        print(f"| {name} | {recipe} | {vocabulary} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
