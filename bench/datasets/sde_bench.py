"""The conversations of sde-bench: those that settle a task's rule, and the decoys."""

import json
from dataclasses import dataclass
from pathlib import Path

from bench.harness.host import Json


@dataclass(frozen=True)
class Task:
    name: str
    prompt: str
    policy: str
    conversations: list[list[Json]]


def read_tasks(folder: Path) -> list[Task]:
    tasks = []
    for path in sorted(folder.glob("*/tasks/*/task.json")):
        task = json.loads(path.read_text())
        if talks := task.get("conversations"):
            talks = talks if isinstance(talks[0], list) else [talks]
            tasks.append(Task(path.parts[-4], task["bug_report"], task["policy"], talks))
    return tasks


def read_decoys(folder: Path) -> list[list[Json]]:
    return [
        each["turns"] for each in json.loads((folder / "gen/decoy_conversations.json").read_text())
    ]
