"""Texts, vectors and records of any size, and storing them."""

from collections.abc import Iterable
from random import Random
from string import ascii_lowercase

from bench.datasets.workload import DIMENSIONS
from loredb.model import limits
from loredb_client import Client
from loredb_client.results import Json

_WORD_LETTERS = 7
_SENTENCE_WORDS = 12
# Far more words than people use, as a new word costs the index more than a known one.
_WORDS = [
    "".join(Random(seed).choices(ascii_lowercase, k=_WORD_LETTERS)) for seed in range(200_000)
]


def prose(size_bytes: int, seed: int = 0) -> str:
    """Make sentences of random words, of exactly this length."""
    words = Random(seed).choices(_WORDS, k=size_bytes // (_WORD_LETTERS + 1) + 1)
    sentences = (
        " ".join(words[start : start + _SENTENCE_WORDS])
        for start in range(0, len(words), _SENTENCE_WORDS)
    )
    return ".\n".join(sentences)[:size_bytes]


def vector(seed: int) -> list[float]:
    """Make a random vector of the server's default width."""
    random = Random(seed)
    return [round(random.gauss(), 7) for _ in range(DIMENSIONS)]


def facts(count: int) -> list[Json]:
    """Make short records that all hold the word "port", and a little metadata."""
    records = []
    for number in range(count):
        port = number % 997
        text = f"Service {number} listens on port {port}"
        records.append({"data": text, "metadata": {"port": port}})
    return records


def insert_request(records: Iterable[Json]) -> Json:
    """Make a request that inserts records. A type and a text are supplied if one has none."""
    batch = [{"type": "semantic", "data": "a fact"} | record for record in records]
    return {"operation": "insert", "records": batch}


def store(client: Client, records: list[Json], batch_size: int = limits.MAX_BATCH) -> list[int]:
    """Insert records, wait until they are indexed, and return their ids."""
    ids = []
    for start in range(0, len(records), batch_size):
        batch = insert_request(records[start : start + batch_size])["records"]
        ids += [record["id"] for record in client.call("insert", records=batch)["records"]]
    client.count()  # which waits for the index
    return ids


def link(client: Client, pairs: list[tuple[int, int]]) -> None:
    """Store an edge from the first id of each pair to the second."""
    writes = [{"relate": {"from_id": source, "to_id": target}} for source, target in pairs]
    for start in range(0, len(writes), limits.MAX_BATCH):
        client.transact(writes[start : start + limits.MAX_BATCH])
