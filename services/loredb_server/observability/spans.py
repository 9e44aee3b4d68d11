"""A request's stages as OpenTelemetry spans.

A span holds names of our own, the namespace, the user and a code. It never holds an error's
message, which may quote the request.
"""

from collections.abc import Mapping
from contextvars import ContextVar
from time import perf_counter, time_ns
from typing import Any

from opentelemetry.context import Context
from opentelemetry.trace import (
    Span,
    SpanKind,
    StatusCode,
    Tracer,
    format_trace_id,
    set_span_in_context,
)
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from loredb.model.errors import Code, LoreError
from loredb.rpc.telemetry import SERVER_FAULTS
from loredb.runtime.timeline import EndSpan, Timeline

MAX_SPANS = 256  # for one request in one process; an export or a walk may make thousands of calls
MAX_HEADER_CHARACTERS = 512

_PROPAGATOR = TraceContextTextMapPropagator()
# The span that new ones go inside. Tasks that run side by side each have their own.
_parent: ContextVar[Context] = ContextVar("parent_span")


class RequestTracer:
    """Begins the traces of requests."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer

    def begin(
        self, timeline: Timeline, role: str, operation: str, headers: Mapping[str, Any]
    ) -> "_RequestTrace | None":
        """Begin the span of a whole request, from when it arrived, unless it is not sampled.

        Only a gateway starts a trace. A call between roles that names none is background work, or
        is for a request that was not sampled.
        """
        carrier = {}
        for name in _PROPAGATOR.fields:
            value = headers.get(name)
            if isinstance(value, str) and len(value) <= MAX_HEADER_CHARACTERS:
                carrier[name] = value
        if role != "gateway" and not carrier:
            return None
        span = self._tracer.start_span(
            f"{role}.{operation}",
            context=_PROPAGATOR.extract(carrier, Context()),
            kind=SpanKind.SERVER,
            start_time=time_ns() - round(1e9 * (perf_counter() - timeline.started)),
        )
        if not span.is_recording():
            return None
        _parent.set(set_span_in_context(span))
        return _RequestTrace(self._tracer, span)


class _RequestTrace:
    """The spans of one request in this process. `timeline.Trace` describes the methods."""

    def __init__(self, tracer: Tracer, whole: Span) -> None:
        self.id = format_trace_id(whole.get_span_context().trace_id)
        self._tracer = tracer
        self._whole = whole
        self._stages = 0

    def begin_span(self, name: str, is_remote_call: bool) -> EndSpan | None:
        self._stages += 1
        if self._stages > MAX_SPANS:
            return None
        parent = _parent.get()
        kind = SpanKind.CLIENT if is_remote_call else SpanKind.INTERNAL
        span = self._tracer.start_span(name, parent, kind)
        _parent.set(set_span_in_context(span))

        def end_span(error: BaseException | None) -> None:
            _parent.set(parent)
            if isinstance(error, LoreError):
                _note_failure(span, error.code)
            elif isinstance(error, Exception):
                _note_failure(span, Code.INTERNAL)
            elif error:  # a deadline passed, or its result was no longer needed
                span.set_attribute("loredb.cancelled", value=True)
            span.end()

        return end_span

    def headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        if self._stages <= MAX_SPANS:
            _PROPAGATOR.inject(headers, _parent.get())
        return headers

    def end(self, timeline: Timeline, failure: Code | None) -> None:
        attributes: dict[str, str | int] = {
            "loredb.request_id": timeline.request_id,
            "loredb.namespace": timeline.namespace,
            "user.name": timeline.caller.user if timeline.caller else "",
            "loredb.spans_left_out": max(self._stages - MAX_SPANS, 0),
        }
        for name, value in attributes.items():
            if value:
                self._whole.set_attribute(name, value)
        if failure:
            _note_failure(self._whole, failure)
        self._whole.end()


def _note_failure(span: Span, code: Code) -> None:
    """Put an error's code on a span, and mark that as failed if the server was at fault."""
    span.set_attribute("error.type", code.value)
    if code in SERVER_FAULTS:
        span.set_status(StatusCode.ERROR)
