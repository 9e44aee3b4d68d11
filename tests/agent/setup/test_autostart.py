"""A user's own server, which `loredb init` arranges to have started on demand."""

import socket
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.harness.deployment import LOREDB, Deployment, free_port, wait_for_port
from bench.harness.host import HostSession
from loredb.settings.client import read_client_settings
from tests.support import eventually, git, kill_and_wait, on_demand_servers, user

NOTE = "Orders live in Postgres, as refunds need transactions"


class Solo:
    """A user with one project, whose own server would have a free port and no model."""

    def __init__(self, home):
        self.home = home
        self.project = home / "shop"
        self.data_dir = home / ".local/share/loredb/data"
        self.config = home / ".config/loredb/config.toml"
        self.port = free_port()
        git(self.project, "init")
        git(self.project, "remote", "add", "origin", "git@example.com:acme/shop.git")
        self.config.parent.mkdir(parents=True)
        self.config.write_text(
            f"[server]\nport = {self.port}\ngrpc_port = 0\nhttp_port = 0\nembedder = 'none'\n"
            f"[client]\nport = {self.port}\n"
        )
        self.environment = self.session().environment

    def session(self):
        return HostSession(self.home, self.project, autostart="")

    def run(self, *arguments, program=LOREDB, **variables):
        return subprocess.run(
            [*program, *map(str, arguments)],
            cwd=self.project,
            env=self.environment | variables,
            input="",
            capture_output=True,
            text=True,
        )

    def init(self, *flags, **variables):
        return self.run("init", "--agent", "claude", *flags, **variables)

    def serve(self, *flags):
        server = subprocess.Popen(
            [*LOREDB, "serve", *flags], env=self.environment, stdout=subprocess.PIPE, text=True
        )
        assert "is ready" in server.stdout.readline()
        return server

    def stand_in_for_aegisdb(self, *flags):
        """Run a server in AegisDB's form until it listens, and stop it."""
        log = self.home / "aegisdb.log"
        with log.open("w") as output:
            server = subprocess.Popen(
                [*LOREDB, *flags], cwd=self.project, env=self.environment, stderr=output
            )
        try:
            wait_for_port(self.port, server, log)
        finally:
            server.terminate()
            server.wait()

    def has_autostart(self):
        return tomllib.loads(self.config.read_text())["client"].get("autostart")

    def servers(self):
        return on_demand_servers(self.data_dir)

    def reboot(self):
        for server in self.servers():
            kill_and_wait(server)
        eventually(lambda: not self.servers())


@pytest.fixture
def solo(tmp_path):
    user = Solo(tmp_path)
    yield user
    user.reboot()


def test_after_init_and_a_reboot_hooks_start_one_server_and_the_session_is_briefed(solo):
    assert solo.init().stderr.count("no answer") == 0
    assert solo.run("remember", NOTE).returncode == 0
    solo.reboot()

    sessions = [solo.session() for _ in range(3)]
    with ThreadPoolExecutor() as threads:
        starts = list(threads.map(lambda each: each.fire("SessionStart"), sessions))
    assert "doctor" not in str(starts)
    eventually(solo.servers)
    assert solo.run("stats").returncode == 0
    assert len(solo.servers()) == 1
    told = str(starts[0]) + sessions[0].context("UserPromptSubmit", prompt="Fix the typo")
    assert NOTE in told


def test_what_is_said_while_it_starts_is_not_lost(solo):
    solo.init()
    solo.reboot()
    session = solo.session()
    session.converse(user("The ledger is kept in Zanzibar"))
    assert solo.run("stats").returncode == 0
    session.fire("SessionEnd")
    assert "Zanzibar" in solo.run("recall", "where is the ledger kept?").stdout


def test_the_python_client_starts_it_too_unless_it_is_given_an_address(solo):
    solo.init()
    assert "Stopped" in solo.run("service", "stop").stdout
    assert not solo.servers()
    python = [sys.executable, "-c"]
    ping = "import loredb_client; loredb_client.Client({}).ping()"
    assert "no answer" in solo.run(ping.format(f"port={solo.port}"), program=python).stderr
    assert "no answer" in solo.run("stats", LOREDB_AUTOSTART="off").stderr
    assert not solo.servers()
    assert solo.run(ping.format(""), program=python).returncode == 0


def test_serve_takes_over_and_gives_back(solo):
    solo.init()
    solo.run("remember", NOTE)
    other_data = solo.run("serve", "--data-dir", solo.home / "other")
    assert "`loredb service stop`" in other_data.stderr
    with solo.serve() as foreground:
        try:
            assert not solo.servers()
            assert NOTE in solo.run("recall", "orders").stdout
        finally:
            foreground.terminate()
    assert NOTE in solo.run("recall", "orders").stdout


def test_init_beside_the_users_own_running_server_turns_it_on(solo):
    with solo.serve() as foreground:
        solo.init()
        foreground.terminate()
    assert solo.has_autostart()


def test_init_leaves_it_off_where_the_server_may_be_anothers(solo):
    solo.init("--dry-run")
    solo.init(LOREDB_TOKEN="for-a-tunnel-that-is-down")
    solo.init("--port", free_port())
    assert not solo.has_autostart()
    assert not solo.data_dir.exists()


