"""Each distribution does its job from a wheel and from a git URL, and one can replace the other."""

import json
import re
import subprocess
import zipfile
from uuid import uuid4

import httpx
import pytest

from bench.harness.deployment import free_port
from loredb_cli.table import MODULES, ROLES
from tests.agent.mcp.jsonrpc import HELLO, message, outcome
from tests.support import eventually, git, on_demand_servers
from tests.system.install.environment import Environment

MAX_LIGHT_BYTES = 60_000_000
NOTE = "Orders live in Postgres, as refunds need transactions"
RECALL = "import loredb_client; print(loredb_client.Client().recall('orders').context)"
LOCAL = """
import loredb_client
with loredb_client.local("memory") as memory:
    memory.remember("My dog is a beagle")
    answer = memory.recall("what pet do I have?")
    print(answer.degraded, answer.context)
"""
ONLY_IN_THE_FULL = [
    ("serve",),
    ("import", "."),
    ("verify", "."),
    ("gen-token",),
    ("service", "install"),
]


def test_the_full_wheel_has_all_of_the_light_one_and_asks_for_neither_by_name(wheels):
    with (
        zipfile.ZipFile(wheels["loredb"]) as full,
        zipfile.ZipFile(wheels["loredb_client"]) as part,
    ):
        code = [name for name in part.namelist() if ".dist-info/" not in name]
        assert "loredb_agent/hosts/opencode.js" in code
        assert [name for name in code if part.read(name) != full.read(name)] == []
        assert requirements_of(part) < requirements_of(full)
        assert not any(each.startswith("loredb") for each in requirements_of(full))


def requirements_of(wheel):
    [metadata] = [name for name in wheel.namelist() if name.endswith("/METADATA")]
    return set(re.findall(r"(?m)^Requires-Dist: (.*)", wheel.read(metadata).decode()))


@pytest.mark.timeout(600)
def test_the_light_one_from_a_wheel(sources, team, namespace, tmp_path):
    user = with_the_light_one(tmp_path, sources["wheel"]["light"])
    joins_a_team(user, team, namespace)
    says_what_to_add(user)


@pytest.mark.timeout(900)
def test_the_light_one_from_git_then_the_full_one_from_each_and_back(
    sources, team, namespace, tmp_path
):
    """These share an environment, as installing the server's libraries takes most of the time."""
    user = with_the_light_one(tmp_path, sources["git"]["light"])
    joins_a_team(user, team, namespace)

    _, *advice = user.loredb("serve").stderr.splitlines()
    assert sources["git"]["full"] in advice[-1]
    for line in advice:
        user.shell(line, PIP_COMPILE="no")
    assert "loredb_client" not in user.distributions()
    works_alone(user, "from-git")

    user.pip("uninstall", "--yes", "loredb")
    user.pip("install", sources["wheel"]["full"])
    works_alone(user, "from-wheel")

    user.pip("install", sources["wheel"]["light"])
    user.ok("serve", "--help")
    [record] = user.site_packages.glob("loredb_client-*.dist-info")
    older = record.rename(record.with_name("loredb_client-0.0.1.dist-info"))
    assert "uninstall both" in user.loredb("serve").stderr
    older.rename(record)

    user.pip("uninstall", "--yes", "loredb", "loredb-client")
    user.pip("install", sources["wheel"]["light"])
    assert "needs the full LoreDB" in user.loredb("serve").stderr


def with_the_light_one(folder, source):
    user = Environment(folder)
    user.pip("install", source, CC="/bin/false", CXX="/bin/false")
    print(f"The light distribution and its libraries take {user.installed_bytes():,} bytes")
    assert user.installed_bytes() < MAX_LIGHT_BYTES
    return user


def joins_a_team(light, team, namespace):
    project = f"acme/{namespace}"
    git(light.home / "shop", "init")
    light.cwd = light.home / "shop"
    light.ok("login", f"127.0.0.1:{team.port}", "--token", "bob")
    light.ok("init", "--agent", "claude", "--namespace", project)
    light.ok("remember", NOTE)
    assert NOTE in light.ok("recall", "orders")
    for command in (["status"], ["review"], ["diff"], ["report"], ["export", "all.jsonl"]):
        light.ok(*command)
    assert NOTE in light.run(light.python, "-c", RECALL).stdout

    def start_a_session():
        event = {
            "session_id": uuid4().hex,
            "hook_event_name": "SessionStart",
            "cwd": str(light.cwd),
        }
        return light.ok("hook", stdin=json.dumps(event))

    eventually(lambda: NOTE in start_a_session())  # a busy machine may make the hook give up
    assert NOTE in str(search_over_mcp(light, "orders"))


def search_over_mcp(environment, query):
    requests = [
        message("initialize", **HELLO),
        message("tools/call", name="memory_search", arguments={"query": query}),
    ]
    with subprocess.Popen(
        [environment.program, "mcp"],
        cwd=environment.cwd,
        env=environment.variables(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        for request in requests:
            print(json.dumps(request), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline())
    return outcome(reply)


def says_what_to_add(light):
    listed = light.ok("--help")
    for name in (*ROLES, *(name for names in MODULES.values() for name in names)):
        assert f" {name} " in listed
    absent = re.findall(r"(\S+) +Not installed", listed)
    assert absent == list(ROLES)  # any other command has at least its help
    light.cwd = light.home
    for command in ONLY_IN_THE_FULL:
        refusal = light.loredb(*command)
        assert refusal.returncode == 1
        assert re.search(r"pip install file://\S+/loredb-[\d.]+-py3-none-any.whl", refusal.stderr)
        assert "Traceback" not in refusal.stderr
    assert "local needs the full LoreDB" in light.run(light.python, "-c", LOCAL).stderr
    assert not (light.home / "memory").exists()


def works_alone(user, name):
    """See that a new user with no server has a memory, in Python and for a project."""
    user.home = user.folder.with_name(name)
    user.cwd = user.home / "shop"
    git(user.cwd, "init")
    (user.cwd / "README.md").write_text(f"# Shop\n\n{NOTE}.\n")
    assert re.match("False .*beagle", user.run(user.python, "-c", LOCAL).stdout)

    data_dir = user.cwd / "data"
    port = free_port()
    http_port = free_port()
    config = user.home / f"{name}.toml"
    config.write_text(
        f"[server]\nport = {port}\nhttp_port = {http_port}\ngrpc_port = {free_port()}\n"
        f"data_dir = '{data_dir}'\n[client]\nport = {port}\n"
    )
    user.settings = {"config": config, "autostart": ""}
    try:
        user.ok("init", "--agent", "claude")
        user.ok("import", "README.md")
        assert "Postgres" in user.ok("recall", "orders")
        httpx.get(f"http://127.0.0.1:{http_port}/static/views/all.js").raise_for_status()
    finally:
        user.ok("service", "stop")
    assert not on_demand_servers(data_dir)
