"""The English memories that `recall` is timed on, and how far curation has got through them."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from bench.datasets.workload import Workload
from bench.harness.waiting import wait_until_embedded
from bench.speed.builds import Build
from bench.speed.loading import BATCH
from bench.speed.progress import step
from bench.speed.runner import time_kind
from bench.speed.servers import LocalServer, local_server
from loredb_client import Client
from loredb_client.results import Json
from loredb_query.config import DEFAULT_EMBEDDER

WORDS_EACH = 15
FILE_EVERY = 50  # one memory in so many names a file of its own


def english_workload(records: int) -> Workload:
    """Make a workload of texts in the whole words that the model knows, with no vectors."""
    tokenizer = Tokenizer.from_file(hf_hub_download(DEFAULT_EMBEDDER, "tokenizer.json"))
    token_ids = tokenizer.compile().get_vocab()
    tokens = sorted(token_ids, key=token_ids.__getitem__)  # roughly from the commonest down
    words = [token for token in tokens if token.isalpha() and len(token) > 1]
    return Workload(records, dimensions=0, words_each=WORDS_EACH, vocabulary=words)


def draw_memories(workload: Workload) -> list[Json]:
    """List a workload's records, of which some name a file so that `curated_up_to` can work."""
    memories = [record for batch in workload.batches(BATCH) for record in batch]
    for number in range(0, len(memories), FILE_EVERY):
        memories[number]["data"] += f" docs/page{number}.md"
    return memories


def curated_up_to(server: LocalServer, namespace: str) -> int:
    """Find the id of about the last memory that curation has read, or 0 before it has begun.

    No release reports that. But curation reads the memories in order, and makes an entity for each
    new file that one names, so the newest entity points to where it is.
    """
    with Client(port=server.port, namespace=namespace) as client:
        reply = client.call(
            "search", collection="_entities", order="newest", top_k=1, track_usage=False
        )
    edges = (edge for entity in reply["records"] for edge in entity.get("relationships", ()))
    return min((edge["to_id"] for edge in edges), default=0)


def warm_up(server: LocalServer, questions: Workload) -> None:
    """Wait until a server has its model and its vectors, and have it load its index."""
    with Client(port=server.port) as client:
        wait_until_embedded(client)
        client.call("count", namespace=questions.tenants[0], tags=["all"])
    time_kind([server.connect()], questions, "recall", requests=1)


@contextmanager
def embedded_directory(build: Build, memories: list[Json], questions: Workload) -> Iterator[Path]:
    """Give a data directory in which a build has embedded some memories, and curated none.

    A baseline's is kept for later runs, until one asks for other memories of that number.
    """
    with TemporaryDirectory(dir=build.cache) as scratch:
        folder = build.cache or Path(scratch)
        prefix = f"memories-{len(memories)}-"
        directory = folder / f"{prefix}{sha256(orjson.dumps(memories)).hexdigest()[:16]}"
        if not directory.exists():
            for outdated in folder.glob(f"{prefix}*"):
                shutil.rmtree(outdated)
            made = Path(scratch, "made")
            with step(f"Embedding {len(memories):,} memories with {build.name}"):
                _embed(build, memories, questions, made)
            made.rename(directory)  # so that half of one is never used
        yield directory


@contextmanager
def reopened_directory(build: Build, data: Path, questions: Workload) -> Iterator[Path]:
    """Give a copy of a data directory whose indexes a build has rebuilt in its way, and saved."""
    with local_server("serve", build, data, curate_sec=0) as server:
        with step(f"Opening the memories with {build.name}"):
            _index_and_stop(server, questions)
        yield server.data_dir


def _embed(build: Build, memories: list[Json], questions: Workload, destination: Path) -> None:
    with local_server("serve", build, curate_sec=0) as server:
        driver = server.connect()
        for start in range(0, len(memories), BATCH):
            insert = {"operation": "insert", "records": memories[start : start + BATCH]}
            driver.send(driver.encode(insert))
        _index_and_stop(server, questions)
        shutil.move(server.data_dir, destination)


def _index_and_stop(server: LocalServer, questions: Workload) -> None:
    warm_up(server, questions)
    server.settle()
    server.stop()
