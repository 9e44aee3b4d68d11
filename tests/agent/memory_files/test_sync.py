"""Claude Code's memory files as notes, through the real hook and the real `loredb import`."""

import json
import os
import re
import shutil
import subprocess
import sys
import time

import pytest

from bench.harness.deployment import LOREDB, free_port
from bench.harness.host import HostSession
from tests.support import Wire, eventually, git, user

TOPIC = """---
name: real-database
description: "Integration tests: use a real database"
type: feedback
---

Don't mock Postgres in the café's tests.

**Why:** a mock once hid a broken migration.
"""
TOPIC_NOTE = (
    "Integration tests: use a real database\nDon't mock Postgres in the café's tests.\n"
    "**Why:** a mock once hid a broken migration."
)
ROLE = "---\nname: role\nmetadata:\n  type: user\n---\nAnn knows Go well, and is new to React.\n"
INDEX = """# Project memory

- [Real database](testing.md) — no mocks in integration tests
- [Queues](queues.md) - why the export jobs went over to SQS
- See [role](role.md) for details

## Build
- The staging server listens on port 8443, behind the VPN
- Run `make stubs` after changing a proto
  - it needs buf

Releases are cut on Tuesdays,
by whoever is on call.

To deploy:
```sh
# from the root
make deploy
```
"""
STAGING = "Build: The staging server listens on port 8443, behind the VPN"
INDEX_NOTES = [
    STAGING,
    "Build: Run `make stubs` after changing a proto\n- it needs buf",
    "Build: Releases are cut on Tuesdays,\nby whoever is on call.",
    "Build: To deploy:\n# from the root\nmake deploy",
]


def slug(path):
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


class Machine:
    """A home with a checkout in it, and Claude Code's folder for that."""

    def __init__(self, home, config=".claude", **settings):
        self.home = home
        self.settings = settings
        self.repository = home / "my_shop"
        git(self.repository, "init")
        self.projects = home / config / "projects"
        self.memory = self.projects / slug(self.repository) / "memory"
        self.memory.mkdir(parents=True)

    def write(self, name, text):
        (self.memory / name).write_text(text)

    def session(self, cwd=None, is_claude=True, **settings):
        session = HostSession(self.home, cwd or self.repository, **self.settings | settings)
        if is_claude:
            session.transcript = self.projects / slug(session.cwd) / session.transcript.name
            session.transcript.parent.mkdir(exist_ok=True)
        if self.projects.parent.name != ".claude":
            session.environment["CLAUDE_CONFIG_DIR"] = str(self.projects.parent)
        return session

    def stop(self, **settings):
        """End two turns, as a busy machine may not finish within the first hook's time."""
        session = self.session(**settings)
        session.fire("Stop")
        session.fire("Stop")

    def run_import(self, *arguments):
        command = [*LOREDB, "import", "--json", *map(str, arguments)]
        environment = self.session().environment
        done = subprocess.run(command, env=environment, cwd=self.home, capture_output=True)
        return json.loads(done.stdout)


@pytest.fixture
def machine(team, project, tmp_path):
    def make(name="laptop", **settings):
        usual = {"port": team.port, "token": "ann", "namespace": project}
        return Machine(
            tmp_path / name, **usual | {"personal_namespace": f"{project}-ann"} | settings
        )

    return make


@pytest.fixture
def ann(team, project):
    return Wire(team.port, token="ann", agent_id=project)


def current(wire, **where):
    """Give the semantic memories that have not ended, by their text."""
    records = wire.ok("list_memories", type="semantic", limit=1000, **where)["records"]
    return {record["data"]: record for record in records if "ended_at" not in record}


def test_files_become_private_notes(machine, ann, project, stored):
    laptop = machine()
    laptop.write("MEMORY.md", INDEX)
    laptop.write("testing.md", TOPIC)
    laptop.write("role.md", ROLE)
    laptop.stop()
    notes = current(ann, notes=True)
    assert list(notes) == [*INDEX_NOTES, TOPIC_NOTE]
    assert notes[TOPIC_NOTE]["metadata"] == {"note": {"origin": "host", "general": True}}
    assert notes[TOPIC_NOTE]["source"] == "Claude Code's memory/testing.md"
    assert not notes[STAGING]["metadata"]["note"]["general"]
    assert list(current(ann, agent_id=f"{project}-ann")) == [ROLE.splitlines()[-1]]
    assert stored("bob") == []


def test_without_a_personal_namespace_all_stay_in_the_project(machine, team, project):
    laptop = machine(token="bob", personal_namespace="")
    laptop.write("role.md", ROLE)
    laptop.stop()
    assert len(current(Wire(team.port, token="bob", agent_id=project))) == 1


