"""What a question asks for, read from its words."""

import re

_STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did didn do does doesn doing don done each for from had has have having he her
    here hers him his how i if in into is isn it its just ll m many may me might much must my of on
    or our ours please re s shall she should so some such t than that the their theirs them then
    there these they this those to too us ve very was wasn we were what when where whether which
    while who whom whose why will with would you your yours""".split()  # noqa: SIM905
)
# A word on its own, not part of a path or an identifier.
_PLAIN_WORD = re.compile(r"(?<![\w\-.:/+#])[a-zA-Z]+(?![\w\-/+#]|[.:]\w)")


def keywords(question: str) -> str:
    """The question without its stop words, unless it has nothing else."""
    kept = _PLAIN_WORD.sub(lambda m: "" if m[0].lower() in _STOP_WORDS else m[0], question)
    return kept if any(map(str.isalnum, kept)) else question
