"""The ids of turns. The server stores an id once, so a line must never get another.

The id of a reply or a tool call comes from the `anchor`, which is the id of the latest prompt.
Release 0.1.0 settled which lines count as a prompt here, and what of a reply's text goes into its
id. Both rules are kept as they were, though neither decides any more what is stored.
"""

import re

from loredb_agent.redaction import without_asides, without_secrets
from loredb_agent.state import digest

_MAX_CHARS = 12_000
_LEFT_OUT = (
    r"(?s)<(system-reminder|loredb-notes|(?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+"
    r"|task-notification|user-prompt-submit-hook)\b.*?(?:</\1>|\Z)|^\[Request interrupted[^\]]*\]"
)


def moves_anchor(text: str) -> bool:
    """Tell whether a line of the user's with this text becomes the anchor."""
    return bool(_counted(text).strip())


def reply_id(anchor: str | None, text: str) -> str:
    """Give an id that is the same whether an event or a line told of the reply."""
    counted = without_asides(_counted(text))
    if len(counted) > _MAX_CHARS:
        head = counted[: _MAX_CHARS // 2].rsplit(maxsplit=1)[:1]
        tail = counted[-_MAX_CHARS // 2 :].split(maxsplit=1)[-1:]
        counted = " … ".join(head + tail)
    counted = without_secrets(counted).strip()[: _MAX_CHARS + 200]
    return digest(anchor, counted or text.strip())


def _counted(text: str) -> str:
    """Give the part of a text that counts towards an id."""
    if "<" in text or text.startswith("["):
        return re.sub(_LEFT_OUT, "", text)
    return text
