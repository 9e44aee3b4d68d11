import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support import Wire, eventually


@pytest.fixture(scope="session")
def disk_library(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the faulty disk needs Linux")
    library = tmp_path_factory.mktemp("disk") / "disk.so"
    source = Path(__file__).with_name("disk.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


@pytest.fixture
def on_faulty_disk(launch, disk_library, tmp_path):
    """Starts a server, and gives it a `cut_power` that kills it and drops its unsynced bytes."""

    def start(**settings):
        (server := launch(**settings)).stop()
        server.environment |= {"LD_PRELOAD": str(disk_library), "FAULTY_DISK": str(tmp_path)}

        def cut_power(keep_more=0):
            server.kill()
            lines = (tmp_path / "synced").read_text().splitlines()
            synced = {path: int(size) for size, path in (line.split(" ", 1) for line in lines)}
            for log in server.data_dir.glob("loredb.db/*.log"):
                log.write_bytes(log.read_bytes()[: synced.get(str(log), 0) + keep_more])

        server.cut_power = cut_power
        return server

    return start


@pytest.fixture
def write_until():
    """Calls `stop` amid several connections' writes, and gives what was acknowledged."""

    def run(server, count, stop):
        acknowledged = {}

        def write(name):
            try:
                wire = Wire(server.port)
                while True:
                    text = f"written by {name} after {len(acknowledged)}"
                    acknowledged[wire.put(text, embedding=[1, name, 0, 0])] = text
            except (OSError, ValueError, AssertionError):
                return

        writers = [threading.Thread(target=write, args=(n,)) for n in range(4)]
        for writer in writers:
            writer.start()
        eventually(lambda: len(acknowledged) >= count or not any(w.is_alive() for w in writers))
        stop()
        for writer in writers:
            writer.join()
        return acknowledged

    return run
