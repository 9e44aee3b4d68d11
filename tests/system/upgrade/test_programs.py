"""What the last release's docs and examples show, run on today's product."""

import re
from contextlib import ExitStack

import pytest

from bench.speed.builds import LAST_RELEASE, unpack
from tests.system.docs.running import Terminal, blocks_of, run_python_block, run_shell_block

SOURCE = unpack(LAST_RELEASE).source
PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]


def blocks(language):
    for page in PAGES:
        for text in blocks_of(page.read_text(), language):
            yield pytest.param(text, id=f"{page.name}: {text[:30]}")


def upgraded(block):
    """Take the one step of CHANGELOG.md that these blocks need."""
    return re.sub(r"loredb (erase|purge) ", r"\g<0>--yes ", block)


@pytest.fixture
def terminal(tmp_path):
    with ExitStack() as cleanup:
        yield Terminal(tmp_path, cleanup)


@pytest.mark.parametrize("block", list(blocks("sh")))
def test_commands(block, terminal):
    run_shell_block(terminal, upgraded(block))


@pytest.mark.parametrize("block", list(blocks("python")))
def test_python(block, terminal):
    run_python_block(terminal, block)


@pytest.mark.parametrize("path", sorted(SOURCE.glob("examples/python/*.py")), ids=lambda p: p.name)
def test_examples(path, terminal):
    terminal.serve()
    assert terminal.run(f"python {path}").strip()
