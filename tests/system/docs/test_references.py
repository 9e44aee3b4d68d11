"""What the docs' prose names is there."""

import ast
import re

import pytest

from tests.frozen.surface import surface
from tests.support import ROOT
from tests.system.docs.running import PAGES


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere_and_no_table_is_empty(page):
    assert not re.search(r"-->\n<!-- end", page.read_text())
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        assert (target := page.parent / (path or page.name)).exists()
        assert not anchor or anchor in anchors(target), (path, anchor)


def test_commands_and_targets_exist():
    prose, names = "".join(page.read_text() for page in PAGES), set(surface(""))
    commands = set(re.findall(r"`(loredb [a-z][\w-]*)", prose))
    assert commands and commands <= names
    flags = re.findall(r"`(loredb [a-z-]+) [^`]*?(--[\w-]+)", prose)
    known = {(" ".join(name.split()[:2]), name.split()[-1]) for name in names}
    assert {each for each in flags if each[1] != "--help"} <= known
    targets = set(re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text()))
    assert set(re.findall(r"`make ([\w-]+)", prose)) <= targets


def texts_in_the_product():
    for folder in ("proto", "gateway", "query_node", "storage_node", "services"):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    yield node.value


def test_troubleshooting_quotes_the_products_own_messages():
    product = "\n".join(texts_in_the_product())
    cells = re.findall(r"(?m)^\| (`[^|]*) \|", (ROOT / "docs/troubleshooting.md").read_text())
    messages = re.findall(r"`([^`]*)`", " ".join(cells))
    parts = [part.strip() for message in messages for part in message.split("…")]
    assert parts
    assert [part for part in parts if part not in product] == []
