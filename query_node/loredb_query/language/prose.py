"""The sentences that someone wrote, without what they pasted or quoted."""

import re

MAX_SENTENCE_CHARS = 900

_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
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
    """Each line or list item, as its sentences."""
    lines: list[str] = []
    wrapped = False
    for line in _FENCED.sub("\n", text).splitlines():
        if heading := _HEADING.match(line):
            line, wrapped = heading[1].rstrip(":") + ":", False
        if not line.strip() or _NOT_PROSE.match(line):
            wrapped = False
            continue
        bullet = _BULLET.match(line)
        line = line[bullet.end() if bullet else 0 :].strip()
        if wrapped and not bullet:
            lines[-1] += f" {line}"
        else:
            lines.append(line)
        wrapped = len(line) > 55 and line[-1] not in ".!?:。！？"
    return [
        [s for s in _SENTENCE_END.split(line) if 0 < len(s) <= MAX_SENTENCE_CHARS] for line in lines
    ]


def without_long_code(text: str, max_chars: int) -> str:
    return _FENCED.sub(lambda block: block[0] if len(block[0]) <= max_chars else "[code]", text)
