"""Logging in and out, and what doctor and status say when a saved server changes."""

import json
import re
import shlex
import shutil
import subprocess
import tomllib

import pytest

from bench.harness.deployment import LOREDB, free_port
from bench.harness.host import HostSession, user_environment
from tests.gateway.ports.test_tls import issue_certificate
from tests.support import Wire, files_holding, git, user

TOKEN = "a-secret-of-the-admin"
SAID = "We always deploy with Argo."


class Person:
    """A user with one project, whose default server is at a port where nothing listens."""

    def __init__(self, home):
        self.home = home
        self.project = self.clone("shop")
        self.config = home / ".config/loredb/config.toml"
        self.config.parent.mkdir(parents=True)
        self.config.write_text(f"[client]\nport = {free_port()}\n")

    def clone(self, name):
        git(self.home / name, "init")
        git(self.home / name, "remote", "add", "origin", f"git@example.com:acme/{name}.git")
        return self.home / name

    def run(self, *arguments, stdin="", cwd=None, **variables):
        return subprocess.run(
            [*LOREDB, *map(str, arguments)],
            cwd=cwd or self.project,
            env=user_environment(self.home, {}) | variables,
            input=stdin,
            capture_output=True,
            text=True,
        )

    def login(self, *arguments):
        done = self.run("login", *arguments, stdin=TOKEN)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def follow(self, advice, **options):
        """Run the first command that some advice gives."""
        return self.run(*shlex.split(re.search("`loredb (.*?)`", advice)[1]), **options)

    def checks(self, name):
        checks = json.loads(self.run("doctor", "--json").stdout)["checks"]
        return [check for check in checks if check["name"] == name]

    def status(self):
        done = self.run("status")
        assert done.returncode == 0
        return " ".join(done.stdout.split())

    def saved(self):
        return tomllib.loads(self.config.read_text()) if self.config.exists() else {}


@pytest.fixture
def ann(tmp_path):
    return Person(tmp_path / "ann")


@pytest.fixture
def plain(launch):
    return launch(auth_token=TOKEN)


@pytest.fixture
def authority(tmp_path):
    return issue_certificate(tmp_path, "ca")


@pytest.fixture
def secure(launch, authority, tmp_path):
    return launch(auth_token=TOKEN, tls_cert=authority, tls_key=tmp_path / "key.pem")


def stored(server, namespace="acme/shop"):
    reply = Wire(server.port, token=TOKEN, agent_id=namespace).ok("search", type="episodic")
    return [record["data"] for record in reply["records"]]


@pytest.mark.parametrize(
    "before",
    [
        "",
        "# Mine\n[server]\nport = 1\n",
        "[profiles.a]\nport = 1\n[client]\ncapture = 'off'\n[profiles.b]\nport = 2\n",
    ],
    ids=["empty", "commented", "split"],
)
def test_logging_out_of_every_profile_leaves_what_was_there(ann, secure, authority, before):
    ann.config.write_text(before)
    for name in ("one", "two"):
        ann.login(f"localhost:{secure.port}", "--tls-ca", authority, "--profile", name)
    assert "one, two" in ann.run("logout", "three").stderr
    for name in ("one", "two"):
        assert ann.run("logout", name).returncode == 0
    assert files_holding(ann.home, TOKEN.encode()) == []
    assert ann.saved() == tomllib.loads(before)


def test_login_says_which_server_is_the_default(ann, plain, secure, authority):
    ann.login(f"127.0.0.1:{plain.port}", "--default")
    said = ann.login(f"localhost:{secure.port}", "--tls-ca", authority)
    assert f"Your default is still the profile local-{plain.port}" in said
    assert ann.follow(said, stdin=TOKEN).returncode == 0
    assert ann.run("doctor", "--server-only").returncode == 0
    assert f"localhost:{secure.port}" in ann.status()
    again = ann.login(f"localhost:{secure.port}")
    assert "It is your default" in again
    assert "loredb init" not in again


@pytest.mark.parametrize("naming", [[], ["--profile", "team"]])
def test_doctors_login_replaces_a_revoked_token(ann, secure, authority, naming):
    address = f"localhost:{secure.port}"
    admin = "--host", address, "--tls-ca", authority, "--token", TOKEN
    added = ann.run("token", "add", "ann", "--rw", "acme/*", *admin)
    ann.login(address, "--tls-ca", authority, "--default", "--token", added.stdout.strip(), *naming)
    ann.run("token", "revoke", re.search(r"token (\w+)", added.stderr)[1], *admin)
    assert "refused: the token is unknown or revoked" in ann.status()
    (check,) = ann.checks("token")
    assert ann.follow(check["remedy"], stdin=TOKEN).returncode == 0
    assert ann.run("doctor", "--server-only").returncode == 0
    assert len(ann.saved()["profiles"]) == 1


