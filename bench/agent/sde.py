"""sde-bench through the hooks: does the rule that a conversation settled reach a later prompt?

Coverage is the share of a task's policy words (those in its conversation and not in its bug
report) that are injected within memories which came from that conversation.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from bench.agent.host import HostSession, Json
from bench.deployment import Deployment, wait_until_embedded
from bench.pages import Row
from loredb_client import Client

TOKENS = "root\nauthor * rw name=author\nteammate * rw name=teammate\n"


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


def coverage_rows(folder: Path, server: Deployment, home: Path) -> Iterator[Row]:
    tasks, decoys = read_tasks(folder), read_decoys(folder)
    # An amended task contradicts its first form, so the two cannot share a project.
    groups = [
        [task for task in tasks if (len(task.conversations) > 1) == amended]
        for amended in (False, True)
    ]
    for wanders in (False, True):
        results: dict[str, list[tuple[float, int]]] = {"author": [], "teammate": []}
        for number, group in enumerate(groups):
            namespace = f"sde-{number}-{wanders}"

            def session(token: str, namespace: str = namespace) -> HostSession:
                return HostSession(home / token, port=server.port, token=token, namespace=namespace)

            def hold(*turns: Json) -> str:
                (host := session("author")).say(*turns)
                host.fire("SessionEnd")
                return host.id

            half = len(decoys) // 2
            for decoy in decoys[:half]:
                hold(*decoy)
            origins = [
                {hold(*talk, *decoys[half + n] * wanders) for talk in task.conversations}
                for n, task in enumerate(group)
            ]
            for decoy in decoys[half + len(group) * wanders :]:
                hold(*decoy)
            with Client(port=server.port, token="root") as admin:
                wait_until_embedded(admin)
                for token, scores in results.items():
                    for task, sessions in zip(group, origins, strict=True):
                        context = session(token).context("UserPromptSubmit", prompt=task.prompt)
                        notes = re.split(r"(?m)^- \[#(\d+),[^\]]*\]", context)
                        own = (
                            text
                            for i, text in zip(notes[1::2], notes[2::2], strict=True)
                            if admin.get(int(i)).session_id in sessions
                        )
                        scores.append((coverage(task, " ".join(own)), len(context)))
        for token, scores in results.items():
            ending = "goes on to another subject" if wanders else "ends with the decision"
            yield (
                token,
                ending,
                f"{mean(s for s, _ in scores):.2f}",
                f"{mean(n for _, n in scores):,.0f}",
            )


def coverage(task: Task, injected: str) -> float:
    said = " ".join(turn["text"] for talk in task.conversations for turn in talk)
    wanted = _words(task.policy) & _words(said) - _words(task.prompt)
    return len(wanted & _words(injected)) / len(wanted) if wanted else 1.0


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
