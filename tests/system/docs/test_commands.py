"""The docs' code blocks, run as written. `make test-docs` gives them a network of their own."""

from contextlib import ExitStack

import pytest

from tests.support import git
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
    terminal.serve()
    run_session(terminal, session)


def test_output_that_differs_is_noticed():
    assert shows("Remembered as #3 in …\n", "Remembered as #12 in acme/shop")
    assert not shows("Remembered as #3\n", "Remembered as #3 in acme/shop")
    assert not shows("", "Note: a secret was left out.")
