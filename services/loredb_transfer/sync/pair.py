"""Bringing two servers level, once or for as long as the process runs."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from loredb.model.errors import Code, LoreError, invalid
from loredb_transfer.sync.ends import End
from loredb_transfer.sync.progress import CopyChangedError, Progress
from loredb_transfer.sync.route import Route, Tally

MAX_ROUNDS = 8  # in one pass, which would otherwise never end while both servers are written
POLL_S = 0.5
MAX_PAUSE_S = 30
RETRY_REFUSED_S = 60
# A server may get over these by itself.
_PASSING = (Code.UNAVAILABLE, Code.RATE_LIMITED, Code.INTERNAL, Code.READ_ONLY)


@dataclass
class Report:
    """What one pass has done."""

    received: Tally = field(default_factory=Tally)
    sent: Tally = field(default_factory=Tally)
    refused: list[tuple[str, str]] = field(default_factory=list)  # a server's name, and its reason
    read_only: list[str] = field(default_factory=list)  # the servers that the token cannot write
    leaves_private: bool = False  # the tokens are two people's
    started_again: bool = False


@dataclass
class Pair:
    """This machine's server, another, and how far they have got."""

    here: End
    there: End
    progress: Progress
    refill: bool = False  # the user has agreed to fill a namespace that was purged
    on_page: Callable[[int], None] = lambda count: None

    def level(self, with_refused: bool = True) -> Report:
        """Carry changes both ways until neither server has any that the other lacks."""
        report = Report()
        try:
            self._make_rounds(report, with_refused)
        except CopyChangedError:
            self._start_again(report)
            try:
                self._make_rounds(report, with_refused)
            except CopyChangedError:
                rule = "a server's copy of the namespace keeps being replaced: try again"
                raise LoreError(Code.UNAVAILABLE, rule) from None
        self.refill = False  # it was for the purges so far, and the progress now has it
        progress = self.progress
        for end, stream in ((self.here, progress.down), (self.there, progress.up)):
            report.refused += [(end.name, reason) for reason in stream.refused.values()]
        return report

    def follow(self) -> Iterator[Report | LoreError]:
        """Yield the report of each pass without end, or the error of one that may pass."""
        pause_s = POLL_S
        retry_at = 0.0
        while True:
            is_retry_due = time.monotonic() >= retry_at
            try:
                yield self.level(with_refused=is_retry_due)
            except LoreError as error:
                if error.code not in _PASSING:
                    raise
                yield error
                pause_s = min(2 * pause_s, MAX_PAUSE_S)
            else:
                pause_s = POLL_S
                if is_retry_due:
                    retry_at = time.monotonic() + RETRY_REFUSED_S
            time.sleep(pause_s)

    def _make_rounds(self, report: Report, with_refused: bool) -> None:
        """Go round until nothing moves, as taking in a change can make another."""
        routes = self._open_routes(report)
        may_retry = with_refused
        for _ in range(MAX_ROUNDS):
            has_moved = False
            for route in routes:
                has_moved |= route.carry_changes() or bool(route.stream.owed)
                route.carry_again(route.stream.owed)
            for route in routes:
                stream = route.stream
                if may_retry and stream.has_overflowed:
                    stream.has_overflowed = False
                    stream.position = ""
                    route.carry_changes()
                if may_retry:
                    route.carry_again(stream.refused)
                if may_retry or has_moved:
                    route.carry_again(stream.waiting)
            if not (has_moved or may_retry):
                return
            may_retry = False

    def _open_routes(self, report: Report) -> list[Route]:
        """Greet both servers, and give the directions in which the tokens may write.

        What comes down is first, so that nothing is sent which has been erased meanwhile.
        """
        progress = self.progress
        near = self.here.greet()
        far = self.there.greet()
        if near.copy and near.copy == far.copy:
            rule = "is this same server, or has a copy of its data that `restore` did not make"
            raise invalid(self.there.name, f"{rule}; --profile names the server at this end")
        for stream, greeting in ((progress.up, near), (progress.down, far)):
            stream.note_copy(greeting.copy)
            if stream.user not in (None, greeting.user):
                raise CopyChangedError
            stream.user = greeting.user
        progress.refills |= self.refill
        report.leaves_private = bool(near.user and far.user and near.user != far.user)
        ways = (
            (near, self.there, self.here, progress.down, progress.up, report.received),
            (far, self.here, self.there, progress.up, progress.down, report.sent),
        )
        routes = []
        report.read_only.clear()
        for greeting, source, target, stream, opposite, tally in ways:
            if greeting.may_write:
                routes.append(
                    Route(source, target, progress, stream, opposite, self.on_page, tally)
                )
            else:
                report.read_only.append(target.name)
        return routes

    def _start_again(self, report: Report) -> None:
        self.progress.start_again()
        self.progress.save()
        report.started_again = True
