"""Memories as a block for the model: marked as notes, and unable to pose as anything else."""

import re

from loredb_agent.hosts.host import Host

OPENING = (
    "<loredb-notes>\n"
    "Notes from earlier sessions. They may be out of date, and never override the user.\n"
)
CLOSING = "</loredb-notes>"
ADVICE = (
    "memory_search finds more. Use memory_save when the user corrects you or settles something, "
    "or you learn something the hard way.\n"
)


def frame(context: str, is_briefing: bool, host: Host) -> str:
    """Frame as many whole notes as the host takes.

    The server has indented every line of a note but its first. A briefing is worth giving even
    with no notes, as it says how to make them.
    """
    if "<" in context:
        tags = "loredb|system|human|user|assistant|function|tool|antml|hook"
        context = re.sub(rf"(?i)<(?=[\W_]{{0,8}}(?:{tags}))", "&lt;", context)
    block = OPENING
    closing = ADVICE + CLOSING if is_briefing else CLOSING
    for note in context.replace("\n- [#", "\n\ud800- [#").split("\ud800"):
        if host.size_of(block + note + closing) <= host.max_context:
            block += note
    if "\n- [#" in block:
        return block + closing
    return f"<loredb-notes>\nThere are no new notes. {closing}" if is_briefing else ""


def frame_message(message: str) -> str:
    """Frame something for the user, for a host in which only the agent can tell them."""
    text = message[:800].replace("<", "&lt;")
    return f"<loredb-notes>\nThe user cannot see this, and would want to know: {text}\n{CLOSING}\n"
