"""The English by which storage indexes words and turns."""

import re

from loredb.model.language import Language
from loredb_query.language.words import STOP_WORDS

_SPEAKER_LABEL = re.compile(r"([^\W\d_]{2,30})(?: [^\W\d_]{1,30})?: ")  # "Ana: " or "Ana Silva: "
_ROLES = frozenset({"user", "assistant", "system", "human", "ai", "agent", "tool", "error", "note"})
_NAME = re.compile(r"\w+")
_ASKS = re.compile(r"[?？]\s*(?:\[[^\]]*\])?\s*$")  # an attachment may follow in brackets
_TELLS_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:19|20)\d\d|(?:days|weeks|months|years)"
    r"|(?:last|next|this) (?:night|week|weekend|month|year|summer|winter|spring|fall"
    r"|\w{3,6}day))\b",
    re.IGNORECASE,
)

ENGLISH = Language(
    version=1,  # raise it with any change to what a saved index holds
    stemmer="english",
    stop_words=STOP_WORDS,
    speaker_label=_SPEAKER_LABEL,
    roles=_ROLES,
    name=_NAME,
    asks=_ASKS,
    tells_time=_TELLS_TIME,
)
