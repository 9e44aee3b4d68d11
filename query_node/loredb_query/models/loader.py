"""Loading a model in the background, again and again until it works."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")

READY = "ready"
FIRST_RETRY_S = 5
MAX_RETRY_S = 300
POLL_S = 0.01

log = logging.getLogger(__name__)


def in_background(work: Callable[[], T]) -> "asyncio.Future[T]":
    """Run blocking work in a thread of its own.

    Unlike an executor's, it is a daemon, so a hanging download or API call cannot hold up shutdown.
    """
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
    """Holds a model once it has loaded, and until then a `status` that says why not.

    `load` runs in a thread, and is given a function to call if it turns to the network.
    """

    def __init__(self, what: str, name: str, load: Callable[[Callable[[], None]], T]) -> None:
        self._what = what
        self._name = name
        self._load = load
        self._loading_from_disk = f"the {what} is loading"
        self.status = self._loading_from_disk if name else f"this server runs without an {what}"
        self.model: T | None = None
        self.failed = False  # at the last attempt

    async def soon(self) -> T | None:
        """Give the model, or None. Wait only while it is being read from disk, which is quick."""
        while self.status == self._loading_from_disk:
            await asyncio.sleep(POLL_S)
        return self.model

    async def ready(self) -> T:
        """Give the model, loading it if need be, with ever longer pauses after failures."""
        retry_s = FIRST_RETRY_S
        while self.model is None:
            try:
                self.model = await in_background(lambda: self._load(self._note_network))
                self.status = READY
                self.failed = False
                log.info("the %s %s is ready", self._what, self._name)
            except Exception as error:
                self.failed = True
                self.status = f"the {self._what} could not be loaded; the server's log says why"
                log.warning("recall goes on without the %s %s: %s", self._what, self._name, error)
                await asyncio.sleep(retry_s)
                retry_s = min(2 * retry_s, MAX_RETRY_S)
        return self.model

    def _note_network(self) -> None:
        if self.status == self._loading_from_disk:
            # The hub's client retries for a while before it tells of a failure.
            self.status = f"the {self._what} is not here yet, and the server is trying to fetch it"
