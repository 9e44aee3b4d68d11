"""A large namespace of short statements, in the words of the coding set."""

from bench.datasets.coding import coding_words
from bench.datasets.workload import Workload
from bench.harness.waiting import wait_until_indexed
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
