"""Who answers the distilling tasks: a program, a mailbox, or an earlier run."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.sessions import mailbox
from loredb_client.results import Json

REFUSAL_CHARS = 600
_LISTED_NOTE = re.compile(r"(?m)^#(\d+) \(.*?\) (.*)$")


@dataclass(frozen=True)
class Task:
    """One distilling task."""

    session: str
    position: int  # how many of this session's answers have been accepted so far
    text: str
    refusal: str  # why the answer just before this was refused, if it was


Answerer = Callable[[Task], str]


def by_command(command: str) -> Answerer:
    """Answer with a shell command, which reads the task and prints the answer."""

    def answer(task: Task) -> str:
        done = subprocess.run(
            command, shell=True, input=task.text, stdout=subprocess.PIPE, encoding="utf-8"
        )
        if done.returncode:
            raise SystemExit(f"--command exited with {done.returncode}")
        return done.stdout

    return answer


def by_mailbox(folder: Path) -> Answerer:
    """Answer through a mailbox. Its reader learns of a refusal, as one who ran --submit would."""

    def answer(task: Task) -> str:
        if not task.refusal:
            return mailbox.ask(folder, task.text)
        notice = f"Your last answer was refused: {task.refusal[:REFUSAL_CHARS]}"
        return mailbox.ask(folder, f"{notice}\n\n{task.text}")

    return answer


def by_reuse(earlier: list[Json], otherwise: Answerer | None) -> Answerer:
    """Answer as an earlier run's accepted answers did.

    Where there is none, or it is now refused, `otherwise` answers; without that, nothing changes.
    """
    accepted: dict[str, list[Json]] = defaultdict(list)
    for record in earlier:
        if not record["refusal"]:
            accepted[record["session"]].append(record)

    def answer(task: Task) -> str:
        records = accepted[task.session]
        if task.position < len(records) and not task.refusal:
            changes = _remapped(records[task.position], task)
        elif otherwise:
            return otherwise(task)
        else:
            print(f"{task.session}: there is no answer to reuse, so nothing is changed")
            changes = []
        return json.dumps({"task": mailbox.task_id(task.text), "changes": changes})

    return answer


def _remapped(record: Json, task: Task) -> list[Json]:
    """Give an earlier answer's changes with the ids that its notes have in this task."""
    old_texts = dict(_LISTED_NOTE.findall(record["task"]))
    new_ids = {text: int(note_id) for note_id, text in _LISTED_NOTE.findall(task.text)}
    # A model may have put words or a code fence around its JSON.
    answer, _ = json.JSONDecoder().raw_decode(record["answer"], record["answer"].index("{"))
    changes = []
    for change in answer["changes"]:
        if change["do"] == "add":
            changes.append(change)
            continue
        text = old_texts.get(str(change["note"]).lstrip("#"))
        if text in new_ids:
            changes.append(change | {"note": new_ids[text]})
        else:
            print(f"{task.session}: dropped a {change['do']}, as the task does not list its note")
    return changes
