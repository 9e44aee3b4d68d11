"""Waiting, with a time limit, for a server to reach some state."""

import time
from collections.abc import Callable
from typing import TypeVar

from loredb_client import Client, Code, LoreError
from loredb_storage.config import StorageConfig

T = TypeVar("T")

INDEXING_TIMEOUT_S = 600


def wait_until(condition: Callable[[], T | None], what: str, timeout_s: float = 60) -> T:
    """Call `condition` until it gives something true, and return that.

    A server that is UNAVAILABLE is asked again. Any other error is raised.
    """
    deadline = time.monotonic() + timeout_s
    while time.monotonic() < deadline:
        try:
            if result := condition():
                return result
        except LoreError as error:
            if error.code is not Code.UNAVAILABLE:
                raise
        time.sleep(0.1)
    raise RuntimeError(f"gave up waiting until {what}")


def wait_until_embedded(client: Client, timeout_s: float = 3600) -> None:
    """Wait until the model is loaded, if there is one, and every memory has its vector.

    If the model cannot be loaded, this fails at once, and the error gives the server's reason.
    """
    deadline = time.monotonic() + timeout_s
    status = "no answer"
    while time.monotonic() < deadline:
        try:
            stats = client.stats()
        except LoreError as error:
            status = str(error)
        else:
            status = stats["embedder"]["status"]
            is_loading = stats["embedder"]["model"] and status != "ready"
            if not is_loading and not stats["embedding_backlog"]:
                return
            if "could not" in status:
                break
        time.sleep(0.02)
    raise RuntimeError(f"the memories were not embedded: {status}")


def wait_until_indexed(client: Client, records: int) -> None:
    """Wait until so many memories are embedded and, if they are enough to get one, in a graph."""
    wait_until_embedded(client)
    if records >= StorageConfig.ann_threshold:
        wait_until(
            lambda: client.stats()["indexes"]["hnsw"] >= records,
            "the HNSW graph is built",
            INDEXING_TIMEOUT_S,
        )
