"""A LoreDB that the harness starts itself, and so can weigh and kill."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter, sleep

import psutil

from bench.datasets.workload import Json
from bench.harness.deployment import Deployment, Wiring
from bench.speed.drivers import NdjsonDriver, RefusedError


class LocalServer(Deployment):
    def connect(self) -> NdjsonDriver:
        return NdjsonDriver(f"127.0.0.1:{self.port}")

    def resident_mb(self) -> float:
        return sum(psutil.Process(p.pid).memory_info().rss for p in self.processes.values()) / 2**20

    def restart_s(self, request: Json) -> float:
        """From the start after kill -9 until `request` is answered."""
        self.kill()
        started = perf_counter()
        self.start()
        driver = self.connect()
        while perf_counter() < started + 600:
            try:
                driver.send(driver.encode(request))
                break
            except RefusedError:
                sleep(0.02)
        return perf_counter() - started


@contextmanager
def local_server(wiring: Wiring, **settings: object) -> Iterator[LocalServer]:
    with tempfile.TemporaryDirectory() as folder:
        server = LocalServer(Path(folder), wiring, idle_timeout_sec=0, **settings)
        with server.running():
            yield server
