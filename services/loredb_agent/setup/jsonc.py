"""Editing JSON that may have comments and trailing commas, so that the rest of its text stays.

The standard parser reads a copy in which those are blanked out. The copy is as long as the text,
so a position in one is a position in the other.

No library does this for us. json-five keeps comments only in a syntax tree whose interface it calls
unstable, where the caller must still place each comma and indent, and jsonc-edit needs Node.js.
"""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_SPACE = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()

Key = str | int
Place = tuple[Key, ...]  # the keys and indexes that lead to a value


class _Span(NamedTuple):
    """Where a member of an object or a list stands in the text."""

    start: int  # of its key, if it has one
    value_start: int
    end: int


def loads(text: str) -> Any:
    """Read a document. One with no value at all is an empty object."""
    blanked = _blanked(text)
    return json.loads(blanked) if blanked.strip() else {}


def comments_in(text: str) -> list[str]:
    """List a text's comments, with their slashes."""
    return [found for found in re.findall(f"{_STRING}|{_COMMENT}", text) if found[0] == "/"]


def updated(text: str, document: Any) -> str:
    """Change a text as little as can be, so that it holds `document`. New members go last."""
    if not _blanked(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    editor = _Editor(text)
    editor.change((), loads(text), document)
    if loads(editor.text) != document:
        raise ValueError("it cannot be changed in place")
    return editor.text


def _blanked(text: str) -> str:
    """Give a text with spaces in place of its comments and trailing commas."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else re.sub(r"[^\n]", " ", found[0])

    without_comments = re.sub(f"{_STRING}|{_COMMENT}", blank, text)
    return re.sub(rf"{_STRING}|,(?=\s*[\]}}])", blank, without_comments)


class _Editor:
    """A text that is changed one splice at a time. Each step finds its positions afresh."""

    def __init__(self, text: str) -> None:
        self.text = text
        indented = re.search(r'(?m)^([ \t]+)"', text)
        self._indent = indented[1] if indented else "  "

    def change(self, place: Place, old: Any, new: Any) -> None:
        """Turn the value at a place from `old` into `new`, touching only what differs."""
        if old == new:
            return
        if isinstance(old, dict) and isinstance(new, dict):
            self._change_object(place, old, new)
        elif isinstance(old, list) and isinstance(new, list):
            self._change_list(place, old, new)
        else:
            span = self._span(place)
            margin = self._margin(span.start)
            comments = self._comments(span.value_start, span.end, margin)
            self._splice(span.value_start, span.end, comments + self._dumped(new, margin))

    def _change_object(self, place: Place, old: dict[str, Any], new: dict[str, Any]) -> None:
        for key, value in new.items():
            if key in old:
                self.change((*place, key), old[key], value)
            else:
                self._append(place, f"{json.dumps(key, ensure_ascii=False)}: ", value)
        for key in old.keys() - new.keys():
            self._remove((*place, key))

    def _change_list(self, place: Place, old: list[Any], new: list[Any]) -> None:
        # Removals are found first, so that each item that stays keeps its own comments.
        kept = list(old)
        matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
        for _, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
            for index in reversed(range(start + new_end - new_start, end)):
                self._remove((*place, index))
                del kept[index]
        for index, value in enumerate(new):
            if index < len(kept):
                self.change((*place, index), kept[index], value)
            else:
                self._append(place, "", value)

    def _append(self, place: Place, label: str, value: Any) -> None:
        """Add a last member to the object or list at a place. `label` is its key and colon."""
        container = self._span(place)
        members = list(self._members(container).values())
        closing = container.end - 1
        outer = self._margin(container.start)
        margin = outer + self._indent
        is_one_line = "\n" not in self.text[container.value_start : closing]
        if members and not is_one_line:
            margin = self._margin(members[-1].start) or margin
        member = f"\n{margin}{label}{self._dumped(value, margin)}"
        # It goes after any comment, which may be about the line that it ends.
        position = len(self.text[:closing].rstrip())
        if members and is_one_line and not isinstance(value, dict | list):
            self._splice(position, position, f" {member.strip()}")
        elif "\n" in self.text[position:closing]:
            self._splice(position, position, member)
        else:
            self._splice(position, closing, f"{member}\n{outer}")
        if members and self._comma_after(members[-1].end) is None:
            self._splice(members[-1].end, members[-1].end, ",")

    def _remove(self, place: Place) -> None:
        """Remove the member at a place, with the comma that this leaves over."""
        members = self._members(self._span(place[:-1]))
        span = members[place[-1]]
        had_comma = self._remove_comma_after(span.end)
        comments = self._comments(span.start, span.end, self._margin(span.start))
        start = span.start
        ends_its_line = not self.text[span.end :].partition("\n")[0].strip()
        if ends_its_line and not comments:  # leave no empty line
            start = len(self.text[:start].rstrip(" \t").removesuffix("\n"))
        self._splice(start, span.end, comments)
        earlier = [each.end for each in members.values() if each.end <= span.start]
        if not had_comma and earlier:  # it was the last, and the one before it now is
            self._remove_comma_after(max(earlier))

    def _remove_comma_after(self, position: int) -> bool:
        """Remove the comma that follows a member, and tell whether there was one."""
        comma = self._comma_after(position)
        if comma is not None:
            self._splice(comma, comma + 1, "")
        return comma is not None

    def _span(self, place: Place) -> _Span:
        blanked = _blanked(self.text)
        start = _skip(blanked, 0)
        span = _Span(start, start, len(blanked.rstrip()))
        for key in place:
            span = self._members(span)[key]
        return span

    def _members(self, container: _Span) -> dict[Key, _Span]:
        return dict(_members_of(_blanked(self.text), container.value_start))

    def _comments(self, start: int, end: int, margin: str) -> str:
        """Give the comments within a value that is about to go, so that they can stay."""
        return "".join(f"{comment}\n{margin}" for comment in comments_in(self.text[start:end]))

    def _comma_after(self, position: int) -> int | None:
        found = re.compile(rf"(?:\s|{_COMMENT})*+,").match(self.text, position)
        return found.end() - 1 if found else None

    def _margin(self, position: int) -> str:
        """Give the indentation of the line that has this position."""
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip())]

    def _dumped(self, value: Any, margin: str) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", f"\n{margin}")

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]


def _members_of(blanked: str, opening: int) -> Iterator[tuple[Key, _Span]]:
    """Give the key or index of each member of an object or a list, and where it stands."""
    position = _skip(blanked, opening + 1)
    index = 0
    while blanked[position] not in "]}":
        key: Key = index
        start = position
        if blanked[opening] == "{":
            key, end = _DECODER.raw_decode(blanked, position)
            position = _skip(blanked, end)
        _, end = _DECODER.raw_decode(blanked, position)
        yield key, _Span(start, position, end)
        position = _skip(blanked, end)
        index += 1


def _skip(blanked: str, position: int) -> int:
    """Give where the next key, value or closing bracket starts."""
    found = _SPACE.match(blanked, position)
    return found.end() if found else position
