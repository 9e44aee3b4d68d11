"""What came of tool calls: commands and edits, and the person's answers, approvals and refusals.

In the cursor, `pending` has the offset of the line of each call that still awaits its result.
"""

import re

from loredb_agent import Json
from loredb_agent.hosts.claude.messages import passages_of, texts_of
from loredb_agent.hosts.host import MAX_PENDING_CALLS
from loredb_agent.transcripts.lines import (
    Line,
    Transcript,
    as_object,
    as_objects,
    as_text,
    first_text,
)
from loredb_agent.transcripts.turns import Turns

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_SUBJECTS = ("command", "file_path", "notebook_path", "path", "url", "query", "description")

_REFUSED = ("The user doesn't want to proceed", "The user doesn't want to take this action")
_BEFORE_THE_REASON = "the user said:\n"
_AFTER_THE_REASON = "\n\nNote: The user's next message may contain"
# The host gives these as the reason when the person leaves its questions.
_LEFT_THE_QUESTIONS = ("The user wants to clarify", "The user has indicated they have provided")
_ANSWERED_SO_FAR = r'(?ms)^- "([^\n]*)"\n +Answer: (.*?)(?=\n- "|\Z)'
_NO_ANSWER = ("(no option selected)", "(notes only)")
_NEVER_RAN = (
    r"<tool_use_error>|\[Tool call |\[Request interrupted|Interrupted by user"
    r"|Permission (?:to use|for this) |Hook \S+ denied|\w+:\S+ hook (?:error|blocking error)"
    r"|Claude requested permissions|This command requires approval"
)


def blocks_of(line: Line, kind: str) -> list[Json]:
    """Give those blocks of a line's message that are of one type."""
    blocks = as_objects(as_object(line.entry.get("message")).get("content"))
    return [block for block in blocks if block.get("type") == kind]


class Tools:
    """Pairs the calls in a transcript with their results."""

    def __init__(self, cursor: Json, transcript: Transcript, turns: Turns) -> None:
        self._pending: Json = cursor.setdefault("pending", {})
        self._transcript = transcript
        self._turns = turns

    def note_calls(self, line: Line) -> None:
        """Remember the calls on a line until their results come."""
        for call in blocks_of(line, "tool_use"):
            self._pending[str(call.get("id"))] = line.offset
            if len(self._pending) > MAX_PENDING_CALLS:
                del self._pending[next(iter(self._pending))]

    def outcomes(self, line: Line) -> list[Json]:
        """Give the turns of the results on a line."""
        turns = []
        for result in blocks_of(line, "tool_result"):
            turns += self._turns_of_result(line, result)
        return turns

    def _turns_of_result(self, line: Line, result: Json) -> list[Json]:
        call_id = str(result.get("tool_use_id"))
        call = self._take_call(call_id)
        tool = as_text(call.get("name"))
        arguments = as_object(call.get("input"))
        details = as_object(line.entry.get("toolUseResult"))
        output = "\n".join(texts_of(result.get("content")))
        failed = bool(result.get("is_error"))
        turn_id = self._turns.id_for(call_id)

        if failed and (reason := _reason_for_refusal(line, output)) is not None:
            return self._refusal(call_id, tool, arguments, reason)
        if failed and _never_ran(line, output):
            self._turns.learn_secrets(_subject(arguments))
            return []
        if tool == "Bash":
            return self._turns.action(turn_id, "command", _subject(arguments), failed)
        if failed:
            return []
        if tool in EDIT_TOOLS:
            return self._turns.action(turn_id, "edit", _subject(arguments), failed)
        if tool == "ExitPlanMode" and not details.get("awaitingLeaderApproval"):
            repeated = output.partition("## Approved Plan")[2].partition("\n")[2]
            plan = as_text(details.get("plan")) or as_text(arguments.get("plan")) or repeated
            return self._turns.plan(turn_id, plan)
        if tool == "AskUserQuestion" or (not tool and "questions" in details):
            return self._answers(call_id, arguments | {"answers": _answers_in(output)} | details)
        return []

    def _take_call(self, call_id: str) -> Json:
        """Give the call that awaited this result, or an empty one."""
        place = self._pending.pop(call_id, None)
        if isinstance(place, int):
            calls = blocks_of(self._transcript.line_at(place), "tool_use")
            return next((call for call in calls if str(call.get("id")) == call_id), {})
        if isinstance(place, list):  # release 0.1.0 kept the turn's kind and text
            kind, text = place
            return {"name": "Bash" if kind == "command" else "Edit", "input": {"command": text}}
        return {}

    def _refusal(self, call_id: str, tool: str, arguments: Json, reason: str) -> list[Json]:
        if reason.startswith(_LEFT_THE_QUESTIONS):
            answers = dict(re.findall(_ANSWERED_SO_FAR, reason))
            return self._answers(call_id, arguments | {"answers": answers})
        if tool == "ExitPlanMode" and not reason:
            return []  # the host also writes this when it hands the plan to a new session
        about = f"{tool} {_subject(arguments)}".strip() or "an action"
        return self._turns.said(self._turns.id_for(call_id), passages_of(reason), "refusal", about)

    def _answers(self, call_id: str, dialogue: Json) -> list[Json]:
        """Give a turn for each question that has an answer or a note."""
        questions = as_objects(dialogue.get("questions"))
        asked = {as_text(question.get("question")): question for question in questions}
        answers = as_object(dialogue.get("answers"))
        annotations = as_object(dialogue.get("annotations"))
        turns = []
        for question in answers | annotations:
            answer = _as_answer(answers.get(question))
            notes = as_text(as_object(annotations.get(question)).get("notes")).strip()
            text = answer if notes == answer else f"{answer}\n{notes}"
            about = " ".join([question, *_descriptions(asked.get(question, {}), answer)])
            turn_id = self._turns.id_for(call_id, question)
            turns += self._turns.said(turn_id, passages_of(text), "answer", about)
        return turns


