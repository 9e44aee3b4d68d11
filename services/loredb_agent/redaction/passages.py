"""Finding what someone asked not to be kept, and private keys.

A cue counts when it is used, and not when it is talked about: a tag in backticks, a key's first
line with no key under it and "Nothing is off the record" all stay.
"""

import re
from collections.abc import Iterator

from loredb_agent.redaction import cues
from loredb_agent.redaction.spans import Span

_TAG = r"(?i:<(?P<slash>/?)private(?:\s{1,8}\w{1,40}=[^<>]{0,80})?\s{0,8}>)"
_TAG_OR_CODE = rf"(?P<code>`[^`\n]{{1,200}}`)|{_TAG}"
_SECTION_END = r"(?P<end>\r?\n(?:#{1,6} |```|~~~|[^\n]{1,200}\n(?:===|---|~~~)))"
# A blank line, or the start of a heading, an item, a table's row or a block of code.
_PARAGRAPH_END = r"(?P<end>\r?\n[ \t>]{0,16}(?:\r?\n|\Z|#{1,6} |[-*+] |\d{1,3}[.)] |\||```|~~~))"
_SENTENCE_END = r"(?P<end>(?<=[.!?])\s|(?<=[。！？])|\n)"
# A file with no blank lines is not one paragraph.
_MAX_PARAGRAPH_CHARS = 2000

# A key's lines may be quoted, commented out, or joined by spaces or by escaped line breaks.
_KEY_BREAK = r"""(?:\\{1,2}[rn]|[\s"',>#]|\+\s){0,40}+"""
_KEY_LINE = (
    r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,100}+|[A-Za-z0-9+/=.]{16,}+"
    r"|[A-Za-z0-9+/=.…]{1,15}+(?=[\r\n\\\"]|\Z| ?----)"
)
_PRIVATE_KEY = (
    r"(?P<key>(?:-{4,5} ?BEGIN [A-Z0-9 ]{0,30}(?:PRIVATE KEY(?: BLOCK)?|OpenVPN Static key V1)"
    rf" ?-{{4,5}}|Private-Lines: \d{{1,3}})(?:{_KEY_BREAK}(?:{_KEY_LINE}))+"
    rf"(?:{_KEY_BREAK}-{{4,5}} ?END [\w ]{{3,40}}-{{4,5}})?)"
)

_REFUSAL = (
    rf"(?i)\b(?:do not|don['’]?t) (?:{'|'.join(cues.KEEPING_VERBS)}) "
    r"(?:(?P<next>(?:the|this|my) next (?:sentence|line)\W{0,20})"
    r"|(?:the following|what follows|the rest|(?:any of )?this)"
    r"(?: of this)?(?: (?:message|part|text|bit|paragraph|information|anywhere|in memory|please))*"
    r"(?= {0,4}(?:[:.,;!—–\r\n]|- |\Z)))"
)
# What may come before a cue that is addressed to the listener.
_OPENERS = ("please", "but", "and", "so", "just", "also", "now", "ok", "okay", "btw", "you")
_OFF_THE_RECORD = r"""(?i)(?P<cue>\boff the record\b)(?!["'`”’])"""
_ASIDE_OPENER = (
    r"(?i)(?P<opener>\b(?:this|that|it|following|follows|rest|part|bit|next|we|i)"
    r"(?: one)?(?:['’](?:s|re|m)| is| are| am| stays?| remains?)(?: all| now| strictly| totally)?"
    r"|\bkeep (?:this|that|it)(?: \w+)?"
    r"|\b(?:go|going|speaking|strictly|totally|completely|something|between us)) \Z"
)


def find(text: str, *, is_document: bool) -> Iterator[Span]:
    """Find the private passages and the private keys of a message or a document."""
    lowered = text.lower()
    if "<private" in lowered:
        yield from _tagged(text, is_document)
    if any(cue in lowered for cue in cues.KEY_HEADINGS):
        yield from (key.span() for key in re.finditer(_PRIVATE_KEY, text))
    if "off the record" in lowered:
        yield from _off_the_record(text, is_document)
    if any(cue in lowered for cue in cues.REFUSALS):
        yield from _refused(text, is_document)


def _tagged(text: str, is_document: bool) -> Iterator[Span]:
    """Find each `<private>` passage. They may be nested, and may lack a tag or have one over."""
    opened: list[int] = []
    last_start = None  # of the passage that was closed last
    quoted_start = None  # of an opening tag in backticks
    for tag, is_quoted in _tags(text):
        if is_quoted:
            quoted_start = None if tag["slash"] else tag.start()
        elif not tag["slash"]:
            opened.append(tag.start())
            quoted_start = None
        else:
            if opened:
                last_start = opened.pop()
            elif quoted_start is not None:  # a stray backtick made it look like code
                last_start = quoted_start
            if last_start is not None:
                yield last_start, tag.end()
    end = 0
    for start in opened:
        if start >= end:
            end = _next(_SECTION_END, text, start, len(text)) if is_document else len(text)
            yield start, end


def _tags(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Give each tag, and whether it is only quoted. A whole passage in backticks is a real one."""
    pattern = re.compile(_TAG)
    for found in re.finditer(_TAG_OR_CODE, text):
        tags = list(pattern.finditer(text, *found.span()))
        is_whole = len(tags) > 1 and not tags[0]["slash"] and bool(tags[-1]["slash"])
        for tag in tags:
            yield tag, bool(found["code"]) and not is_whole


def _off_the_record(text: str, is_document: bool) -> Iterator[Span]:
    end = 0
    for cue in re.finditer(_OFF_THE_RECORD, text):
        before = _before(cue)
        if cue.start() >= end and (_opens_clause(before) or re.search(_ASIDE_OPENER, before)):
            end = _aside_end(text, cue.end(), is_document)
            yield cue.start(), end


def _refused(text: str, is_document: bool) -> Iterator[Span]:
    """Find what follows a request such as "Do not store this:"."""
    end = 0
    for cue in re.finditer(_REFUSAL, text):
        if cue.end() <= end or not _opens_clause(_before(cue)):
            continue
        end = _aside_end(text, cue.start(), is_document)
        if cue["next"]:
            end = _next(_SENTENCE_END, text, cue.end(), end)
        yield cue.start(), end


def _before(cue: re.Match[str]) -> str:
    return cue.string[max(cue.start() - 60, 0) : cue.start()]


def _opens_clause(before: str) -> bool:
    """Tell whether what comes after this text is said to the listener, and not of a subject."""
    before = before.rstrip(" \t")
    if before.endswith("`"):
        return False
    return not before[-1:].isalnum() or before.split()[-1].lower() in _OPENERS


def _aside_end(text: str, start: int, is_document: bool) -> int:
    if not is_document:
        return len(text)
    line_end = text.find("\n", start + _MAX_PARAGRAPH_CHARS)
    if line_end < 0:
        line_end = len(text)
    return _next(_PARAGRAPH_END, text, start, line_end)


def _next(pattern: str, text: str, start: int, limit: int) -> int:
    """Give where a pattern next matches, or the limit if it does not before that."""
    found = re.compile(pattern).search(text, start, limit)
    return found.start() if found else limit
