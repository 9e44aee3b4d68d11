"""A rule that picks one thing over others, as in "use pnpm in this repository, never npm"."""

import re
from typing import NamedTuple

from loredb_query.language import cues
from loredb_query.language.replacement import THING
from loredb_query.language.statements import Statement

_CHOSEN = re.compile(rf"(?i)\buse {THING}")
_REJECTED = re.compile(
    rf"(?i)(?:[,;] (?:and |but )?(?:never|not|don['’]t|do not)(?: use)?|,? instead of"
    rf"|,? rather than) {THING}"
)
_INSISTENCE = re.compile(r"(?i)\b(?:from now on|going forward|always)\b")


class _Choice(NamedTuple):
    chosen: str
    rejected: set[str]
    rest: tuple[str, ...]  # the gist of all else that it says, such as where it holds


def reverses_choice(older: Statement, newer: Statement) -> bool:
    """Say whether the newer rejects what the older chose, and the two say nothing else apart."""
    new = _choice_in(newer)
    if new is None or not new.rejected:
        return False
    old = _choice_in(older)
    if old is None or old.chosen == new.chosen:
        return False
    return old.chosen in new.rejected and old.rest == new.rest


def _choice_in(statement: Statement) -> _Choice | None:
    affirmed = _REJECTED.sub("", statement.text)
    chosen = _CHOSEN.findall(affirmed)
    if len(chosen) != 1:
        return None
    rest = Statement(_INSISTENCE.sub("", _CHOSEN.sub("", affirmed)).strip(" ,"))
    if rest.has(cues.DENIES) or rest.has(cues.UNDECIDED):
        return None
    rejected = {name.casefold() for name in _REJECTED.findall(statement.text)}
    return _Choice(chosen[0].casefold(), rejected, rest.gist)
