"""The key: a project's lasting items, as instructions/key.md describes them."""

from collections.abc import Container
from pathlib import Path

from bench.sessions.corpus import read_lines
from loredb_client.results import Json

KEYS = Path(__file__).with_name("keys")


def read_key(keys: Path, project: str, sessions: Container[str]) -> list[Json]:
    """Read the items and repeats that lie within the sessions that were replayed."""
    path = keys / f"{project}.jsonl"
    if not path.exists():
        raise SystemExit(f"there is no key {path}: name its folder with --keys")
    items = [item for item in read_lines(path) if item["session"] in sessions]
    for item in items:
        item["repeats"] = [each for each in item["repeats"] if each["session"] in sessions]
    return items
