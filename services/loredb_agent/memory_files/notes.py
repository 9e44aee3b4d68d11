"""The redacted notes that the text of one of Claude Code's memory files holds.

A topic file is one note. MEMORY.md, the index, has one for each list item or paragraph.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loredb.model.limits import KIB
from loredb_agent.redaction import REDACTED, redact_document
from loredb_agent.state import digest

INDEX = "memory.md"  # in any case
MAX_NOTE_CHARS = 600
MAX_HEADING_CHARS = 100
MAX_INDEX_NOTES = 200
# How much of each kind of file is looked at.
TOPIC_CHARS = 3000
INDEX_CHARS = 64_000
# How much of the index Claude Code loads.
LOADED_LINES = 200
LOADED_BYTES = 25 * KIB
POINTER_WORDS = 4  # "See [x](x.md) for more details" says nothing of its own

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"([\w-]+)\s*:(.*)")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_RULE = re.compile(r" {0,3}(?:={3,}|-{3,}|\*{3,}|_{3,})")
_BULLET = re.compile(r"(\s*)(?:[-*+•]|\d{1,3}[.)])\s+(.*)")
_FENCES = ("```", "~~~")
_TOPIC_LINK = r"\[[^\[\]\n]{0,200}\]\(<?(?:\./)?[^/:()\n]{1,200}\.(?i:md)(?:#[\w-]*)?>?\)"
_TOPIC_NAME = r"`?[\w-]{1,100}\.md`?"
_POINTER = re.compile(rf"\**(?:{_TOPIC_LINK}|{_TOPIC_NAME})\**\s*(?:[-–—:]|$)")


class FileNote(NamedTuple):
    """A note as its file has it."""

    name: str  # the same on every machine that has this file
    file: str
    text: str
    body: str  # the text without its heading
    type: str = ""  # from the front matter: user, feedback, project or reference
    is_loaded: bool = True


class _Block(NamedTuple):
    """A paragraph or an outermost list item, with the heading that it is under."""

    heading: str
    first_line: int
    lines: list[str]
    indent: int | None  # of its bullet; a paragraph has none


def notes_in(file: str, text: str) -> list[FileNote]:
    """Give the notes of the file that has this name and this text."""
    if file.lower() == INDEX:
        return _index_notes(file, text)
    return _topic_notes(file, text)


def _topic_notes(file: str, text: str) -> list[FileNote]:
    """Give a topic file's note: its body, after its description unless the body repeats that."""
    fields, body = _split_front_matter(_start_of(text, TOPIC_CHARS))
    body = _COMMENT.sub("", body)
    description = fields.get("description", "")
    if _one_line(description).rstrip(".").casefold() not in _one_line(body).casefold():
        body = f"{description}\n{body}"
    lines = [line.rstrip() for line in redact_document(body).split("\n") if line.strip()]
    note = _shortened("\n".join(lines).strip().lstrip("# "), MAX_NOTE_CHARS)
    if not _says_something(note):
        return []
    return [FileNote(file, file, note, note, fields.get("type", "").lower())]


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Give the fields of a file's front matter, and the rest of its text.

    It reads as much of YAML as these files use: nested, quoted and folded values. PyYAML is not
    for the hook, which imports only the standard library.
    """
    match = _FRONT_MATTER.match(text)
    if not match:
        return {}, text
    values: dict[str, str] = {}
    name = ""
    name_indent = 0
    for line in match[1].split("\n"):
        indent = len(line) - len(line.lstrip())
        field = _FIELD.fullmatch(line.strip())
        if name == "description" and indent > name_indent:
            values[name] += f" {line.strip()}"
        elif field:
            name = field[1].lower()
            name_indent = indent
            values[name] = field[2]
    fields = {name: _unquoted(value) for name, value in values.items()}
    return fields, text[match.end() :]


def _unquoted(value: str) -> str:
    """Give a YAML value without its quotes, or without the sign that begins a block."""
    value = re.sub(r"^[>|][+-]?(?:\s|$)", "", value.strip()).strip()
    if len(value) > 1 and value[0] == value[-1] == '"':
        return value[1:-1].replace('\\"', '"')
    if len(value) > 1 and value[0] == value[-1] == "'":
        return value[1:-1].replace("''", "'")
    return value


def _index_notes(file: str, text: str) -> list[FileNote]:
    """Give a note for each item of the index that says something of its own."""
    _, text = _split_front_matter(_start_of(text, INDEX_CHARS))
    loaded_lines = min(text.encode()[:LOADED_BYTES].count(b"\n") + 1, LOADED_LINES)
    lines = redact_document(_COMMENT.sub("", text)).split("\n")
    notes: dict[str, FileNote] = {}
    for block in _blocks(lines):
        body = "\n".join(block.lines).strip()
        if _is_pointer(body) or not _says_something(body):
            continue
        note = body
        if block.heading:
            note = f"{_shortened(block.heading, MAX_HEADING_CHARS)}: {body}"
        note = _shortened(note, MAX_NOTE_CHARS)
        name = f"{INDEX}#{digest(_one_line(note))}"
        is_loaded = block.first_line < loaded_lines
        notes.setdefault(name, FileNote(name, file, note, body, is_loaded=is_loaded))
        if len(notes) == MAX_INDEX_NOTES:
            break
    return list(notes.values())


def _blocks(lines: list[str]) -> Iterator[_Block]:
    """Split Markdown into paragraphs and outermost list items. Code stays with what it follows."""
    heading = ""
    block: _Block | None = None
    is_in_code = False
    follows_blank = False
    for number, line in enumerate(each.rstrip().expandtabs(4) for each in lines):
        is_fence = line.lstrip().startswith(_FENCES) and line.count("```") < 2
        if is_fence:
            is_in_code = not is_in_code
        elif is_in_code and block:
            block.lines.append(line)
        elif is_in_code:
            block = _Block(heading, number, [line], None)
        elif block and line and _continues(block, line, follows_blank):
            block.lines.append(line.strip())
        elif block and _is_underlined(block, line, follows_blank):
            heading = _heading_of(block.lines[0], is_title=line.endswith("="))
            block = None
        elif line:
            if block:
                yield block
            if title := _HEADING.fullmatch(line):
                heading = _heading_of(title[2], is_title=title[1] == "#")
                block = None
            else:
                block = _block_begun_by(line, number, heading)
        follows_blank = is_fence or not line
    if block:
        yield block


def _block_begun_by(line: str, number: int, heading: str) -> _Block | None:
    """Begin a list item or a paragraph. A horizontal rule begins neither."""
    if bullet := _BULLET.fullmatch(line):
        return _Block(heading, number, [bullet[2]], indent=len(bullet[1]))
    if _RULE.fullmatch(line):
        return None
    return _Block(heading, number, [line.strip()], indent=None)


def _continues(block: _Block, line: str, follows_blank: bool) -> bool:
    """Tell whether a line is more of the block in hand."""
    if _HEADING.fullmatch(line) or _RULE.fullmatch(line):
        return False
    indent = len(line) - len(line.lstrip())
    if block.indent is not None and indent >= block.indent + 2:
        return True
    if not _BULLET.fullmatch(line):
        return not follows_blank
    # Under "To release:", the items mean nothing without that line, nor it without them.
    return block.indent is None and block.lines[0].rstrip("*").endswith(":")


def _is_underlined(block: _Block, line: str, follows_blank: bool) -> bool:
    """Tell whether a line of `===` or `---` makes a heading of the block above it."""
    is_one_line = block.indent is None and len(block.lines) == 1
    return is_one_line and not follows_blank and line.startswith(("===", "---"))


def _heading_of(text: str, is_title: bool) -> str:
    """Give a heading as it goes before a note. A title such as "Project memory" adds nothing."""
    if is_title and "memory" in text.lower():
        return ""
    return text.strip("#*: ")


def _is_pointer(body: str) -> bool:
    """Say whether an item only leads to topic files, which make notes of their own."""
    lines = [_without_bullet(line) for line in body.split("\n")]
    if _POINTER.match(lines[0]):
        return True
    if lines[0].endswith(":") and lines[1:] and all(map(_POINTER.match, lines[1:])):
        return True
    rest, links = re.subn(_TOPIC_LINK, "", body)
    return links > 0 and len(re.findall(r"\w+", rest)) <= POINTER_WORDS


def _without_bullet(line: str) -> str:
    bullet = _BULLET.fullmatch(line)
    return bullet[2] if bullet else line


def _says_something(text: str) -> bool:
    return any(map(str.isalnum, text.replace(REDACTED, "")))


def _start_of(text: str, most: int) -> str:
    """Cut a text between words, so that no secret is left in part and goes unrecognised."""
    if len(text) <= most:
        return text
    end = max(text.rfind(" ", 0, most), text.rfind("\n", 0, most))
    if end < most // 2:  # a script that has no spaces
        end = most
    return text[:end]


def _shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{_start_of(text, most - 1).rstrip()}…"


def _one_line(text: str) -> str:
    return " ".join(text.split())
