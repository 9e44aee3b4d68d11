"""A document as a flat list of blocks, each in its own source text."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

MAX_HEADING_CHARS = 300  # a longer one is a paragraph that happens to have a line under it
_UNDERLINE = re.compile(r"([^\w\s])\1+")
_TARGET = re.compile(r"\.\. _[^:\n]+:")


class Kind(Enum):
    """What a block is, as far as that bears on cutting and on reading a status."""

    HEADING = auto()
    TEXT = auto()
    CODE = auto()
    TABLE = auto()


class Block(NamedTuple):
    """A heading, paragraph, list item, piece of code or table."""

    kind: Kind
    text: str
    level: int = 0  # of a heading, from 1


def markdown_blocks(text: str) -> Iterator[Block]:
    """Give the blocks of Markdown or plain text, without comments."""
    lines = [line.rstrip() for line in text.split("\n")]
    tokens = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table").parse(text)
    starts = [index for index, token in enumerate(tokens) if _starts_a_block(token)]
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False):
        token = tokens[start]
        assert token.map
        source = "\n".join(lines[token.map[0] : token.map[1]])
        if token.type == "heading_open":
            source = tokens[start + 1].content
        if "<!--" in source:
            source = _without_comments(source, tokens[start:end])
        if source.strip() and token.type != "hr" and not source.startswith("[//]:"):
            yield _markdown_block(token, source.strip("\n"))


def _starts_a_block(token: Token) -> bool:
    """Tell whether a token opens a top-level block, or an item of a top-level list."""
    if token.type == "list_item_open":
        return token.level == 1
    return bool(token.map) and token.level == 0 and not token.type.endswith("list_open")


def _markdown_block(token: Token, source: str) -> Block:
    if token.type == "heading_open" and len(source) <= MAX_HEADING_CHARS:
        return Block(Kind.HEADING, " ".join(source.split()), int(token.tag[1:]))
    if token.type == "table_open":
        return Block(Kind.TABLE, source)
    if token.type in ("fence", "code_block"):
        return Block(Kind.CODE, source)
    return Block(Kind.TEXT, source)


def _without_comments(source: str, tokens: list[Token]) -> str:
    """Take out what the parser has found to be comments. In code, "<!--" is only text."""
    for token in tokens:
        for part in (token, *(token.children or ())):
            if part.type in ("html_block", "html_inline"):
                for comment in _comments_in(part.content):
                    source = _without(comment, source)
    return source


def _comments_in(html: str) -> Iterator[str]:
    end = 0
    while (start := html.find("<!--", end)) >= 0 and (end := html.find("-->", start)) >= 0:
        yield html[start : end + len("-->")]


def _without(comment: str, source: str) -> str:
    """Remove a comment by its first and last lines, as those between may be indented here."""
    lines = [line.strip() for line in comment.split("\n")]
    start = source.find(lines[0])
    end = source.find(lines[-1], start)
    if start < 0 or end < 0:
        return source
    return source[:start] + source[end + len(lines[-1]) :]


def restructured_text_blocks(text: str) -> Iterator[Block]:
    """Give the blocks of reStructuredText. Directives stay as they are written, and none is run."""
    lines = [line.rstrip() for line in text.split("\n")]
    titles = _titles_in(text)
    start = 0
    for underline, title in sorted(titles.items()):
        end = underline - 1
        if end > start and _UNDERLINE.fullmatch(lines[end - 1]):  # it has a line above it too
            end -= 1
        yield from _paragraphs(lines[start:end])
        yield title
        start = underline + 1
    yield from _paragraphs(lines[start:])


def _titles_in(text: str) -> dict[int, Block]:
    """Find the titles of sections, by the index of the line under each."""
    from docutils import frontend, nodes, utils  # slow to import, and seldom needed
    from docutils.parsers.rst import Parser

    settings = frontend.get_default_settings(Parser)
    settings.file_insertion_enabled = False
    settings.raw_enabled = False
    settings.syntax_highlight = "none"
    settings.line_length_limit = len(text) + 1
    settings.report_level = settings.halt_level = 5  # Sphinx's directives are unknown to it
    document = utils.new_document("", settings)
    Parser().parse(
        re.sub("[\x1c-\x1e\x85\u2028\u2029]", " ", text), document
    )  # no line breaks here

    titles = {}
    for section in document.findall(nodes.section):
        title = section.children[0]
        level = 1
        parent = section.parent
        while isinstance(parent, nodes.section):
            level += 1
            parent = parent.parent
        if title.line:
            words = getattr(title, "rawsource", "").split()
            titles[title.line - 1] = Block(Kind.HEADING, " ".join(words), level)
    return titles


def _paragraphs(lines: list[str]) -> Iterator[Block]:
    for paragraph in "\n".join(lines).split("\n\n"):
        text = paragraph.strip("\n")
        if not text or _TARGET.fullmatch(text) or _UNDERLINE.fullmatch(text):
            continue
        yield Block(Kind.CODE if text[0].isspace() else Kind.TEXT, text)
