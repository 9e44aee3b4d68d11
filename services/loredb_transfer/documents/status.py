"""The status and the date that a decision record states."""

import re
from collections.abc import Iterator

from loredb_transfer.documents.blocks import Block, Kind

IN_FORCE = "in force"
NO_LONGER_IN_FORCE = "no longer in force"
MAX_CHARS = 300  # of a line that states either

_ENDED = r"super[sc]e+ded|deprecated|rejected|withdrawn|obsoleted?|retired|replaced by|abandoned"
_UNDECIDED = (
    r"proposed|proposal|draft|on[ -]hold|pending|deferred|postponed"
    r"|under (?:review|discussion)|in review"
)
_ACCEPTED = r"accepted|approved|adopted|active|final|decided|implemented|done|published|stable"
_STATUS = re.compile(rf"(?:(?P<ended>{_ENDED})|(?P<undecided>{_UNDECIDED})|{_ACCEPTED})\b")
_CHOICE = re.compile(rf"[,|/] ?(?:{_ENDED}|{_UNDECIDED}|{_ACCEPTED})\b")
_SUPERSEDED_BY = re.compile(r"(?<!partially )(?<!partly )(?<!not )(?<! be )super[sc]e+ded by\b")
_STRUCK_OUT = re.compile(r"~~[^~]{1,100}~~|<(?:s|del)>[^<]{1,100}</(?:s|del)>")
_DECORATION = re.compile(r"(?:\[x\]|[\W_\d]){0,40}")  # such as a bullet, a tick or a date
# A box that is not ticked, or a list that explains the values of something else's status.
_NOT_ITS_STATUS = re.compile(
    r"[-*+ ]{0,6}\[ \]|[-*+ ]{1,6}(?:`|[*_]{0,2}[a-z]{1,20}[*_]{0,2}: [a-z])"
)
_FIELD = re.compile(r"[\W_]{0,8}([A-Za-z]{1,20})[*_ ]{0,4}:[*_ ]{0,4}(.*)")


def status_in(line: str) -> str | None:
    """Give IN_FORCE, NO_LONGER_IN_FORCE or a word such as "proposed", if the line says so."""
    text = _STRUCK_OUT.sub("", line[:MAX_CHARS].lower())
    if _NOT_ITS_STATUS.match(text) or len(_CHOICE.findall(text)) >= 2:  # a template lists them all
        return None
    if _SUPERSEDED_BY.search(text):
        return NO_LONGER_IN_FORCE
    decoration = _DECORATION.match(text)
    status = _STATUS.match(text, decoration.end() if decoration else 0)
    if status is None:
        return None
    return NO_LONGER_IN_FORCE if status["ended"] else status["undecided"] or IN_FORCE


def status_of(lines: list[str]) -> str | None:
    """Give the status of lines that may tell its history. An end outweighs the others."""
    statuses = list(filter(None, map(status_in, lines)))
    for status in (NO_LONGER_IN_FORCE, IN_FORCE):
        if status in statuses:
            return status
    return next(iter(statuses), None)


def fields_in(block: Block) -> Iterator[tuple[str, str]]:
    """Give the names, in lower case, and the values of a block's fields. Code has none."""
    if block.kind is Kind.TABLE:
        yield from _fields_in_table(block.text)
    elif block.kind is not Kind.CODE:
        for line in block.text.split("\n"):
            if field := _FIELD.fullmatch(line[:MAX_CHARS]):
                yield field[1].lower(), field[2].strip()


def _fields_in_table(table: str) -> Iterator[tuple[str, str]]:
    """Read a table of one record. One of many, such as an index, tells nothing of its document."""
    header, _, *rows = (
        [cell.strip(" *_") for cell in line.strip().strip("|").split("|")]
        for line in table.split("\n")
    )
    if len(rows) == 1:
        yield from zip(map(str.lower, header), rows[0], strict=False)
    for cells in (header, *rows):
        if len(cells) == 2:
            yield cells[0].lower().rstrip(":"), cells[1]
