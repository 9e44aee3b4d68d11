"""Loading a model in the background, again and again until it works."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")

READY = "ready"
FIRST_RETRY_S, MAX_RETRY_S = 5, 300

log = logging.getLogger(__name__)


def in_background(work: Callable[[], T]) -> "asyncio.Future[T]":
    """In a daemon thread, so that a hanging download or API call cannot hold up shutdown."""
    done: Future[T] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(done)


class Loader(Generic[T]):
    """`load` is given a function to call if it turns to the network."""

    def __init__(self, what: str, name: str, load: Callable[[Callable[[], None]], T]) -> None:
        self._what, self._name, self._load = what, name, load
        self._from_disk = f"the {what} is loading"
        self.status = self._from_disk if name else f"this server runs without an {what}"
        self.model: T | None = None
        self.failed = False

    async def soon(self) -> T | None:
        """Waits for a model that is being read from disk, which takes a moment and no more."""
        while self.status == self._from_disk:
            await asyncio.sleep(0.01)
        return self.model

    async def ready(self) -> T:
        retry_s = FIRST_RETRY_S
        while self.model is None:
            try:
                self.model = await in_background(lambda: self._load(self._note_network))
                self.status, self.failed = READY, False
                log.info("the %s %s is ready", self._what, self._name)
            except Exception as error:
                self.failed = True
                self.status = f"the {self._what} could not be loaded; the server's log says why"
                log.warning("recall goes on without the %s %s: %s", self._what, self._name, error)
                await asyncio.sleep(retry_s)
                retry_s = min(2 * retry_s, MAX_RETRY_S)
        return self.model

    def _note_network(self) -> None:
        if self.status == self._from_disk:
            self.status = f"the {self._what} is being fetched"
