"""The account that an import ends with, its progress, and its limits."""

import json
import os
import pty
import re
import signal
import subprocess
import zipfile
from contextlib import suppress
from functools import partial

import pytest

from bench.harness.deployment import LOREDB
from bench.harness.host import user_environment
from loredb_client import Client
from tests.transfer.running import counts, write


@pytest.fixture
def environment(team, project, tmp_path):
    return user_environment(tmp_path, {"port": team.port, "token": "root", "namespace": project})


def test_the_account_as_a_person_reads_it(environment, tmp_path):
    files = {
        "a.md": "The password is Tulip-4242",
        "CHANGELOG.md": "1.0",
        "b.csv": "text,date\nx,soon",
    }
    write(tmp_path / "notes", files | {"c.csv": "text\nРелиз по пятницам\n".encode("cp1251")})
    command = [*LOREDB, "import", "notes"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (
        1,
        "4 read: 2 added, 0 unchanged, 1 skipped, 1 refused; 1 redacted\n",
    )
    assert done.stderr.splitlines() == [
        "1 redacted: a secret or a private passage was taken out (notes/a.md (the top))",
        "1 skipped: a changelog (notes/CHANGELOG.md)",
        "Read notes/c.csv as Windows-1251. If that is wrong, import it again with --encoding.",
        "notes/b.csv:2: date is 'soon': that is not a date, or its zone is unknown",
    ]


def test_an_interrupted_import_gives_its_account_and_resumes(launch, tmp_path):
    port = launch().port
    client = Client(port=port, namespace="n")
    environment = user_environment(tmp_path, {"port": port, "namespace": "n"}) | {"TERM": "xterm"}
    write(tmp_path, {"a.csv": "text\n" + "".join(f"Row {number}\n" for number in range(8000))})
    command = [*LOREDB, "import", "a.csv", "--json"]
    terminal, its_end = pty.openpty()
    where = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE}
    # A shell makes its background jobs, which these tests may be, deaf to Ctrl-C.
    hearing = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=its_end, preexec_fn=hearing, **where) as process:
        os.close(its_end)
        shown = b""
        while not re.search(rb"\b[1-9]\d?%", re.sub(rb"\x1b\[[\d;]*m", b" ", shown)):
            shown += os.read(terminal, 4096)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):  # a terminal's way to end
            while os.read(terminal, 4096):
                pass
        stopped = json.loads(process.stdout.read())
    os.close(terminal)
    assert b"/70.9 kB" in shown
    assert (stopped["ok"], stopped["stopped_by"]) == (False, "Ctrl-C")
    assert 0 < stopped["added"] <= client.count() < 8000
    again = json.loads(subprocess.run(command, **where).stdout)
    assert (again["added"] + again["unchanged"], client.count()) == (8000, 8000)


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
def test_an_archive_that_unpacks_past_the_limit_is_refused_unopened(run, tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("conversations.json", "[]")
        archive.infolist()[0].file_size = 3 << 30  # what its directory will say
    assert "unpacks to 3,072 MiB, and the limit is" in run("import", name)["faults"][0]


def test_a_member_that_is_larger_than_it_says_is_refused_alone(run, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.md", "x" * 10**7)
        archive.writestr("b.md", "Fine.")
        archive.infolist()[0].file_size = 10
    assert counts(run("import", "a.zip")) == {"added": 1, "refused": 1}
