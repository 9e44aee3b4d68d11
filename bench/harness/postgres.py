"""A real PostgreSQL on loopback, for the benchmarks and the tests. Its programs must be on PATH."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.harness.deployment import free_port


class LocalPostgres:
    """A cluster whose superuser, `postgres`, needs no password. Other roles need theirs."""

    def __init__(self, folder: Path, settings: dict[str, str]) -> None:
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}"
        self._folder = folder
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        place = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")
        with (folder / "data" / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in (place | settings).items())
        rules = "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        (folder / "data" / "pg_hba.conf").write_text(rules)

    def start(self) -> None:
        """Start it, and wait until it takes connections."""
        self._run("pg_ctl", "start", "--log=log")

    def stop(self) -> None:
        """End it as a crash would, without a checkpoint or waiting for clients."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, *command: str) -> None:
        subprocess.run(
            [*command, "--pgdata=data"],
            cwd=self._folder,
            user=self._user,
            check=True,
            stdout=subprocess.DEVNULL,
        )


@contextmanager
def temporary_postgres(**settings: str) -> Iterator[LocalPostgres]:
    """Run a new cluster, with these of PostgreSQL's settings, for the length of a block."""
    with TemporaryDirectory() as folder:
        postgres = LocalPostgres(Path(folder), settings)
        postgres.start()
        try:
            yield postgres
        finally:
            postgres.stop()
