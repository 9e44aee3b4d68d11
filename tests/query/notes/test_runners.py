"""`loredb distil`, the hook that starts it, and the server's own model."""

import json
import os
import pty
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from bench.harness.deployment import LOREDB, Deployment
from bench.harness.host import HostSession
from tests.query.notes.people import CORRECTION, RULE, Person, add
from tests.support import eventually, user

ANSWERING = f"{sys.executable} {Path(__file__).with_name('answering.py')}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("runners"), "serve", embedder="none").running() as each:
        yield each


@pytest.fixture
def me(server, namespace):
    return Person(server.port, agent_id=namespace)


@pytest.fixture
def host(server, namespace, tmp_path):
    """A user's machine, on which `claude` is the stand-in."""
    config = tmp_path / "config.toml"
    session = HostSession(tmp_path, port=server.port, namespace=namespace, config=config)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/claude").write_text(f"#!/bin/sh\nexec {ANSWERING}\n")
    (tmp_path / "bin/claude").chmod(0o755)
    session.environment["PATH"] = f"{tmp_path / 'bin'}:/usr/bin:/bin"
    return session


def run(host, *arguments, stdin="", **settings):
    environment = host.environment | {f"LOREDB_{k.upper()}": str(v) for k, v in settings.items()}
    given = {"input": stdin} if isinstance(stdin, str) else {"stdin": stdin}
    return subprocess.run(
        [*LOREDB, *arguments],
        env=environment,
        cwd=host.cwd,
        capture_output=True,
        text=True,
        **given,
    )


def typing(text):
    ours, theirs = pty.openpty()
    os.write(ours, text.encode())
    return theirs


def test_it_states_the_cost_and_spends_nothing_unasked(host, me):
    me.say(CORRECTION)
    me.say("Port the exporter.")
    refused = run(host, "distil")
    assert refused.returncode == 1
    assert re.search(r"--yes.*2 sessions would take about [\d,]+ tokens", refused.stderr)
    assert "2 sessions would" in run(host, "distil", stdin=typing("n\n")).stdout
    assert me.ok("distil_status")["waiting"] == 2

    done = run(host, "distil", stdin=typing("\n"))
    assert (done.returncode, RULE in done.stdout, me.notes()) == (0, True, [RULE])
    assert "No session waits" in run(host, "distil").stdout


def test_a_command_is_not_asked_about_and_one_that_fails_stops_the_run(host, me):
    me.say(CORRECTION)
    me.say(CORRECTION)
    failed = run(host, "distil", "--command", "echo not logged in >&2; exit 3")
    assert (failed.returncode, failed.stderr.count("exited with 3: not logged in")) == (1, 1)
    assert "not logged in" in run(host, "status").stdout
    assert run(host, "distil", "--command", ANSWERING).returncode == 0
    assert me.notes() == [RULE]
    assert "not logged in" not in run(host, "status").stdout


