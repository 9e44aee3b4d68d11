"""What storage is told about the language of the texts that it indexes.

Storage knows no language. The query node has the values, and the server's wiring hands them over
at the start, as storage builds indexes before any query node has called it.
"""

import re
from dataclasses import dataclass

_NOTHING = re.compile("(?!)")


@dataclass(frozen=True)
class Language:
    """Rules for indexing words and turns. The defaults stem no word and recognise nothing."""

    # Indexes that were saved under another version are built again.
    version: int = 0
    # The name of the Snowball algorithm for words of ASCII letters.
    stemmer: str = ""
    # In lower case. They are indexed, but the phrases of a vocabulary match without them.
    stop_words: frozenset[str] = frozenset()
    # Matches the label with which a turn starts. Its first group is the speaker's name.
    speaker_label: re.Pattern[str] = _NOTHING
    # Labels, in lower case, that name no person. Such a turn is spoken by its author.
    roles: frozenset[str] = frozenset()
    # Finds each word of a question that might be a speaker's name.
    name: re.Pattern[str] = _NOTHING
    # Found near the end of a turn that has TRAIT_ASKS.
    asks: re.Pattern[str] = _NOTHING
    # Found in a turn that has TRAIT_TELLS_TIME.
    tells_time: re.Pattern[str] = _NOTHING
