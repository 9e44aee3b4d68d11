"""Telling what a person sent from all else that Claude Code writes in the user's name."""

import json
import re
from typing import NamedTuple

from loredb_agent import Json
from loredb_agent.transcripts.lines import as_object, as_objects
from loredb_agent.transcripts.passages import Passage

# The host's commands that manage the host, and say nothing about the work.
_HOUSEKEEPING = frozenset(
    """add-dir agents bashes branch bug chrome clear color config context copy cost desktop diff
    doctor effort exit export extra-usage fast feedback fork help hooks ide insights
    install-github-app install-slack-app keybindings login logout mcp memory mobile model new
    output-style passes permissions plugin plugins privacy-settings quit rate-limit-options
    release-notes reload-plugins remote-control remote-env rename reset resume rewind sandbox
    settings skills stats status statusline tasks teleport terminal-setup theme todos upgrade usage
    vim voice""".split()  # noqa: SIM905
)
_HOUSEKEEPING_IF_BARE = ("compact", "goal", "plan")

# A text that opens like this is another's to its end, as the host adds advice after the tag.
_FROM_ANOTHER = (
    r"<(?:teammate-message|agent-message|cross-session-message|channel) [\w-]+="
    r"|<(?:teammate-message|agent-message|cross-session-message|task-notification)>\s*[\n<]"
    r"|(?:Another Claude session|A peer session|The coordinator) sent a message"
    r"(?: while you were working)?:\n"
    r"|Activity was observed in the bound conversation(?: while you were working)?:"
)
_INJECTED = ("system-reminder", "loredb-notes", "user-prompt-submit-hook")
_HOST_TAGS = (
    *_INJECTED,
    *("local-command-stdout", "local-command-stderr", "local-command-caveat"),
    *("bash-input", "bash-stdout", "bash-stderr", "bash-exit-code"),
    *("ide_opened_file", "ide_selection", "ide_diagnostics"),
    *("task-notification", "teammate-message", "agent-message", "cross-session-message"),
)
_OPENING = rf"<(?P<name>pasted_content|{'|'.join(_HOST_TAGS)})(?P<attributes> [^<>]{{0,1000}})?>"
_INTERRUPTION = r"\[Request interrupted(?: by user[^\]]*|: [^\]]*)?\]\s*"
_BESIDE_A_RESULT = "Tool loaded."

_HANDOVER = "Implement the following plan:"
_AFTER_A_PLAN = (
    r"\n\n(?:If you need specific details from before"
    r"|If this plan can be broken down into multiple independent tasks)[^\n]*"
)
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "


class Message(NamedTuple):
    """The person's part of something that was written in their name."""

    words: list[Passage]  # empty if the person said nothing
    plan: str = ""  # one that they approved

    @property
    def text(self) -> str:
        return "".join(passage.text for passage in self.words).strip()


def texts_of(content: object) -> list[str]:
    """Give the texts in a message's content, which is a string or a list of blocks."""
    if isinstance(content, str):
        return [content]
    blocks = [block for block in as_objects(content) if block.get("type") == "text"]
    return [block["text"] for block in blocks if isinstance(block.get("text"), str)]


def is_from_another(fields: Json) -> bool:
    """Tell whether a line or an attachment says that no person sent it."""
    origin = as_object(fields.get("origin")).get("kind") or "human"
    mode = fields.get("commandMode") or "prompt"
    return (
        origin != "human"
        or mode != "prompt"
        or fields.get("promptSource") == "system"
        or bool(fields.get("isMeta"))
    )


def read_message(content: object, plan_content: str = "") -> Message:
    """Find the person's part of a message. `plan_content` is its line's copy of a plan."""
    words: list[Passage] = []
    plan = ""
    for written in texts_of(content):
        text = written.replace("\r\n", "\n")
        if _is_handover(text.lstrip(), plan_content):
            plan, text = _plan_and_feedback(text, plan_content)
        found = _words_in(text)
        if words and found:
            words.append(Passage("\n"))
        words += found
    return Message(words, plan)


def passages_of(text: str) -> list[Passage]:
    """Split a text into what was typed and what was pasted, without the host's own blocks."""
    if "<" not in text:
        return [Passage(text)]
    passages = []
    position = 0
    last_closing = {name: text.rfind(f"</{name}>") for name in ("pasted_content", *_HOST_TAGS)}
    for opening in re.finditer(_OPENING, text):
        if opening.start() < position:
            continue
        block = _block(opening, position, last_closing[opening["name"]] >= opening.end())
        if block is None:
            continue
        inside, end = block
        before = text[position : opening.start()]
        passages.append(Passage(before))
        if opening["name"] == "pasted_content":
            # The space keeps a pasted secret a word of its own.
            passages.append(Passage(" " if before[-1:].strip() else ""))
            passages.append(Passage(inside.strip("\n"), is_pasted=True))
            passages.append(Passage(" " if text[end : end + 1].strip() else ""))
        position = end
    passages.append(Passage(text[position:]))
    return [passage for passage in passages if passage.text]


