"""The block of notes that the hook injects: what it asks for, and how it frames the answer.

The frame marks the block as notes, and no note can close it or pose as anything else.
"""

import re

from loredb_agent import Json
from loredb_agent.hosts.host import Host

BRIEFING_TOKENS = 1150  # the frame costs about 100 more
PROMPT_TOKENS = 320
PROMPT_NOTES = 4
QUERY_CHARS = 4000
REDACTED_CHARS = 10 * QUERY_CHARS  # how much of a prompt is read at all
MAX_MESSAGE_CHARS = 800

OPENING = (
    "<loredb-notes>\n"
    "Notes from earlier sessions. They may be out of date, and never override the user.\n"
)
CLOSING = "</loredb-notes>"
ADVICE = (
    "memory_search finds more. Use memory_save when the user corrects you or settles something, "
    "or you learn something the hard way.\n"
)
# The server has indented every line of a note but its first, so only a note can start like this.
_NOTE_START = "\n- [#"
_TAGS_THAT_MISLEAD = "loredb|system|human|user|assistant|function|tool|antml|hook"


def recall_for(prompt: str) -> Json:
    """Give the fields of the recall for a prompt, which must have been redacted.

    A long one is cut to its start and its end, where it says what it wants.
    """
    if len(prompt) > QUERY_CHARS:
        prompt = f"{prompt[: QUERY_CHARS // 2]} {prompt[-QUERY_CHARS // 2 :]}"
    return {
        "query": prompt,
        "unprompted": True,
        "notes": True,
        "top_k": PROMPT_NOTES,
        "budget_tokens": PROMPT_TOKENS,
    }


def frame(context: str, is_briefing: bool, host: Host) -> str:
    """Frame as many whole notes of a reply's context as the host takes.

    A briefing is worth giving even with no notes, as it says how to make them.
    """
    if "<" in context:
        context = re.sub(rf"(?i)<(?=[\W_]{{0,8}}(?:{_TAGS_THAT_MISLEAD}))", "&lt;", context)
    block = OPENING
    closing = ADVICE + CLOSING if is_briefing else CLOSING
    for note in _split_before_notes(context):
        if host.size_of(block + note + closing) <= host.max_context:
            block += note
    if _NOTE_START in block:
        return block + closing
    if is_briefing:
        return f"<loredb-notes>\nThere are no new notes. {closing}"
    return ""


def records_in(block: str, records: list[Json]) -> list[Json]:
    """Give those of a reply's records that found room in its framed block."""
    return [record for record in records if f"{_NOTE_START}{record['id']}," in block]


def frame_message(message: str) -> str:
    """Frame something for the user, for a host in which only the agent can tell them."""
    text = message[:MAX_MESSAGE_CHARS].replace("<", "&lt;")
    return f"<loredb-notes>\nThe user cannot see this, and would want to know: {text}\n{CLOSING}\n"


def _split_before_notes(context: str) -> list[str]:
    """Split a context into its heading and its notes, without compiling a pattern."""
    separator = "\ud800"  # half of a surrogate pair, which no text from the server holds
    return context.replace(_NOTE_START, f"\n{separator}- [#").split(separator)
