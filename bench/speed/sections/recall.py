"""`recall` with the real model: alone, beside writes and backups, and through three processes."""

import shutil
import subprocess
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from time import sleep

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from bench.datasets.workload import Workload
from bench.harness.deployment import LOREDB, clean_environment
from bench.harness.waiting import wait_until_embedded
from bench.speed.runner import Timing, load, time_kind
from bench.speed.servers import LocalServer, local_server
from bench.speed.targets import Section, ceiling_row, plain_row, targets_table
from loredb_client import Client
from loredb_query.config import DEFAULT_EMBEDDER


def measure(records: int) -> Section:
    """Time `recall` in `serve`, and then on the same data with the roles apart."""
    words = _english_words()
    workload = Workload(records, dimensions=0, words_each=15, vocabulary=words)
    with local_server("serve") as server, local_server("apart") as apart:
        apart.stop()
        loading = load(server.connect(), workload)
        quiet = time_kind(server.connect, workload, "recall", seconds=10)
        resident_mb = server.resident_mb()

        # The writer's thread draws from `workload`, so the questions need a generator of their own.
        questions = Workload(100, dimensions=0, vocabulary=words)
        busy = _recall_beside_writes(server, workload, questions)
        with _backing_up(server):
            backed_up = _recall_beside_writes(server, workload, questions)

        server.stop()
        shutil.rmtree(apart.data_dir)
        server.data_dir.rename(apart.data_dir)
        apart.start()
        wait_until_embedded(Client(port=apart.port))
        remote = time_kind(apart.connect, workload, "recall", seconds=10)

    embedding_s = records / loading.per_second + loading.index_s
    targets = targets_table(
        ceiling_row("Median", quiet.median, 5, "ms"),
        ceiling_row("p99, at 25 a second beside 50 writes a second", busy.percentile(99), 25, "ms"),
        ceiling_row(
            "The same, during one backup after another", backed_up.percentile(99), 100, "ms"
        ),
        ceiling_row("Added by running three processes", remote.median - quiet.median, 3, "ms"),
        plain_row("Resident memory of `serve`", resident_mb, "MB"),
        plain_row("Memories embedded", records / embedding_s, "a second"),
    )
    timings = {"recall": quiet, "recall, under writes": busy, "recall, three processes": remote}
    return Section(targets, timings)


def _english_words() -> list[str]:
    """List the whole words that the model knows, roughly from the commonest down."""
    tokenizer = Tokenizer.from_file(hf_hub_download(DEFAULT_EMBEDDER, "tokenizer.json"))
    token_ids = tokenizer.compile().get_vocab()
    tokens = sorted(token_ids, key=token_ids.__getitem__)
    return [token for token in tokens if token.isalpha() and len(token) > 1]


def _recall_beside_writes(server: LocalServer, writes: Workload, questions: Workload) -> Timing:
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(time_kind, server.connect, writes, "insert", seconds=25, rate=50)
        sleep(2)
        timing = time_kind(server.connect, questions, "recall", seconds=20, rate=25, connections=4)
        writer.result()
    return timing


@contextmanager
def _backing_up(server: LocalServer) -> Iterator[None]:
    """Take one backup after another for the length of a block."""
    folder = server.folder / "backups"
    command = [*LOREDB, "backup", str(folder), "--keep=1", f"--port={server.port}"]
    stop = threading.Event()

    def back_up_until_stopped() -> None:
        while not stop.is_set():
            subprocess.run(command, env=clean_environment(), check=True)

    with ThreadPoolExecutor(1) as pool:
        backups = pool.submit(back_up_until_stopped)
        try:
            yield
        finally:
            stop.set()
        backups.result()