def test_init_leaves_it_off_beside_a_server_with_other_data(solo, launch):
    container = launch()
    solo.config.write_text(solo.config.read_text().replace(str(solo.port), str(container.port)))
    assert solo.init().returncode == 0
    assert not solo.has_autostart()


def test_a_tunnel_that_drops_is_not_replaced_by_the_users_own_server(solo):
    solo.init()
    solo.run("service", "stop")
    assert "no answer" in solo.run("stats", LOREDB_TOKEN="for-the-team").stderr
    team = Deployment(solo.home / "team", embedder="none")
    team.ports["flags"] = solo.port
    with team.running():
        assert solo.run("login", f"localhost:{solo.port}", "--default").returncode == 0
    solo.session().fire("SessionStart")
    assert "no answer" in solo.run("stats").stderr
    assert not solo.servers()


def test_a_login_to_the_users_own_server_keeps_it_starting(solo):
    solo.init()
    token = solo.run("token", "add", "ops", "--admin").stdout.strip()
    solo.run("login", f"localhost:{solo.port}", "--default", "--token", token)
    solo.reboot()
    assert solo.run("stats").returncode == 0


@pytest.mark.parametrize(
    "sign", [".local/state/loredb/agent", ".local/share/loredb/data/loredb.db"]
)
def test_init_does_not_turn_it_on_unasked_for_someone_who_has_had_a_server(solo, sign):
    (solo.home / sign).mkdir(parents=True)
    assert "autostart = true" in solo.init("--yes").stdout
    assert not solo.has_autostart()


def test_init_does_not_turn_it_on_if_that_would_drop_a_flag_or_a_variable(solo):
    assert "LOREDB_RETENTION_DAYS" in solo.init(LOREDB_RETENTION_DAYS="0").stderr
    with solo.serve("--retention-days=0") as foreground:
        told = solo.init("--yes").stderr
        foreground.terminate()
    assert "--retention-days" in told
    assert not solo.has_autostart()


def test_old_data_is_not_served_after_a_restored_directory_was(solo):
    solo.init()
    restored = solo.home / "restored"
    solo.run("backup", solo.home / "monday")
    told = solo.run("restore", solo.home / "monday", "--data-dir", restored).stderr
    assert f'data_dir = "{restored}"' in told
    solo.run("service", "stop")
    with solo.serve(f"--data-dir={restored}") as foreground:
        solo.run("remember", NOTE)
        foreground.terminate()
    assert "had --data-dir: put that under [server]" in solo.run("stats").stderr

    saved = solo.config.read_text().replace("[server]", f"[server]\ndata_dir = '{restored}'")
    solo.config.write_text(saved)
    solo.data_dir = restored
    assert NOTE in solo.run("recall", "orders").stdout


def test_a_server_in_aegisdbs_form_counts_only_if_it_had_the_users_own_data(solo):
    solo.init()
    solo.run("remember", NOTE)
    solo.run("service", "stop")
    solo.stand_in_for_aegisdb()
    assert NOTE in solo.run("recall", "orders").stdout

    solo.run("service", "stop")
    solo.stand_in_for_aegisdb(f"--data-dir={solo.data_dir}", "--retention-days=0")
    assert "--retention-days" in solo.run("stats").stderr
    solo.stand_in_for_aegisdb()
    assert "--retention-days" in solo.run("stats").stderr


def test_a_start_that_fails_is_told_of_and_is_not_repeated_by_every_hook(solo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        clash = f"http_port = {taken.getsockname()[1]}"
        solo.config.write_text(solo.config.read_text().replace("http_port = 0", clash))
        assert "could not be started: cannot listen" in solo.init().stderr
        log = (solo.data_dir / "loredb.log").read_text()
        assert "cannot listen" in solo.session().fire("SessionStart")["systemMessage"]
        assert not solo.servers()
        assert (solo.data_dir / "loredb.log").read_text() == log
    assert solo.run("stats").returncode == 0


def test_it_ends_when_its_data_is_removed_or_it_is_idle(solo):
    solo.init()
    (solo.data_dir / "loredb.ondemand").unlink()
    eventually(lambda: not solo.servers())

    impatient = (
        "import os, sys, loredb_server.on_demand as server; server.IDLE_S = 0.1;"
        "server.main('ports', sys.argv[1], str(os.open(sys.argv[1], os.O_RDONLY)))"
    )
    done = solo.run(impatient, solo.data_dir, program=[sys.executable, "-c"])
    assert "it is idle" in done.stderr


@pytest.mark.parametrize(
    ("server_section", "flags", "is_own"),
    [
        ("", {}, True),
        ("", {"host": "localhost"}, True),
        ("", {"host": "memory.example"}, False),
        ("", {"port": 9500}, False),
        ("port = 9500", {}, False),
        ("port = 9500", {"port": 9500}, True),
        ("", {"tls": True}, False),
        ("tls_cert = 'cert.pem'", {"tls": True}, True),
        ("bind = '192.0.2.1'", {}, False),
    ],
)
def test_only_the_address_of_the_users_own_server_starts_one(
    server_section, flags, is_own, tmp_path, monkeypatch
):
    config = tmp_path / "config.toml"
    config.write_text(f"[client]\nautostart = true\n[server]\n{server_section}\n")
    monkeypatch.setenv("LOREDB_CONFIG", str(config))
    server = read_client_settings(flags, use_environment=False).server
    assert bool(server.autostart_dir) == is_own
