"""Three etcd members, storage nodes with a network namespace each, a query node and a gateway.

It must run under scripts/isolated.sh, which gives it a network of its own to build on.
"""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from bench.harness.deployment import LOREDB, clean_environment, free_port
from bench.harness.waiting import wait_until
from loredb_client import Client
from loredb_client.results import Json

SECRET = "the secret of a laboratory"
STORAGE_PORT, METRICS_PORT = 9480, 9490
_LABS = count(1)


def _ip(*arguments: str) -> None:
    subprocess.run(["ip", *arguments], check=True)


class Lab:
    def __init__(self, folder: Path, launcher: Sequence[str] = LOREDB, **settings: object) -> None:
        if "HOSTS" not in os.environ:
            raise SystemExit("run this through make, which gives it a network of its own")
        self.folder, self._launcher, self._number = folder, launcher, next(_LABS)
        self.hosts = {"clients": f"10.99.{self._number}.1", "etcd": f"10.99.{self._number}.2"}
        self.shards: dict[int, list[str]] = {}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.port, self.query_metrics_port = free_port(), free_port()
        self.client = Client(port=self.port, timeout_s=20)
        self._commands: dict[str, list[str]] = {}
        self._etcd_ports = [free_port() for _ in range(3)]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "secret").write_text(SECRET)
        common = {"cluster_secret_file": folder / "secret", "embedder": "none", "curate_sec": 0}
        self._environment = {f"LOREDB_{k.upper()}": str(v) for k, v in (common | settings).items()}

    @contextmanager
    def running(self, tls: Path | None = None) -> Iterator["Lab"]:
        """`tls` is a folder with ca.crt, tls.crt and tls.key, for etcd and for its clients."""
        if self._number == 1:  # `ip netns` keeps its names here
            subprocess.run(["mount", "-t", "tmpfs", "none", "/run"], check=True)
        _ip("link", "add", bridge := f"br{self._number}", "up", "type", "bridge")
        for address in self.hosts.values():
            _ip("address", "add", f"{address}/24", "dev", bridge)
        try:
            self._start_etcd(tls)
            query = free_port()
            self._add(
                "query",
                [*LOREDB, "query", f"--port={query}", f"--metrics-port={self.query_metrics_port}"],
            )
            public = f"--port={self.port}", "--grpc-port=0", "--http-port=0"
            self._add("gateway", [*LOREDB, "gateway", f"--query=127.0.0.1:{query}", *public])
            yield self
        finally:
            self.kill(*self.processes)

    def add_shard(self, nodes: int, *flags: str) -> list[str]:
        shard = len(self.shards)
        names = self.shards[shard] = [f"node-{shard}{letter}" for letter in "abcde"[:nodes]]
        for name in names:
            space, host = self._space(name), f"10.99.{self._number}.{len(self.hosts) + 10}"
            self.hosts[name] = host
            _ip("netns", "add", space)
            _ip(
                "link",
                "add",
                space,
                "up",
                "master",
                f"br{self._number}",
                "type",
                "veth",
                "peer",
                "eth0",
                "netns",
                space,
            )
            _ip("-n", space, "address", "add", f"{host}/24", "dev", "eth0")
            _ip("-n", space, "link", "set", "eth0", "up")
            _ip("-n", space, "link", "set", "lo", "up")
            own = (
                f"--bind={host}",
                f"--shard={shard}",
                f"--node-name={name}",
                f"--founder={names[0]}",
            )
            storage = [*self._launcher, "storage", f"--data-dir={self.folder / name}", *own, *flags]
            self._add(name, ["ip", "netns", "exec", space, *storage])
        return names

    def start(self, *names: str) -> None:
        for name in names:
            with (self.folder / f"{name}.log").open("ab") as log:
                environment = {} if name.startswith("etcd") else self._environment
                self.processes[name] = subprocess.Popen(
                    self._commands[name], stdout=log, stderr=log, env=clean_environment(environment)
                )

    def send(self, number: signal.Signals, *names: str) -> None:
        for name in names:
            self.processes[name].send_signal(number)

    def kill(self, *names: str, how: signal.Signals = signal.SIGKILL) -> None:
        self.send(how, *names)
        for name in names:
            self.processes.pop(name).wait(60)

    def route(self, action: str, name: str, others: Sequence[str]) -> None:
        """With "add" a node's packets to some hosts vanish, until "del"."""
        for other in others:
            _ip("-n", self._space(name), "route", action, "blackhole", self.hosts[other])

    def status(self, shard: int) -> Json:
        found: list[Json] = self.client.call("cluster_status")["shards"]
        return next(
            (each for each in found if each["shard"] == shard), {"nodes": [], "obstacle": "?"}
        )

    def leader(self, shard: int) -> str:
        found: list[str] = []

        def is_known() -> bool:
            found[:] = [node["name"] for node in self.status(shard)["nodes"] if node["leader"]]
            return bool(found)

        wait_until(is_known, f"shard {shard} has a leader")
        return found[0]

    def settle(self) -> None:
        def is_whole(shard: int) -> bool:
            status = self.status(shard)
            fit = [node for node in status["nodes"] if node["in_sync"] and "seq" in node]
            return not status["obstacle"] and len(fit) == len(status["nodes"]) == len(
                self.shards[shard]
            )

        wait_until(lambda: all(map(is_whole, self.shards)), "every node is in sync")

    def _start_etcd(self, tls: Path | None) -> None:
        peers = [f"http://127.0.0.1:{free_port()}" for _ in self._etcd_ports]
        urls = [f"http{'s' * bool(tls)}://{self.hosts['etcd']}:{port}" for port in self._etcd_ports]
        self._environment["LOREDB_ETCD"] = ",".join(urls)
        secured = []
        if tls:
            files = {"CA": tls / "ca.crt", "CERT": tls / "tls.crt", "KEY": tls / "tls.key"}
            self._environment |= {
                f"LOREDB_ETCD_TLS_{name}": str(path) for name, path in files.items()
            }
            secured = [
                f"--trusted-ca-file={files['CA']}",
                f"--cert-file={files['CERT']}",
                f"--key-file={files['KEY']}",
            ]
        for n, (peer, url) in enumerate(zip(peers, urls, strict=True)):
            flags = f"""--name=etcd-{n} --data-dir={self.folder}/etcd-{n} --listen-peer-urls={peer}
                --initial-advertise-peer-urls={peer} --listen-client-urls={url}
                --advertise-client-urls={url}
                --initial-cluster={",".join(f"etcd-{n}={peer}" for n, peer in enumerate(peers))}"""
            self._add(f"etcd-{n}", ["etcd", *flags.split(), *secured])

    def _add(self, name: str, command: list[str]) -> None:
        self._commands[name] = command
        self.start(name)

    def _space(self, name: str) -> str:
        return f"{name}-{self._number}"
