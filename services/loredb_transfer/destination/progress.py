"""How far an import has got, in bytes of its input."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Progress:
    """The total is known before the work starts, and grows only when an archive is opened."""

    show: Callable[[float, float], object] = lambda done, total: None
    total: int = 0
    _done: int = 0  # the parts that are finished
    _shown: float = 0
    _done_of_part: Callable[[], float] = lambda: 0

    @contextmanager
    def part(self, size: int, share_done: Callable[[], float]) -> Iterator[None]:
        """Work on a part of the total. `share_done` tells how far that has got, from 0 to 1."""
        outer = self._done_of_part
        self._done_of_part = lambda: size * share_done()
        try:
            yield
        finally:
            self._done_of_part = outer
            self._done += size
            self.update()

    def update(self) -> None:
        # A file may be read more than once, and the bar should not go back.
        self._shown = max(self._shown, self._done + self._done_of_part())
        self.show(self._shown, self.total)
