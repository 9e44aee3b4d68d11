"""What a statement says that it replaces: Redis, in "drop Redis, use SQS"."""

import re

from loredb_query.recall.question import count_subjects

MAX_STATEMENT_CHARS = 500
_THING = r"(?:(?:the|our|using) )?`?([\w.+#/-]*[\w+#])"
_CUES = (
    "drop",
    "ditch",
    "scrap",
    "instead of",
    "replac",
    "from",
    "no longer",
    "stop",
    "not ",
    " out",
)
_REPLACES = re.compile(
    rf"\b(?:(?:drop(?:ped|ping)?|ditch(?:ed)?|scrap(?:ped)?) {_THING}`?"
    r"(?:[,;]| and| for| in favou?r| [—-])"
    rf"|(?:instead of|no longer use|stop(?:ped)? using) {_THING}"
    rf"|replac(?:e[ds]?|ing) {_THING}"
    rf"|(?:switch|mov|migrat|chang)\w* (?:[\w-]+ ){{0,4}}?from {_THING}`? to"
    rf"|\bnow [^,.]{{1,40}}, not {_THING}"
    rf"|{_THING} is out[,.;])",
    re.IGNORECASE,
)


def replaced_names(text: str) -> set[str]:
    if len(text) > MAX_STATEMENT_CHARS or "\n" in text:
        return set()  # a document that tells of a change is not the decision to make it
    lowered = text.casefold()
    if not any(cue in lowered for cue in _CUES):
        return set()
    names = (name for match in _REPLACES.findall(lowered) for name in match if name)
    return {name for name in names if count_subjects(name) or name[0].isdigit()}


def mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w.]){re.escape(name)}(?![\w+#]|\.\w)", text[:4000].casefold()))
