"""What a statement says that it replaces: Redis, in "drop Redis, use SQS"."""

import re

from loredb_query.language.words import count_subjects

MAX_CHARS = 500
MAX_SEARCHED_CHARS = 4000

THING = r"(?:(?:the|our|using|all) )?`?([\w.:+#/~-]{0,80}[\w+#%])`?"
_MORE = r"(?: [\w.`/-]+){0,3}?"
# Each is listed under words that it cannot match without. Recall tries them on every winner, and
# those are much quicker to look for.
_PATTERNS = {
    ("drop", "ditch", "scrap"): rf"(?:drop(?:ped|ping)?|ditch(?:ed)?|scrap(?:ped)?) {THING}"
    r"(?:[,;]| and| for| in favou?r| [—-])",
    ("instead of", "no longer use", "stop", "rather than", "in place of"): (
        rf"(?:instead of|rather than|in place of|no longer uses?|stop(?:ped)? using) {THING}"
    ),
    ("replac", "supersed", "remplac", "reemplaz"): (
        rf"(?:replac(?:e[ds]?|ing)|supersedes|remplac\w+|reemplaz\w+) (?!by |with ){THING}"
        rf"|{THING} (?:is|was|were|are|has been|have been|got) (?:replaced|superseded)"
    ),
    ("from",): r"(?:switch|mov|migrat|chang|port|rais|lower|bump|cut|shorten|extend|increas|reduc"
    rf"|upgrad|downgrad|push|went|renam)\w* (?:[\w'’-]+ ){{0,6}}?from {THING}{_MORE} to"
    rf"|(?:took|takes) over from {THING}",
    ("renam", "swap"): rf"(?:renamed|swapped) (?:out )?{THING} (?:to|for)",
    (" off ", " out of "): rf"(?:moved|migrated|switched) (?:off|out of) {THING}",
    ("→", "->"): r"(\d[\w.:%]*) ?(?:→|->) ?\d",
    ("not ",): rf"now [^,.]{{1,40}}, not {THING}|now, not {THING}",
    ("previously", "formerly", "(was "): rf"(?:previously|formerly|(?<=\()was) {THING}{_MORE}\)",
    (" out", " gone"): rf"{THING} is (?:out|gone)(?:[,.;]|$)",
    ("nicht mehr",): rf"nicht mehr (?:mit |in |auf |über )?{THING}, sondern",
}
_COMPILED = {cues: re.compile(rf"(?<!\w)(?:{pattern})") for cues, pattern in _PATTERNS.items()}
_BY_CUE = [(cue, pattern) for cues, pattern in _COMPILED.items() for cue in cues]


def replaced_names(text: str) -> set[str]:
    """Give, in lower case, the things that a short statement says are replaced."""
    if len(text) > MAX_CHARS or "\n" in text:
        return set()  # a document that tells of a change is not the decision to make it
    lowered = text.casefold()
    names: set[str] = set()
    for pattern in {pattern for cue, pattern in _BY_CUE if cue in lowered}:
        for match in pattern.finditer(lowered):
            names.update(filter(None, match.groups()))
    return {name for name in names if count_subjects(name) or name[0].isdigit()}


def mentions(text: str, name: str) -> bool:
    """Say whether the start of a text has this lower-case name, not as part of another."""
    start = text[:MAX_SEARCHED_CHARS].casefold()
    return bool(re.search(rf"(?<![\w.]){re.escape(name)}(?![\w+#]|\.\w)", start))
