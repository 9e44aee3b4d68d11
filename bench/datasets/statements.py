"""A large namespace of short statements, in the words of the coding set."""

from bench.datasets.coding import coding_words
from bench.datasets.workload import Workload
from bench.harness.waiting import wait_until_indexed
from loredb_client import Client

BATCH = 1000


def statements(records: int) -> Workload:
    """Make a workload of texts with no vectors, which the server has to embed."""
    return Workload(records, dimensions=0, words_each=14, vocabulary=coding_words())


def load_statements(client: Client, records: int) -> list[int]:
    """Store statements, wait until they are indexed, and return when each batch was written."""
    times_ms = []
    for batch in statements(records).batches(BATCH):
        stored = client.remember_many({"data": record["data"]} for record in batch)
        times_ms.append(stored[0].created)
    wait_until_indexed(client, records)
    return times_ms
