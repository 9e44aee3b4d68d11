"""The docs' code blocks, run as written. `make test-docs` gives them a network of their own."""

import json
import shlex
from contextlib import ExitStack

import pytest

from tests.support import ROOT, git
from tests.system.docs.running import (
    PAGES,
    Terminal,
    blocks_of,
    run_python_block,
    run_session,
    run_shell_block,
    shows,
)

REMOTE = "git@github.com:acme/shop.git"


def blocks(language):
    for page in PAGES:
        for text in blocks_of(page.read_text(), language):
            yield pytest.param(text, id=f"{page.name}: {text[:30]}")


def sessions():
    for page in PAGES:
        if found := blocks_of(page.read_text(), "console"):
            yield pytest.param(found, id=page.name)


@pytest.fixture
def terminal(tmp_path):
    with ExitStack() as cleanup:
        yield Terminal(tmp_path, cleanup)


@pytest.mark.parametrize("block", list(blocks("sh")))
def test_commands(block, terminal):
    run_shell_block(terminal, block)


@pytest.mark.parametrize("block", list(blocks("python")))
def test_python(block, terminal):
    run_python_block(terminal, block)


@pytest.mark.parametrize("session", list(sessions()))
def test_commands_print_what_is_shown(session, terminal):
    git(terminal.project, "remote", "add", "origin", REMOTE)
    if "$ loredb init" not in session[0]:  # which starts one
        terminal.serve()
    run_session(terminal, session)


def send_event(terminal, name, session, **fields):
    """Run the hook as Claude Code does, and give what it prints."""
    event = {"hook_event_name": name, "session_id": session, "cwd": str(terminal.project)}
    return terminal.run(f"loredb hook <<< {shlex.quote(json.dumps(event | fields))}")


def briefing_after(terminal, correction, first_user="true", second_user="true"):
    terminal.run(first_user)
    send_event(terminal, "SessionStart", "first", source="startup")
    send_event(terminal, "UserPromptSubmit", "first", prompt=correction)
    send_event(terminal, "Stop", "first", last_assistant_message="Understood, I will use pnpm.")
    terminal.run(second_user)
    answer = json.loads(send_event(terminal, "SessionStart", "second", source="startup"))
    return answer["hookSpecificOutput"]["additionalContext"]


def test_the_readmes_correction_reaches_a_teammate(terminal):
    correction, shown = blocks_of((ROOT / "README.md").read_text(), "text")
    git(terminal.project, "remote", "add", "origin", REMOTE)
    terminal.serve()
    terminal.run("export LOREDB_TOKEN=$(loredb token add ops --admin)")
    terminal.run("export ANN=$(loredb token add ann --rw 'acme/*')")
    terminal.run("export BOB=$(loredb token add bob --rw 'acme/*')")
    as_ann = "export LOREDB_TOKEN=$ANN"
    as_bob = "export LOREDB_TOKEN=$BOB XDG_STATE_HOME=~/bob"
    assert shows(shown, briefing_after(terminal, correction, as_ann, as_bob))


def test_the_starts_correction_reaches_the_next_session(terminal):
    correction, shown = blocks_of((ROOT / "docs/start.md").read_text(), "text")
    terminal.run("loredb init --yes --agent claude")
    assert shows(f"… {shown} …", briefing_after(terminal, correction))


def test_output_that_differs_is_noticed():
    assert shows("Remembered as #3 in …\n", "Remembered as #12 in acme/shop")
    assert not shows("Remembered as #3\n", "Remembered as #3 in acme/shop")
    assert not shows("", "Note: a secret was left out.")
