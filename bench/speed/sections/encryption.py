"""What encryption at rest adds to each kind of request."""

from secrets import token_hex
from statistics import median
from tempfile import NamedTemporaryFile

from bench.datasets.workload import Workload
from bench.harness.tables import Row, table
from bench.speed.runner import load, time_kind
from bench.speed.servers import LocalServer, local_server
from bench.speed.targets import Section, verdict

KINDS = ("vector", "text", "tag", "get", "insert")
ROUNDS = 11
ROUND_S = 0.5
MAX_COST = 0.15
HEADINGS = ("Work", "Plain", "Encrypted", "Cost", f"Under {MAX_COST:.0%}")


def measure(records: int) -> Section:
    """Give a plain server and an encrypted one the same work."""
    workload = Workload(records)
    with NamedTemporaryFile("w") as key:
        print(token_hex(32), file=key, flush=True)
        with (
            local_server("flags") as plain,
            local_server("flags", encryption_key_file=key.name) as encrypted,
        ):
            plain_ms = 1000 / load(plain.connect(), workload).per_second
            encrypted_ms = 1000 / load(encrypted.connect(), workload).per_second
            rows = [_row("bulk load, a record", plain_ms, encrypted_ms)]
            rows += [_compare(plain, encrypted, workload, kind) for kind in KINDS]
    return Section(table(HEADINGS, rows))


def _compare(plain: LocalServer, encrypted: LocalServer, workload: Workload, kind: str) -> Row:
    """Time the servers by turns, so that any drift in the machine's speed falls on both."""
    plain_ms = []
    encrypted_ms = []
    for _ in range(ROUNDS):
        plain_ms.append(time_kind(plain.connect, workload, kind, seconds=ROUND_S).median)
        encrypted_ms.append(time_kind(encrypted.connect, workload, kind, seconds=ROUND_S).median)
    return _row(kind, median(plain_ms), median(encrypted_ms))


def _row(name: str, plain_ms: float, encrypted_ms: float) -> Row:
    cost = encrypted_ms / plain_ms - 1
    return name, f"{plain_ms:.3f}", f"{encrypted_ms:.3f}", f"{cost:+.0%}", verdict(cost < MAX_COST)
