"""Running the docs' code blocks as a reader would. It needs a network of its own.

A `sh` or `python` block is run alone. A page's `console` blocks, which show commands with their
output, are one session. A block is left out if the line before it is `<!-- not run: WHY -->`.
"""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil

from bench.harness.deployment import LOREDB
from loredb_server.settings import read_settings
from tests.support import ROOT, Wire, eventually, git

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SERVER = re.compile(r"loredb (serve|storage|query|gateway|--data-dir)\b(?!.*--encrypt-migrate)")
ENDLESS = re.compile(r"loredb watch|curl -N")
# These need a registry, a kubelet, a service manager or a certificate for another host.
NOT_RUN = re.compile(r"docker |helm |kubectl |loredb service |loredb login \S+ --tls|pip ")
NEEDS_ETCD = re.compile(r".*--etcd |loredb cluster ")  # which tests/system/cluster has
NEEDS_AN_AGENT = "loredb distil"  # which tests/system/hosts has
PLACEHOLDERS = {
    "cd your-project": "true",
    "loredb init": "loredb init --yes --agent claude",
    "loredb import --agent codex": "LOREDB_NAMESPACE= loredb import --agent codex",
    "PRIMARY": "127.0.0.1",
    "SESSION": "monday",
    "old-host:9470": "127.0.0.1:9600",
    "3f2a9c01b7de": "$(loredb token list | awk '/dev1/ {print $1}')",
    "DATA_DIR": "stopped",
    "2026-03-04T15:30": "$SEEDED",
}
DUMP = "import json, os; print(json.dumps(dict(os.environ)))"
PREAMBLE = """
from langgraph.graph import START, StateGraph
from loredb_client import Client
memory = client = Client(namespace="shop")
memory.remember("to do", key="todo/7")
march, april, may = 1, 2, 3
builder = StateGraph(dict).add_node("step", lambda state: state).add_edge(START, "step")
"""


def blocks_of(text, language):
    found = re.findall(rf"(?ms)^(<!-- not run: [^\n]*\n)?```{language}\n(.*?)^```", text)
    return [block for excuse, block in found if not excuse]


class Terminal:
    """A shell in a small project, with an empty home."""

    def __init__(self, folder, cleanup):
        self.project = folder / "shop"
        self.cleanup = cleanup
        path = f"{Path(LOREDB[0]).parent}:{os.environ['PATH']}"
        models = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
        usual = {
            k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "LOREDB", "AEGIS"))
        }
        own = {"HOME": str(folder), "PATH": path, "HF_HOME": models, "HF_HUB_OFFLINE": "1"}
        self.environment = usual | own
        cleanup.callback(self.stop_the_server_on_demand)
        git(self.project, "init")
        git(self.project, "commit", "--allow-empty", "-m", "Use Postgres, because of refunds")
        (self.project / "notes.csv").write_text("text\nWe ship on Tuesdays\n")
        (folder / ".claude/projects").mkdir(parents=True)
        (folder / ".claude/projects/notes.md").write_text("Lint first")

    def run(self, line):
        """Run a line that must succeed, keep the variables that it exports, and give its output."""
        script = f"exec 2>&1; set -eo pipefail; {line}\necho; {sys.executable} -c '{DUMP}'"
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert done.returncode == 0 and '"ok":false' not in done.stdout, (line, done.stdout)
        output, _, variables = done.stdout.rstrip().rpartition("\n")
        self.environment = json.loads(variables)
        return output

    def start(self, line, state=psutil.CONN_LISTEN):
        process = psutil.Popen(
            ["bash", "-c", line], cwd=self.project, env=self.environment, start_new_session=True
        )
        self.cleanup.callback(self.stop, process)

        def has_its_socket():
            assert process.poll() is None, line
            return any(each.status == state for each in process.net_connections())

        eventually(has_its_socket)
        return process

    def stop(self, process, how=signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, how)
        process.wait()

    def stop_the_server_on_demand(self):
        if any(self.project.parent.rglob("loredb.ondemand")):
            self.run("loredb service stop")

    def serve(self, flags="", port=9470):
        server = self.start(f"loredb serve {flags}")
        eventually(lambda: any(each.laddr.port == port for each in server.net_connections()))
        return server


def prepare(terminal, block):
    """Set up what the text around a block takes for granted."""
    if "DATA_DIR --" in block or "--encrypt-migrate" in block:
        earlier = terminal.serve("--data-dir stopped" if "DATA_DIR" in block else "")
        terminal.stop(earlier, signal.SIGTERM)
    if "old-host" in block:
        terminal.start("loredb --data-dir old --port 9600")
    if not SERVER.search(block):
        terminal.serve()
        terminal.environment["LOREDB_NAMESPACE"] = "shop"
        wire = Wire(9470, agent_id="shop")
        wire.put_many([{"data": f"Note {number}"} for number in range(42)])
        wire.ok("relate", from_id=41, to_id=17, kind="conflicts")
        terminal.environment["SEEDED"] = datetime.now(UTC).isoformat()


def run_shell_block(terminal, block):
    lines = [without_comment(each) for each in block.replace("\\\n", "").splitlines()]
    lines = [line for line in lines if line and not NOT_RUN.match(line)]
    if any(not (line.startswith("make ") or NEEDS_ETCD.match(line)) for line in lines):
        prepare(terminal, "\n".join(lines))
    for line in map(filled_in, lines):
        if line.startswith("make "):
            terminal.run(f"make --dry-run --directory {shlex.quote(str(ROOT))} {line[5:]}")
        elif line.startswith("loredb cluster "):
            terminal.run(f"{line} --help")
        elif NEEDS_ETCD.match(line):
            _, role, *flags = shlex.split(line)
            read_settings(role, flags)
        elif line == NEEDS_AN_AGENT:
            terminal.run(f"{line} --dry-run")
        elif ENDLESS.match(line):
            terminal.start(line, psutil.CONN_ESTABLISHED)
        elif SERVER.search(line):
            terminal.start(line)
        else:
            terminal.run(line)


def run_python_block(terminal, block):
    terminal.serve()
    terminal.run(f"python -c {shlex.quote(PREAMBLE + block)}")


def run_session(terminal, blocks):
    """Run the commands of `console` blocks in order, and compare what each prints."""
    for step in re.split(r"(?m)^\$ ", "".join(blocks).replace("\\\n", ""))[1:]:
        line, _, shown = step.partition("\n")
        if not NOT_RUN.match(line):
            printed = terminal.run(filled_in(without_comment(line)))
            assert shows(shown, printed), f"$ {line}\n{printed}"


def shows(shown, printed):
    """Tell whether the docs show what was printed. In them, `…` stands for any text."""
    parts = [re.escape(part.strip()) for part in _steady(shown).split("…")]
    return re.fullmatch(".*".join(parts), _steady(printed)) is not None


def _steady(text):
    """Take out what differs from run to run: spacing, numbers, and ids in hexadecimal."""
    return re.sub(r"[0-9a-f]{10,}|\d+", "0", " ".join(text.split()))


def without_comment(line):
    return re.sub(r"(^|\s+)# .*", "", line)


def filled_in(line):
    for placeholder, value in PLACEHOLDERS.items():
        line = line.replace(placeholder, value)
    return line
