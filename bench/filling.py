"""A large namespace of short statements, in the words of the coding set."""

import time

from bench.deployment import wait_until_embedded
from bench.quality.datasets import coding_words
from bench.speed.workload import Workload
from loredb_client import Client


def statements(records: int) -> Workload:
    return Workload(records, dimensions=0, words_each=14, vocabulary=coding_words())


def load_statements(client: Client, records: int) -> list[int]:
    """Returns the time of each batch."""
    times = [
        client.remember_many({"data": each["data"]} for each in batch)[0].created
        for batch in statements(records).batches(1000)
    ]
    wait_until_indexed(client, records)
    return times


def wait_until_indexed(client: Client, records: int) -> None:
    wait_until_embedded(client)
    give_up = time.monotonic() + 600
    while client.stats()["indexes"]["hnsw"] < records and time.monotonic() < give_up:
        time.sleep(1)
