"""What may be a phrase of a project's vocabulary, and when two phrases are the same."""

import re

from loredb.model.limits import MAX_PHRASE_CHARS
from loredb.model.vocabulary import SEPARATOR
from loredb_query.language.words import STOP_WORDS, is_printable

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+[+#]{0,2}")


def fault_of(phrase: str) -> str:
    """Say what keeps a text from being a phrase, or give an empty string if nothing does."""
    if len(phrase) > MAX_PHRASE_CHARS:
        return f"is over {MAX_PHRASE_CHARS} characters"
    if SEPARATOR in phrase or not is_printable(phrase):
        return f'has "{SEPARATOR}" or a control character'
    if STOP_WORDS.issuperset(_words(phrase)):
        return "needs a word that is not as common as 'the' or 'it'"
    return ""


def folded(phrase: str) -> str:
    """Give a phrase without its case and its stop words, which make no difference to a search."""
    words = phrase.split()
    return " ".join(w.casefold() for w in words if w.isupper() or w.lower() not in STOP_WORDS)


def stands_in(phrase: str, text: str) -> bool:
    """Say whether a text has a phrase's words in a row, whatever their case and stop words."""
    wanted, said = (
        " ".join(word for word in _words(each) if word not in STOP_WORDS) for each in (phrase, text)
    )
    return f" {wanted} " in f" {said} "


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