def test_an_edit_is_a_version_and_a_removal_an_end(machine, ann):
    laptop = machine()
    laptop.write("MEMORY.md", INDEX)
    laptop.write("testing.md", TOPIC)
    laptop.stop()
    before = current(ann)

    laptop.write("MEMORY.md", INDEX.replace("8443", "9443").replace("- Run `make stubs`", "- No"))
    laptop.write("testing.md", TOPIC.replace("Postgres", "MySQL"))
    laptop.stop()
    after = current(ann)
    assert after[STAGING.replace("8443", "9443")]["id"] == before[STAGING]["id"]
    assert after[TOPIC_NOTE.replace("Postgres", "MySQL")]["id"] == before[TOPIC_NOTE]["id"]
    assert after[INDEX_NOTES[2]]["version"] == 1

    shutil.rmtree(laptop.memory)
    laptop.stop()
    assert current(ann) == {}

    laptop.memory.mkdir()
    laptop.write("MEMORY.md", INDEX)
    laptop.write("testing.md", TOPIC)
    laptop.stop()
    restored = current(ann)
    assert {text: note["id"] for text, note in restored.items()} == {
        text: note["id"] for text, note in before.items()
    }


def test_a_deleted_note_stays_deleted(machine, ann):
    laptop = machine()
    laptop.write("MEMORY.md", INDEX)
    laptop.write("testing.md", TOPIC)
    laptop.stop()
    notes = current(ann)
    ann.ok("delete", id=notes[STAGING]["id"])
    ann.ok("delete", id=notes[TOPIC_NOTE]["id"])
    ann.ok("erase", id=notes[INDEX_NOTES[2]]["id"])

    laptop.write("MEMORY.md", INDEX.replace("8443", "9443"))
    laptop.write("testing.md", TOPIC + "And again.")
    laptop.stop()
    (laptop.memory / "testing.md").rename(laptop.memory / "database.md")
    laptop.stop()
    desktop = machine("desktop")
    shutil.copytree(laptop.memory, desktop.memory, dirs_exist_ok=True)
    desktop.stop()
    assert list(current(ann)) == [INDEX_NOTES[1], INDEX_NOTES[3]]


def test_what_a_person_did_to_a_note_is_kept(machine, ann):
    laptop = machine()
    laptop.write("testing.md", TOPIC)
    laptop.stop()
    note = current(ann)[TOPIC_NOTE]["id"]
    ann.ok("update", id=note, pinned=True, visibility="shared", tags=["db"], data="No mocks.")
    laptop.write("testing.md", TOPIC)
    laptop.stop()
    assert list(current(ann)) == ["No mocks."]

    laptop.write("testing.md", "Use a real MySQL.")
    laptop.stop()
    (laptop.memory / "testing.md").unlink()
    laptop.stop()
    kept = current(ann)["Use a real MySQL."]
    assert (kept["pinned"], kept["visibility"], kept["tags"]) == (True, "shared", ["db"])


def test_two_machines_make_one_note_and_an_old_copy_changes_nothing(machine, ann):
    laptop = machine()
    laptop.write("MEMORY.md", INDEX)
    laptop.write("testing.md", TOPIC)
    laptop.stop()
    desktop = machine("desktop")
    shutil.copytree(laptop.memory, desktop.memory, dirs_exist_ok=True)
    laptop.write("MEMORY.md", INDEX.replace("8443", "9443"))
    laptop.write("testing.md", TOPIC.replace("Postgres", "MySQL"))
    laptop.stop()
    edited = current(ann)

    desktop.stop()
    machine("empty").stop()
    assert current(ann) == edited
    shutil.copytree(laptop.memory, desktop.memory, dirs_exist_ok=True)
    desktop.stop()
    assert current(ann) == edited


def test_only_the_host_that_loads_a_file_is_not_told_its_notes(machine):
    laptop = machine()
    laptop.write("testing.md", TOPIC)
    laptop.write("MEMORY.md", "- Lint first\n" + "\n" * 200 + "- Ship on Tuesdays\n")
    laptop.stop()
    own = laptop.session().context("SessionStart")
    assert "Ship on Tuesdays" in own
    assert "mock Postgres" not in own and "Lint first" not in own
    assert "mock Postgres" in laptop.session(is_claude=False).context("SessionStart")
    assert "mock Postgres" in machine("desktop").session().context("SessionStart")


@pytest.mark.parametrize("place", ["subfolder", "worktree"])
def test_the_main_checkouts_folder_is_found(machine, ann, place):
    laptop = machine(config="elsewhere")
    laptop.write("testing.md", TOPIC)
    if place == "worktree":
        cwd = laptop.home / "branch"
        git(laptop.repository, "commit", "--allow-empty", "-m", "Begin")
        git(laptop.repository, "worktree", "add", cwd)
    else:
        cwd = laptop.repository / "src"
        cwd.mkdir()
    laptop.stop(cwd=cwd)
    assert list(current(ann)) == [TOPIC_NOTE]
    assert "mock Postgres" not in laptop.session(cwd).context("SessionStart")


