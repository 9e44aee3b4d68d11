"""The sentences that someone wrote, without what they pasted or quoted."""

import re

MAX_SENTENCE_CHARS = 900
MAX_UNWRAPPED_CHARS = 55  # a longer line that ends in no stop is taken to have been wrapped

_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
# A line of a quotation, a table, a shell, a stack trace, a log or code.
_NOT_PROSE = re.compile(
    r"""\s*(?:[>|$]|[{}\[\]<]\s*$|at\s+[\w$.]+\s?\(|File\s"|Traceback|\[?\d{2,4}[-:/]\d\d[-:/]"""
    r"|\[?(?:[\w.]*(?:Error|Exception)|(?i:error|warn(?:ing)?|fatal|panic))(?:\[\w+\])?[:\]]"
    r"|(?:ERROR|WARN|INFO|DEBUG|FAILED|npm\s(?:ERR|WARN))\b|//|/\*|#!)|\s{4,}[^-*\d\s]|.*[{};]\s*$"
)
_HEADING = re.compile(r"#{1,6} ++(.+)")
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)])\s+")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bz\.B\.)(?<!\bbzw\.)(?<!\s[a-zA-Z]\.)(?<!\.\.)\s+"
    r"|(?<=[。！？])\s*"
)


def paragraphs(text: str) -> list[list[str]]:
    """Give the sentences of each line or list item. Lines that were wrapped are joined again."""
    lines: list[str] = []
    is_wrapped = False  # whether the last line goes on in this one
    for raw_line in _FENCED.sub("\n", text).splitlines():
        line = raw_line
        if heading := _HEADING.match(line):
            line = heading[1].rstrip(":") + ":"
            is_wrapped = False
        if not line.strip() or _NOT_PROSE.match(line):
            is_wrapped = False
            continue
        bullet = _BULLET.match(line)
        if bullet:
            line = line[bullet.end() :]
        line = line.strip()
        if is_wrapped and not bullet:
            lines[-1] += f" {line}"
        else:
            lines.append(line)
        is_wrapped = len(line) > MAX_UNWRAPPED_CHARS and line[-1] not in ".!?:。！？"
    return [_sentences(line) for line in lines]


def _sentences(line: str) -> list[str]:
    return [each for each in _SENTENCE_END.split(line) if 0 < len(each) <= MAX_SENTENCE_CHARS]


def without_long_code(text: str, max_chars: int) -> str:
    """Put a marker in place of each fenced block that is longer than `max_chars`."""
    return _FENCED.sub(lambda block: block[0] if len(block[0]) <= max_chars else "[code]", text)