def _subject(arguments: Json) -> str:
    """Give the command, file or whatever else a call is about."""
    return first_text(map(arguments.get, _SUBJECTS))


def _reason_for_refusal(line: Line, output: str) -> str | None:
    """Give the person's reason, which may be empty, or None if they refused nothing."""
    denial = line.text("toolDenialKind")
    has_their_words = bool(line.entry.get("holdsPersonsWords"))
    if denial and not denial.startswith("user") and not has_their_words:
        return None
    if output.startswith(_REFUSED):
        reason = output.partition(_BEFORE_THE_REASON)[2]
    elif has_their_words:
        reason = output.partition(_BEFORE_THE_REASON)[2] or output
    elif denial:
        reason = ""
    else:
        return None
    return reason.partition(_AFTER_THE_REASON)[0].strip()


def _never_ran(line: Line, output: str) -> bool:
    """Tell whether a call was denied or interrupted, which says nothing about its command."""
    was_stopped = "\n[Request interrupted by user" in output
    return bool(line.text("toolDenialKind") or was_stopped or re.match(_NEVER_RAN, output))


def _answers_in(output: str) -> Json:
    """Read the answers from a result's wording, for a line that does not list them."""
    return dict(re.findall(r'(?s)[:,] "([^\n]*?)"="(.*?)"(?=, "|\. [A-Z]| user notes|\Z)', output))


def _as_answer(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    answer = as_text(value).strip()
    return "" if answer in _NO_ANSWER else answer


def _descriptions(question: Json, answer: str) -> list[str]:
    """Give what the assistant said of each option that the person chose."""
    descriptions = []
    for option in as_objects(question.get("options")):
        label = as_text(option.get("label"))
        description = as_text(option.get("description"))
        is_among_several = question.get("multiSelect") and f", {label}, " in f", {answer}, "
        if description and (label == answer or is_among_several):
            descriptions.append(f"({label}: {description})")
    return descriptions
