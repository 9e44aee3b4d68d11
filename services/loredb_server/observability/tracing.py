"""Turning tracing on and off. Nothing of OpenTelemetry is imported unless its variables ask."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from loredb.rpc.telemetry import reporting

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


def exporter_names(variables: Mapping[str, str]) -> list[str]:
    """List the exporters that the variables ask for. An endpoint alone asks for `otlp`."""
    if variables.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return []
    listed = variables.get("OTEL_TRACES_EXPORTER", "").strip().lower()
    if listed:
        names = [name.strip() for name in listed.split(",")]
        return [name for name in names if name != "none"]
    if any(map(variables.get, _ENDPOINTS)):
        return ["otlp"]
    return []


@contextmanager
def tracing(service_name: str) -> Iterator[None]:
    """Trace requests while the block lasts, if the variables ask, and then send what is left."""
    names = exporter_names(os.environ)
    if not names:
        yield
        return
    from loredb_server.observability.exporting import exporting_tracer
    from loredb_server.observability.spans import RequestTracer

    with exporting_tracer(service_name, names) as tracer:
        reporting.tracer = RequestTracer(tracer).begin
        yield