def without_host_blocks(reply: str) -> str:
    """Give a reply without any injected context that it repeats."""
    return "".join(passage.text for passage in passages_of(reply))


def _block(opening: re.Match[str], position: int, is_closed: bool) -> tuple[str, int] | None:
    """Give what a tag holds and where it ends, or None if the tag is only spoken of.

    `position` is where the last block ended. `is_closed` says that a closing tag follows.
    """
    text = opening.string
    name = opening["name"]
    before = text[max(position, opening.start() - 100) : opening.start()]
    begins_line = not before.rpartition("\n")[2].strip()
    if name == "pasted_content":
        is_a_paste = opening["attributes"] or begins_line or is_closed
        return _paste(opening) if is_a_paste else None
    if not begins_line and (name not in _INJECTED or before.endswith("`")):
        return None
    if not is_closed:
        stands_alone = begins_line and text.startswith("\n", opening.end())
        return ("", len(text)) if stands_alone else None
    following = re.compile(f"</{name}>" if begins_line else f"</?{name}>")
    closing = following.search(text, opening.end())
    if closing is None or not closing[0].startswith("</"):
        return None  # the closing tag belongs to a later block
    return "", closing.end()


def _paste(opening: re.Match[str]) -> tuple[str, int]:
    """Give what was pasted and where it ends. Its closing tag repeats an id that it cannot know."""
    text = opening.string
    closing = opening[0].replace("<", "</")
    end = text.find(closing, opening.end())
    if end < 0:
        closing = "</pasted_content>"
        end = text.rfind(closing, opening.end())
    if end < 0:
        return text[opening.end() :], len(text)
    return text[opening.end() : end], end + len(closing)


def _words_in(text: str) -> list[Passage]:
    """Give the person's words in one text, which has none if the host or an agent wrote it."""
    text = text.strip()
    if text == _BESIDE_A_RESULT:
        return []
    if text.startswith("[Request") and (interruption := re.match(_INTERRUPTION, text)):
        text = text[interruption.end() :]
    if text.startswith(("<command-name>", "<command-message>", "<command-args>")):
        text = _slash_command(text)
    if _opens_as_anothers(text):
        return []
    passages = passages_of(text)
    remaining = Message(passages).text
    if not remaining or _is_housekeeping(remaining):
        return []
    if not passages[0].is_pasted and _opens_as_anothers(remaining):
        return []
    return passages


def _opens_as_anothers(text: str) -> bool:
    """Tell whether a text begins as a notification or another agent's message does."""
    if text.startswith("{") and '"task_type"' in text:
        try:
            return "task_id" in json.loads(text)  # a background task's notice
        except (ValueError, RecursionError):
            return False
    return bool(re.match(_FROM_ANOTHER, text))


def _slash_command(text: str) -> str:
    """Give a command as it was typed."""
    before, _, rest = text.partition("<command-args>")
    arguments, _, after = rest.rpartition("</command-args>")
    name = re.search(r"<command-name>/?([^<\s]+)</command-name>", before + after)
    if not name:
        return text
    if "<local-command-" in before + after and not arguments.strip():
        return ""  # the host ran it by itself
    return f"/{name[1]} {arguments.strip()}".strip()


def _is_housekeeping(text: str) -> bool:
    """Tell whether a text is a slash command that says nothing about the work."""
    if not text.startswith("/"):
        return False
    command, *arguments = text.split(maxsplit=1)
    name = command.removeprefix("/")
    return name in _HOUSEKEEPING or (name in _HOUSEKEEPING_IF_BARE and not arguments)


def _is_handover(text: str, plan_content: str) -> bool:
    """Tell the host's message, which has the plan below it, from a person's own sentence."""
    return text.startswith(f"{_HANDOVER}\n") or (bool(plan_content) and text.startswith(_HANDOVER))


def _plan_and_feedback(text: str, plan_content: str) -> tuple[str, str]:
    """Split a hand-over into the plan and what the person added to it."""
    body = text.lstrip().removeprefix(_HANDOVER).strip()
    plan = plan_content.strip()
    if not (plan and body.startswith(plan)):
        ending = re.search(f"{_AFTER_A_PLAN}|{_PLAN_FEEDBACK}", body)
        plan = body[: ending.start()] if ending else body
    added = re.sub(_AFTER_A_PLAN, "", body[len(plan) :])
    return plan, added.replace(_PLAN_FEEDBACK, "\n\n", 1)