def test_saved_tls_is_dropped_only_on_request(ann, plain, authority):
    address = f"localhost:{plain.port}"
    ann.config.write_text(f"[profiles.team]\nhost = '{address}'\ntls-ca = '{authority}'\n")
    assert ann.run("login", address, "--profile", "team", stdin=TOKEN).returncode == 1
    ann.login(address, "--profile", "team", "--no-tls")
    assert ann.run("stats").returncode == 0


def test_login_names_each_mistake(ann, plain):
    def refusal(*arguments, **options):
        done = ann.run("login", *arguments, **options)
        assert done.returncode == 1
        assert "no answer" not in done.stderr
        assert "loredb serve" not in done.stderr
        return done.stderr

    address = f"localhost:{plain.port}"
    assert "not a URL" in refusal(f"https://{address}")
    assert "no.pem: No such file" in refusal(f"localhost:{free_port()}", "--tls-ca", "no.pem")
    assert "no PEM certificate" in refusal(address, "--tls-ca", ann.config)
    assert "loredb login" not in refusal(address, stdin="wrong")
    assert "loredb login" not in refusal(address, stdin="")
    assert "came from LOREDB_TOKEN" in refusal(address, LOREDB_TOKEN="wrong")
    assert "profiles" not in ann.saved()


def test_only_a_server_on_this_machine_is_to_be_started(ann):
    assert "loredb serve" in ann.run("login", f"localhost:{free_port()}").stderr
    # A short form of 127.0.0.1 that is taken for a name, so nothing leaves the machine.
    assert "Check the address" in ann.run("login", f"127.1:{free_port()}").stderr


def test_status_and_doctor_say_why_the_server_is_down(ann):
    assert re.search("down: no answer .*: Connection refused", ann.status())
    report = json.loads(ann.run("status", "--json").stdout)
    assert report["server_problem"]["code"] == "UNAVAILABLE"

    port = free_port()
    server = f"[server]\nport = {port}\n{'misspelt_' * 10} = 1\n"
    ann.config.write_text(f"{server}[client]\nport = {port}\n")
    assert "down:" in ann.run("status", LOREDB_AUTOSTART="on").stdout
    said = ann.run("doctor", "--server-only", "--json", LOREDB_AUTOSTART="on").stdout
    finding = json.loads(said)["checks"][0]["finding"]
    assert re.search(r"could not be started: .*loredb\.log\)$", finding)


@pytest.mark.parametrize("state", ["unsettled", "settled", "named"])
def test_captures_follow_a_new_address_only_on_request(ann, plain, state):
    ann.login(f"localhost:{plain.port}", "--default")
    if state == "settled":
        ann.run("project", "settle")
    if state == "named":
        (ann.project / ".loredb.toml").write_text("namespace = 'acme/shop'\n")
    blog = ann.clone("blog")
    plain.stop()
    HostSession(ann.home, ann.project).converse(user(SAID))
    HostSession(ann.home, blog).converse(user("The blog is built with Hugo."))
    plain.start()
    assert "waiting 1 capture" in ann.status()
    assert "stranded" not in ann.status()

    ann.login(f"127.0.0.1:{plain.port}", "--default")
    HostSession(ann.home, ann.project).fire("SessionStart")
    assert "stranded 1 capture" in ann.status()
    notes = [check for check in ann.checks("spool") if check["verdict"] == "note"]
    other, own = sorted(notes, key=lambda check: check["finding"])
    assert stored(plain) == []

    assert "delivered 1 captures" in ann.follow(own["remedy"]).stdout
    assert stored(plain) == [f"user: {SAID}"]
    assert stored(plain, "acme/blog") == []
    ann.follow(other["remedy"], cwd=blog, LOREDB_TOKEN=TOKEN)
    assert len(stored(plain, "acme/blog")) == 1
    assert [check["finding"] for check in ann.checks("spool")] == ["empty"]


def test_stranded_captures_do_not_undo_a_purge(ann, plain):
    ann.login(f"localhost:{plain.port}", "--default")
    ann.run("remember", "Orders live in Postgres")
    plain.stop()
    HostSession(ann.home, ann.project).converse(user(SAID))
    plain.start()
    ann.login(f"127.0.0.1:{plain.port}", "--default")
    Wire(plain.port, token=TOKEN).ok("purge", namespace="acme/shop")
    HostSession(ann.home, ann.project).fire("SessionStart")  # which hears of the purge
    assert "took over" in ann.run("doctor", "--captures-from", f"localhost:{plain.port}").stdout
    assert stored(plain) == []


def test_init_says_when_it_found_no_agent(ann):
    (programs := ann.home / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    said = ann.run("init", PATH=str(programs)).stdout
    assert said.index("No agent was found") < said.index("Set up Claude Code")
    assert "it needs `claude`" in said
    assert "No agent" not in ann.run("init", "--agent", "claude", PATH=str(programs)).stdout
