"""A real cluster on one machine: etcd, shards of storage nodes, a query node and a gateway."""

import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from string import ascii_lowercase
from typing import Self

from bench.cluster.network import Network
from bench.harness.deployment import LOREDB, as_variables, clean_environment, free_port
from bench.harness.waiting import wait_until
from loredb_client import Client
from loredb_client.results import Json

SECRET = "the secret of a laboratory"
ETCD_MEMBERS = ("etcd-0", "etcd-1", "etcd-2")
# A storage node has an address of its own, and so keeps the default ports.
STORAGE_PORT = 9480
METRICS_PORT = 9490


class Lab:
    """A cluster's processes by name, with their data and logs in one folder.

    `launcher` is the program of the storage nodes, and `settings` are named like the flags.
    """

    def __init__(self, folder: Path, launcher: Sequence[str] = LOREDB, **settings: object) -> None:
        self.network = Network()
        self.hosts = self.network.hosts
        self.folder = folder
        self.shards: dict[int, list[str]] = {}  # the names of each one's nodes
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.port = free_port()  # the gateway's, for NDJSON
        self.query_metrics_port = free_port()
        self.client = Client(port=self.port, timeout_s=20)
        self._launcher = launcher
        self._commands: dict[str, list[str]] = {}

        folder.mkdir(parents=True, exist_ok=True)
        secret_file = folder / "secret"
        secret_file.write_text(SECRET)
        self._settings = {"cluster_secret_file": secret_file, "embedder": "none", "curate_sec": 0}
        self._settings |= settings

    @contextmanager
    def running(self, tls: Path | None = None) -> Iterator[Self]:
        """Run etcd, the query node and the gateway for a block, and then kill every process.

        `tls` is a folder with ca.crt, tls.crt and tls.key, for etcd and for its clients.
        """
        self.network.create()
        try:
            self._launch_etcd(tls)
            query_port = free_port()
            query = ["query", f"--port={query_port}", f"--metrics-port={self.query_metrics_port}"]
            self._launch("query", [*LOREDB, *query])
            public = [f"--port={self.port}", "--grpc-port=0", "--http-port=0"]
            gateway = ["gateway", f"--query=127.0.0.1:{query_port}", *public]
            self._launch("gateway", [*LOREDB, *gateway])
            yield self
        finally:
            self.kill(*self.processes)

    def add_shard(self, nodes: int, *flags: str) -> None:
        """Start the next shard's nodes, which are named node-0a, node-0b and so on."""
        shard = len(self.shards)
        names = [f"node-{shard}{letter}" for letter in ascii_lowercase[:nodes]]
        self.shards[shard] = names
        for name in names:
            address = self.network.add_host(name)
            command = [
                *self._launcher,
                "storage",
                f"--data-dir={self.folder / name}",
                f"--bind={address}",
                f"--shard={shard}",
                f"--node-name={name}",
                f"--founder={names[0]}",
                *flags,
            ]
            self._launch(name, self.network.command_on(name, command))

    def start(self, *names: str) -> None:
        """Start processes that have been killed. This does not wait for them to listen."""
        environment = clean_environment(as_variables(self._settings))
        for name in names:
            with (self.folder / f"{name}.log").open("ab") as log:
                self.processes[name] = subprocess.Popen(
                    self._commands[name], stdout=log, stderr=log, env=environment
                )

    def send(self, number: signal.Signals, *names: str) -> None:
        """Send a signal to some processes."""
        for name in names:
            self.processes[name].send_signal(number)

    def kill(self, *names: str, how: signal.Signals = signal.SIGKILL) -> None:
        """End some processes at the same moment, and wait until they have gone."""
        self.send(how, *names)
        for name in names:
            self.processes.pop(name).wait(60)

    def status(self, shard: int) -> Json:
        """Give a shard's part of `cluster_status`. One that is not listed yet has no nodes."""
        statuses: list[Json] = self.client.call("cluster_status")["shards"]
        for status in statuses:
            if status["shard"] == shard:
                return status
        return {"nodes": [], "obstacle": "?"}

    def leader(self, shard: int) -> str:
        """Wait until a shard has a leader, and return its name."""

        def leaders() -> list[str]:
            return [node["name"] for node in self.status(shard)["nodes"] if node["leader"]]

        return wait_until(leaders, f"shard {shard} has a leader")[0]

    def settle(self) -> None:
        """Wait until every shard takes writes, and all of its nodes are in sync."""
        wait_until(lambda: all(map(self._is_settled, self.shards)), "every node is in sync")

    def _is_settled(self, shard: int) -> bool:
        status = self.status(shard)
        nodes = status["nodes"]
        if status["obstacle"] or len(nodes) != len(self.shards[shard]):
            return False
        return all(node["in_sync"] and "seq" in node for node in nodes)

    def _launch_etcd(self, tls: Path | None) -> None:
        """Start etcd's members, and add to the settings how to reach them."""
        scheme = "https" if tls else "http"
        urls = {name: f"{scheme}://{self.hosts['etcd']}:{free_port()}" for name in ETCD_MEMBERS}
        peer_urls = {name: f"http://127.0.0.1:{free_port()}" for name in ETCD_MEMBERS}
        self._settings["etcd"] = ",".join(urls.values())
        members = ",".join(f"{name}={url}" for name, url in peer_urls.items())
        common_flags = [f"--initial-cluster={members}"]
        if tls:
            self._settings["etcd_tls_ca"] = tls / "ca.crt"
            self._settings["etcd_tls_cert"] = tls / "tls.crt"
            self._settings["etcd_tls_key"] = tls / "tls.key"
            common_flags += [
                f"--trusted-ca-file={tls / 'ca.crt'}",
                f"--cert-file={tls / 'tls.crt'}",
                f"--key-file={tls / 'tls.key'}",
            ]
        for name in ETCD_MEMBERS:
            flags = [
                f"--name={name}",
                f"--data-dir={self.folder / name}",
                f"--listen-peer-urls={peer_urls[name]}",
                f"--initial-advertise-peer-urls={peer_urls[name]}",
                f"--listen-client-urls={urls[name]}",
                f"--advertise-client-urls={urls[name]}",
            ]
            self._launch(name, ["etcd", *flags, *common_flags])

    def _launch(self, name: str, command: list[str]) -> None:
        self._commands[name] = command
        self.start(name)
