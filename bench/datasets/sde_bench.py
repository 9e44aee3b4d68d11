"""The conversations of sde-bench: those that settle a task's rule, and the decoys."""

import json
from dataclasses import dataclass
from pathlib import Path

from loredb_client.results import Json

Conversation = list[Json]  # its turns


@dataclass(frozen=True)
class Task:
    """A bug report, and the rule that its fix must follow."""

    name: str
    prompt: str
    policy: str
    conversations: list[Conversation]  # one that settles the rule, and any that amend it


def read_tasks(folder: Path) -> list[Task]:
    """Read the tasks whose rule was decided in conversation."""
    tasks = []
    for path in sorted(folder.glob("*/tasks/*/task.json")):
        task = json.loads(path.read_text())
        conversations = task.get("conversations")
        if not conversations:
            continue
        if not isinstance(conversations[0], list):  # a single one is given as its turns
            conversations = [conversations]
        name = path.relative_to(folder).parts[0]
        tasks.append(Task(name, task["bug_report"], task["policy"], conversations))
    return tasks


def read_decoys(folder: Path) -> list[Conversation]:
    """Read the conversations that settle no task's rule."""
    decoys = json.loads((folder / "gen/decoy_conversations.json").read_text())
    return [decoy["turns"] for decoy in decoys]
