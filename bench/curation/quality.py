"""What a cycle of curation does to the quality of recall."""

from pathlib import Path

from bench.datasets.labelled import read
from bench.harness.tables import Row
from bench.harness.waiting import wait_until_embedded
from bench.quality.measure import load, ranking
from loredb_client import Client


def quality_row(client: Client, path: Path) -> Row:
    """Score a labelled set before and after one cycle."""
    sets = load(client, read(path))
    before = ranking(sets)
    actions = 0
    for loaded in sets:
        actions += sum(client.call("curate", namespace=loaded.namespace)["counts"].values())
    wait_until_embedded(client)
    after = ranking(sets)
    changes = [f"{before[name]:.3f} → {after[name]:.3f}" for name in ("R@10", "MRR")]
    return path.stem, actions, *changes
