"""Markdown as a tree of harmless elements: no HTML, no images, and no addresses that run code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from html.parser import HTMLParser
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_DEPTH = 16  # beyond it, elements give way to their text
_OUTSIDE = re.compile(r"(?i)https?://|mailto:")
_HAS_SCHEME = re.compile(r"[^/?#:]*:|//")


@dataclass(slots=True)
class Element:
    """An element, with its text and the elements in it."""

    tag: str
    children: list["Element | str"] = field(default_factory=list)
    href: str | None = None  # of a link to the web
    path: str = ""  # of a link to a file
    start: int | None = None  # of a numbered list


def parse_document(text: str) -> list[Element | str]:
    """Parse a document's Markdown. Of its HTML, only the text is kept."""
    nodes: list[Element | str] = []
    for node in _Tree(is_note=False).grown_from(_parser(is_note=False).parse(text)):
        match nodes[-1:], node:
            # Importing cuts a long table into several, and repeats its header.
            case [Element("table", [head, Element() as rows])], Element(
                "table", [same_head, Element() as more]
            ) if head == same_head:
                rows.children += more.children
            case _:
                nodes.append(node)
    return nodes


def parse_note(text: str) -> list[Element | str]:
    """Parse a note, which is seldom written as Markdown.

    So `<T>`, `__init__`, `*.py`, backslashes and line breaks stay as they are written.
    """
    return _Tree(is_note=True).grown_from(_parser(is_note=True).parse(text))


@cache
def _parser(is_note: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # only the worker needs it

    parser = MarkdownIt("commonmark", {"html": not is_note}).enable(["table", "strikethrough"])
    if is_note:
        parser.disable(["escape", "entity", "reference", "lheading", "code"])
    return parser


class _Tree:
    """Builds elements from the parser's flat list of tokens."""

    def __init__(self, is_note: bool) -> None:
        self._is_note = is_note
        self._open = [Element("")]  # the top, and each element that has yet to be closed

    def grown_from(self, tokens: list["Token"]) -> list[Element | str]:
        for token in _flattened(tokens):
            if token.hidden:  # the paragraph in an item of a tight list
                continue
            if self._is_note and token.tag in ("em", "strong") and token.markup != "**":
                self._add(token.markup)
            elif token.nesting > 0:
                self._begin(_element_of(token))
            elif token.nesting < 0:
                self._open.pop()
            else:
                self._add(self._leaf(token))
        return self._open[0].children

    def _begin(self, element: Element) -> None:
        if len(self._open) > MAX_DEPTH:
            self._open.append(self._open[-1])
        else:
            self._add(element)
            self._open.append(element)

    def _add(self, node: Element | str) -> None:
        children = self._open[-1].children
        if isinstance(node, str) and children and isinstance(children[-1], str):
            children[-1] += node
        elif node:
            children.append(node)

    def _leaf(self, token: "Token") -> Element | str:
        match token.type:
            case "code_inline":
                return Element("code", [token.content])
            case "fence" | "code_block":
                return Element("pre", [token.content.rstrip("\n")])
            case "softbreak" if not self._is_note:
                return "\n"
            case "softbreak" | "hardbreak" | "hr":
                return Element(token.tag)
            case "html_inline":
                return " " if token.content.lower().startswith("<br") else ""
            case "html_block":
                text = _text_in(token.content)
                return Element("p", [text]) if text else ""
        return token.content  # text, or an image's description


def _flattened(tokens: list["Token"]) -> Iterator["Token"]:
    for token in tokens:
        if token.type == "inline":
            yield from token.children or ()
        else:
            yield token


def _element_of(token: "Token") -> Element:
    element = Element(token.tag)
    if "start" in token.attrs:
        element.start = int(token.attrs["start"])
    address = str(token.attrs.get("href", ""))
    if _OUTSIDE.match(address):
        element.href = address
    elif not _HAS_SCHEME.match(address):
        element.path = address.partition("#")[0]
    return element


class _TextReader(HTMLParser):
    """Collects the text of some HTML, less its scripts and styles."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_data(self, data: str) -> None:
        if self.cdata_elem is None:
            self.pieces.append(data)


def _text_in(html: str) -> str:
    reader = _TextReader()
    reader.feed(html)
    reader.close()
    return " ".join(" ".join(reader.pieces).split())
