"""Sending spans to where the OTEL_* variables say. The SDK reads most of those itself."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from opentelemetry.sdk.resources import SERVICE_NAME, SERVICE_VERSION, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter, SpanExporter
from opentelemetry.trace import Tracer

from loredb import __version__
from loredb.model.errors import StartupError

# Encoding a batch holds the GIL, so a batch of the SDK's usual 512 would hold up requests.
BATCH_SPANS = 64
LAST_EXPORT_S = 3.0  # a collector that is down must not keep a server from stopping

log = logging.getLogger("loredb")


@contextmanager
def exporting_tracer(service_name: str, exporter_names: list[str]) -> Iterator[Tracer]:
    """Give a tracer whose spans go to these exporters, from a bounded queue and another thread.

    Its provider is not made the global one. Libraries would then add spans of their own, with
    whatever text they saw fit.
    """
    os.environ.setdefault("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", str(BATCH_SPANS))
    # It would quote a caller's malformed `tracestate`.
    logging.getLogger("opentelemetry.trace.span").setLevel(logging.ERROR)
    try:
        provider = TracerProvider(resource=_resource(service_name), shutdown_on_exit=False)
        for name in exporter_names:
            provider.add_span_processor(BatchSpanProcessor(_exporter(name)))
    except (ValueError, OSError) as error:
        raise StartupError(f"cannot trace as the OTEL_* variables ask: {error}") from None
    log.info("tracing is on, with the exporter %s", " and ".join(exporter_names))
    try:
        yield provider.get_tracer("loredb", __version__)
    finally:
        last_export = Thread(target=provider.shutdown, daemon=True)
        last_export.start()
        last_export.join(LAST_EXPORT_S)


def _resource(service_name: str) -> Resource:
    """Describe this process. Its service has our name for it unless the variables give another."""
    resource = Resource.create({SERVICE_VERSION: __version__})
    if str(resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
        return resource.merge(Resource({SERVICE_NAME: service_name}))
    return resource


def _exporter(name: str) -> SpanExporter:
    if name == "console":
        return ConsoleSpanExporter()
    if name != "otlp":
        raise ValueError(f"OTEL_TRACES_EXPORTER must be otlp, console or none, not {name!r}")
    protocol = (
        os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL")
        or os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL")
        or "http/protobuf"
    )
    if protocol == "grpc":
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc

        return over_grpc.OTLPSpanExporter()
    if protocol == "http/protobuf":
        from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http

        return over_http.OTLPSpanExporter()
    raise ValueError(f"OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or grpc, not {protocol!r}")
