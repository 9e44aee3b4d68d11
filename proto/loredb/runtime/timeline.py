"""Where a request's time goes. `with Stage(name)` is the one way to time a part of a request.

The log of slow requests, the spans of a trace and the histograms of stages all come from it. Each
moment of a request is charged to exactly one stage: of those under way, the one that began last. So
the stages add up to the whole, even when they nest or run side by side.

A stage costs about a microsecond. Put one around a wait only on the branch that does wait.
"""

from collections.abc import Callable
from contextvars import ContextVar
from time import perf_counter
from typing import Protocol

from loredb.model.access import Caller
from loredb.model.errors import Code

OTHER = "other"  # the role's own work and its waits for the event loop, outside any stage

# Ends a stage's span, given the error that ended the stage, if any.
EndSpan = Callable[[BaseException | None], None]


class Trace(Protocol):
    """The spans of one request in this process."""

    @property
    def id(self) -> str:
        """The id that the spans of every role share."""

    def begin_span(self, name: str, is_remote_call: bool) -> EndSpan | None:
        """Begin a span inside the current one, unless the request has too many."""

    def headers(self) -> dict[str, str]:
        """Give the headers that make another role's spans children of the current span."""

    def end(self, timeline: "Timeline", failure: Code | None) -> None:
        """End the span of the whole request."""


class Timeline:
    """One request in one process: whose it is, and the time in each of its stages so far."""

    __slots__ = (
        "_charged_until",
        "_seconds",
        "_under_way",
        "caller",
        "namespace",
        "request_id",
        "started",
        "trace",
    )

    def __init__(self, request_id: str) -> None:
        self.request_id = request_id
        self.caller: Caller | None = None  # None until its token has been checked
        self.namespace = ""
        self.trace: Trace | None = None
        self.started = self._charged_until = perf_counter()
        self._under_way = [OTHER]
        self._seconds: dict[str, float] = {}

    def seconds_by_stage(self, now: float) -> dict[str, float]:
        """Give the time in each stage up to now, which is by `perf_counter`."""
        self._charge(now)
        return self._seconds

    def _charge(self, now: float) -> None:
        name = self._under_way[-1]
        self._seconds[name] = self._seconds.get(name, 0.0) + now - self._charged_until
        self._charged_until = now


# A task inherits that of the request which started it. Background jobs have none.
current_timeline: ContextVar[Timeline | None] = ContextVar("timeline", default=None)


class Stage:
    """Times a block as a part of the current request, however the block ends.

    The name goes into logs and traces, so it is never a caller's text. `observe` is given the
    block's whole time in seconds, with that of the stages inside it.
    """

    __slots__ = ("_end_span", "_is_remote_call", "_name", "_observe", "_started", "_timeline")

    def __init__(
        self,
        name: str,
        observe: Callable[[float], None] | None = None,
        is_remote_call: bool = False,
    ) -> None:
        self._name = name
        self._observe = observe
        self._is_remote_call = is_remote_call
        self._end_span: EndSpan | None = None

    def __enter__(self) -> None:
        self._started = now = perf_counter()
        self._timeline = timeline = current_timeline.get()
        if timeline:
            timeline._charge(now)
            timeline._under_way.append(self._name)
            if timeline.trace:
                self._end_span = timeline.trace.begin_span(self._name, self._is_remote_call)

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        now = perf_counter()
        if timeline := self._timeline:
            timeline._charge(now)
            timeline._under_way.remove(self._name)
        if self._end_span:
            self._end_span(error)
        if self._observe:
            self._observe(now - self._started)
