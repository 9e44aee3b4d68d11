"""What encryption at rest adds to each kind of request."""

from secrets import token_hex
from tempfile import NamedTemporaryFile

from bench.harness.tables import Row, table
from bench.speed.lab import Lab
from bench.speed.report import Section
from bench.speed.servers import local_server
from bench.speed.turns import LocalSubject, load_in_turns, time_inserts, time_reads
from loredb_cli.loadtest.report import figure

READS = ("vector", "text", "tag", "get")
REQUESTS = 2000
HEADINGS = ("Work", "Plain", "Encrypted", "Cost")


def measure(lab: Lab) -> Section:
    """Give a plain server and an encrypted one the same work."""
    requests = lab.scaled(REQUESTS)
    with NamedTemporaryFile("w") as key:
        print(token_hex(32), file=key, flush=True)
        with (
            local_server("flags") as plain,
            local_server("flags", encryption_key_file=key.name) as encrypted,
        ):
            subjects = [
                LocalSubject("plain", plain.connect(), lab.workload(), plain),
                LocalSubject("encrypted", encrypted.connect(), lab.workload(), encrypted),
            ]
            load_in_turns(subjects)
            timings = {kind: time_reads(subjects, kind, requests) for kind in READS}
            timings["insert"] = time_inserts(subjects, requests)
    rows = [_row("bulk load, a record", *(1000 / each.loading.per_second for each in subjects))]
    for kind, (plain_timing, encrypted_timing) in timings.items():
        rows.append(_row(kind, plain_timing.median, encrypted_timing.median))
    return Section(table(HEADINGS, rows))


def _row(name: str, plain_ms: float, encrypted_ms: float) -> Row:
    return name, figure(plain_ms), figure(encrypted_ms), f"{encrypted_ms / plain_ms - 1:+.0%}"