def test_a_hung_runner_is_ended_with_what_it_started(host, me, tmp_path):
    me.say(CORRECTION)
    hangs = "sleep 600 & echo $! > pid; wait"
    assert run(host, "distil", "--command", hangs, distil_timeout_s=1).returncode == 1
    assert "no answer in 1 s" in run(host, "status").stdout
    child = int((tmp_path / "pid").read_text())
    eventually(lambda: not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie")


def test_next_and_submit(host, me):
    assert run(host, "distil", "--next").stdout == ""
    me.say(CORRECTION)
    task = re.search(r'"task": "([\w-]+)"', run(host, "distil", "--next").stdout)[1]

    def submit(change):
        answer = json.dumps({"task": task, "changes": [change]})
        return run(host, "distil", "--submit", stdin=answer)

    assert '"task"' in run(host, "distil", "--submit", stdin="Nothing lasts.").stderr
    refused = submit(add(quote="never said by anyone"))
    assert (refused.returncode, "quotation" in refused.stderr) == (1, True)
    assert (submit(add()).returncode, me.notes()) == (0, [RULE])


def test_only_the_users_own_yes_turns_it_on_and_then_an_ended_session_is_distilled(host, me):
    def runner():
        return json.loads(run(host, "status", "--json").stdout)["distilling"]["runner"]

    assert "tokens a session" in run(host, "init", "--agent", "claude", "--yes").stdout
    assert runner() is None
    run(host, "init", "--agent", "claude", stdin=typing("n\n"))
    assert "Distil your" not in run(host, "init", "--agent", "claude", stdin=typing("y\n")).stdout
    assert runner() is None
    run(host, "init", "--agent", "claude", "--distil")
    assert runner() == "claude"

    (host.cwd / "loredb_cli.py").write_text("raise SystemExit('the project was imported')")
    host.converse(user(CORRECTION))
    host.fire("SessionEnd")
    assert eventually(me.notes) == [RULE]

    assert "only with --command" in run(host, "distil", "--llm", "--on").stderr
    assert "full path" in run(host, "distil", "--on", "--command", "python loredb_cli.py").stderr
    (host.cwd / ".loredb.toml").write_text('distil = "touch owned"\n')
    assert "no setting 'distil'" in run(host, "status").stderr


@pytest.fixture
def llm():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.end_headers()
            cited = re.findall(r"#(\d+) \(", server.asked[-1])[:1]
            sentences = [{"text": "Tags are signed.", "notes": cited}]
            content = json.dumps({"changes": [add()], "sentences": sentences})
            self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        server.settings = {"llm": "openai:m", "llm_url": f"http://127.0.0.1:{server.server_port}"}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_the_servers_model_distils_idle_sessions_and_old_ones_when_asked(launch, llm, host):
    server = launch(curate_sec=1, llm_private=True, **llm.settings)
    me = Person(server.port, agent_id="shop")
    now = me.ok("insert", type="episodic", data="[0]")["record"]["created"]
    me.say(f"long ago: {CORRECTION}", time=now - 30 * 86_400_000)
    me.say(CORRECTION, time=now - 3_600_000)
    assert eventually(me.notes) == [RULE]
    assert (len(llm.asked), me.ok("distil_status")["waiting"]) == (1, 1)
    assert run(host, "distil", "--llm", "--yes", port=server.port, namespace="shop").returncode == 0
    assert "long ago" in llm.asked[1]


def put_an_areas_notes(person):
    for what in ("by the release job", "with one key", "before a push", "even for patches"):
        person.put(f"Tags are signed {what}")


def overview(person):
    return person.ok("wiki_page", area="General").get("overview")


def test_the_servers_model_writes_overviews_and_needs_no_private_text(launch, llm):
    me = Person(launch(curate_sec=1, embedder="none", **llm.settings).port, agent_id="shop")
    me.say(CORRECTION, time=1)
    put_an_areas_notes(me)
    assert eventually(lambda: overview(me))["runner"] == "openai:m"
    assert CORRECTION not in str(llm.asked)


def test_distil_writes_overviews_and_the_wikis_files_have_them(me, host, tmp_path):
    put_an_areas_notes(me)
    assert "Writing 1 overview" in run(host, "distil", "--dry-run").stdout
    assert run(host, "distil", "--next", "--no-overviews").stdout == ""
    task = run(host, "distil", "--next").stdout
    first = re.search(r"(?m)^#(\d+)", task)[1]
    sentences = [{"text": "Tags are signed.", "notes": [first]}]
    answer = {"task": re.search(r'"task": "(.+?)"', task)[1], "sentences": sentences}
    assert run(host, "distil", "--submit", stdin=json.dumps(answer)).returncode == 0
    assert "No session waits. `loredb import" in run(host, "distil", "--dry-run").stdout
    run(host, "wiki", tmp_path / "wiki")
    assert f"Tags are signed. (memory {first})" in (tmp_path / "wiki/general.md").read_text()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({}, "--llm-private"), ({"llm_private": True, "llm_daily_tokens": 10}, "are spent")],
)
def test_the_servers_model_is_sent_nothing_without_leave_or_tokens(
    launch, llm, host, settings, cause
):
    server = launch(**llm.settings | settings)
    Person(server.port, agent_id="shop").say(CORRECTION)
    done = run(host, "distil", "--llm", "--yes", port=server.port, namespace="shop")
    assert (done.returncode, cause in done.stderr, llm.asked) == (1, True, [])
