"""What a mirror tells Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, start_http_server

from loredb.model.errors import StartupError


class Metrics:
    """One mirror's metrics, in a registry of their own."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self.in_step = Gauge(
            "loredb_mirror_in_step_timestamp_seconds",
            "When the mirror last had every change. It is 0 until then, and on a standby.",
            registry=self._registry,
        )
        self.changes = Counter(
            "loredb_mirror_changes", "Changes applied to PostgreSQL.", registry=self._registry
        )
        self.failures = Counter(
            "loredb_mirror_failures",
            "Times that PostgreSQL or the server failed, and was tried again.",
            registry=self._registry,
        )

    def serve(self, port: int) -> None:
        """Answer on a port of every interface, from a thread, until the process ends."""
        try:
            start_http_server(port, registry=self._registry)
        except OSError as error:
            raise StartupError(f"cannot listen on port {port}: {error.strerror}") from None
