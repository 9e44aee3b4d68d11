import logging
from contextvars import copy_context

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest

from loredb.model.errors import Code
from loredb.rpc import telemetry
from loredb.rpc.request_metrics import SECONDS, RequestMetrics
from loredb.runtime.timeline import Stage
from loredb_server.observability.spans import MAX_SPANS, RequestTracer


def fail_a_request(stages=0):
    def answer():
        timeline = telemetry.begin_request()
        telemetry.trace_request(timeline, "gateway", "get", {})
        for _ in range(stages):
            with Stage("storage.read"):
                pass
        telemetry.end_request(timeline, "gateway", "get", Code.UNAVAILABLE)

    copy_context().run(answer)


def test_a_flood_of_lines_is_cut_and_the_next_says_by_how_many(caplog, monkeypatch):
    caplog.set_level(logging.INFO, "loredb.requests")
    monkeypatch.setattr(telemetry, "monotonic", lambda: 1)
    for _ in range(telemetry.MAX_LINES_A_SECOND + 7):
        fail_a_request()
    assert len(caplog.records) == telemetry.MAX_LINES_A_SECOND
    monkeypatch.setattr(telemetry, "monotonic", lambda: 2)
    fail_a_request()
    assert caplog.records[-1].fields["lines_left_out"] == 7


def test_request_metrics_read_as_the_librarys_own_would():
    ours = CollectorRegistry()
    ours.register(metrics := RequestMetrics())
    theirs = CollectorRegistry()
    labels = ("role", "operation")
    total = Counter("loredb_requests_total", "", (*labels, "code"), registry=theirs)
    name = "loredb_request_duration_seconds"
    duration = Histogram(name, "", labels, buckets=SECONDS, registry=theirs)
    for code, seconds in [("OK", 0.0001), ("OK", 1), (Code.NOT_FOUND, 0.3), ("OK", 99)]:
        metrics.observe("gateway", "get", code, seconds)
        total.labels("gateway", "get", code).inc()
        duration.labels("gateway", "get").observe(seconds)

    def samples(registry):
        return [line for line in generate_latest(registry).splitlines() if b"# HELP" not in line]

    assert samples(ours) == samples(theirs)


def test_a_request_has_a_bounded_number_of_spans(monkeypatch):
    exporter = InMemorySpanExporter()
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(
        telemetry.reporting, "tracer", RequestTracer(provider.get_tracer("t")).begin
    )
    fail_a_request(stages=MAX_SPANS + 3)
    *stages, whole = exporter.get_finished_spans()
    assert len(stages) == MAX_SPANS
    assert whole.attributes["loredb.spans_left_out"] == 3
    assert not whole.status.is_ok
