"""Waiting, with a time limit, for a server to reach some state."""

import time
from collections.abc import Callable
from contextlib import suppress

from loredb_client import Client, LoreError


def wait_until(condition: Callable[[], object], what: str, timeout_s: float = 60) -> None:
    give_up = time.monotonic() + timeout_s
    while time.monotonic() < give_up:
        with suppress(LoreError):
            if condition():
                return
        time.sleep(0.1)
    raise RuntimeError(f"gave up waiting until {what}")


def wait_until_embedded(client: Client, timeout_s: float = 3600) -> None:
    give_up, status = time.monotonic() + timeout_s, "no answer"
    while time.monotonic() < give_up:
        try:
            stats = client.stats()
        except LoreError as error:
            status = str(error)
        else:
            status = stats["embedder"]["status"]
            if not stats["embedding_backlog"] and (
                status == "ready" or not stats["embedder"]["model"]
            ):
                return
            if "could not" in status:
                break
        time.sleep(0.02)
    raise RuntimeError(f"the memories were not embedded: {status}")


def wait_until_indexed(client: Client, records: int) -> None:
    wait_until_embedded(client)
    give_up = time.monotonic() + 600
    while client.stats()["indexes"]["hnsw"] < records and time.monotonic() < give_up:
        time.sleep(1)
