"""A bridge on which each storage node has a network namespace, so that it can be cut off.

It must run under scripts/isolated.sh, which gives it a network of its own to build on.
"""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

_numbers = count(1)


class Network:
    """One subnet. Everything but the storage nodes is on the bridge, as "clients" or "etcd"."""

    def __init__(self) -> None:
        if "HOSTS" not in os.environ:
            raise SystemExit("run this through make, which gives it a network of its own")
        self._number = next(_numbers)  # so that one process can make several
        self._bridge = f"br{self._number}"
        self.hosts = {"clients": self._address(1), "etcd": self._address(2)}

    def create(self) -> None:
        """Make the bridge."""
        if self._number == 1:  # `ip netns` keeps its names here
            subprocess.run(["mount", "-t", "tmpfs", "none", "/run"], check=True)
        _ip(f"link add {self._bridge} up type bridge")
        for address in self.hosts.values():
            _ip(f"address add {address}/24 dev {self._bridge}")

    def add_host(self, name: str) -> str:
        """Make a namespace that is joined to the bridge, and return its address."""
        address = self._address(len(self.hosts) + 10)
        self.hosts[name] = address
        namespace = self._namespace(name)
        _ip(f"netns add {namespace}")
        _ip(f"link add {namespace} up master {self._bridge} type veth peer eth0 netns {namespace}")
        _ip(f"-n {namespace} address add {address}/24 dev eth0")
        _ip(f"-n {namespace} link set eth0 up")
        _ip(f"-n {namespace} link set lo up")
        return address

    def command_on(self, name: str, command: Sequence[str]) -> list[str]:
        """Make a command run in a host's namespace."""
        return ["ip", "netns", "exec", self._namespace(name), *command]

    @contextmanager
    def partitioned(self, name: str, others: Sequence[str]) -> Iterator[None]:
        """Make one host's packets to some others vanish, for the length of a block."""
        for other in others:
            _ip(f"-n {self._namespace(name)} route add blackhole {self.hosts[other]}")
        yield
        for other in others:
            _ip(f"-n {self._namespace(name)} route del blackhole {self.hosts[other]}")

    def _address(self, last_byte: int) -> str:
        return f"10.99.{self._number}.{last_byte}"

    def _namespace(self, name: str) -> str:
        return f"{name}-{self._number}"


def _ip(arguments: str) -> None:
    subprocess.run(["ip", *arguments.split()], check=True)