def test_secrets_and_what_lies_outside_the_folder_stay_out(machine, ann):
    laptop = machine()
    (laptop.home / "diary.md").write_text("Not for agents")
    (laptop.memory / "link.md").symlink_to(laptop.home / "diary.md")
    os.mkfifo(laptop.memory / "pipe.md")
    laptop.write("huge.md", "word " * 60_000)
    laptop.write("login.md", "The staging password is hunter22x")
    laptop.write("MEMORY.md", "<private>\n- My salary\n\n- My rent\n</private>\n")
    laptop.write("long.md", "many words " * 500)
    laptop.stop()
    login, long = current(ann)
    assert login == "The staging password is [redacted]"
    assert 550 < len(long) <= 600 and long.endswith("…")

    desktop = machine("desktop")
    desktop.memory.rmdir()
    desktop.memory.symlink_to(laptop.home)
    desktop.stop()
    assert "link" in desktop.run_import(desktop.memory)["faults"][0]
    assert len(current(ann)) == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(machine, ann, encoding):
    laptop = machine()
    for name, text in (("MEMORY.md", INDEX), ("testing.md", TOPIC)):
        (laptop.memory / name).write_text(text, encoding, newline="\r\n")
    laptop.stop()
    assert list(current(ann)) == [*INDEX_NOTES, TOPIC_NOTE]


def test_a_file_that_cannot_be_read_keeps_its_note(machine, ann):
    laptop = machine()
    laptop.write("testing.md", TOPIC)
    laptop.stop()
    (laptop.memory / "testing.md").write_text(TOPIC, "cp1252")
    laptop.stop()
    assert "line 7 is not UTF-8" in laptop.run_import(laptop.memory)["faults"][0]
    assert list(current(ann)) == [TOPIC_NOTE]


def test_it_waits_for_the_server_and_then_leaves_it_alone(launch, tmp_path):
    server = launch()
    laptop = Machine(tmp_path / "laptop", port=server.port, namespace="shop")
    laptop.write("testing.md", TOPIC)
    laptop.stop(capture="off")
    laptop.stop(port=free_port())
    assert current(Wire(server.port, agent_id="shop")) == {}
    server.kill()
    laptop.stop()
    server.start()
    laptop.stop()
    assert list(current(Wire(server.port, agent_id="shop"))) == [TOPIC_NOTE]

    script = """
import sys, time
before = set(sys.modules)
from pathlib import Path
from loredb_agent.config.settings import load_settings
from loredb_agent.hook.memory_files import sync_memory_files
from loredb_agent.hook.session import Session
from loredb_agent.hosts.claude import HOST
event = HOST.event({"hook_event_name": "Stop"})
session = Session(HOST, event, load_settings(Path()), time.monotonic() + 10)
sys.addaudithook(lambda name, given: name == "open" and print(given[0]))
sync_memory_files(session)
assert not session.wire.has_answered
import loredb_agent.memory_files.sync
names = {name.split(".")[0] for name in set(sys.modules) - before}
assert names - sys.stdlib_module_names == {"loredb", "loredb_agent"}
"""
    environment = laptop.session().environment
    opened = subprocess.check_output(
        [sys.executable, "-c", script], env=environment, cwd=laptop.repository, text=True
    )
    assert "memory-files-" in opened and "testing.md" not in opened


def test_a_large_folder_is_bounded_and_taken_over_several_hooks(machine, ann):
    laptop = machine()
    laptop.write("MEMORY.md", "".join(f"- Item {number}\n" for number in range(300)))
    for number in range(250):
        laptop.write(f"{number:03}.md", f"Topic {number}. " + "The key point is this. " * 200)
    session = laptop.session()

    def is_complete():
        started = time.monotonic()
        session.fire("Stop")
        assert time.monotonic() - started < 3
        return len(current(ann)) == 200 + 199

    eventually(is_complete, 60)
    assert laptop.run_import(laptop.memory)["added"] == 0


def test_an_import_gives_the_hooks_notes_in_each_projects_namespace(machine, team, project):
    laptop = machine(namespace="")
    git(laptop.repository, "remote", "add", "origin", f"git@example.com:{project}.git")
    laptop.write("MEMORY.md", INDEX)
    laptop.write("testing.md", TOPIC)
    ann = Wire(team.port, token="ann", agent_id=project)
    assert laptop.run_import(laptop.projects, "--dry-run")["added"] == 5
    assert current(ann) == {}
    assert laptop.run_import(laptop.memory / "testing.md")["added"] == 1
    assert laptop.run_import(laptop.projects)["added"] == 4
    imported = current(ann)
    assert set(imported) == {*INDEX_NOTES, TOPIC_NOTE}
    assert "mock Postgres" not in laptop.session().context("SessionStart")

    shutil.rmtree(laptop.home / ".local", ignore_errors=True)
    laptop.stop()
    assert current(ann) == imported
    (laptop.memory / "testing.md").unlink()
    again = laptop.run_import(laptop.memory)
    assert (again["unchanged"], again["retired"]) == (4, 1)


def test_an_import_asks_for_a_namespace_if_the_project_is_gone(machine, ann, project):
    laptop = machine(namespace="")
    laptop.write("testing.md", TOPIC)
    laptop.session().say(user("Hello"))
    shutil.rmtree(laptop.repository)
    assert "--namespace" in laptop.run_import(laptop.memory)["faults"][0]
    assert laptop.run_import(laptop.memory, "-n", project)["added"] == 1
    assert list(current(ann)) == [TOPIC_NOTE]
