"""Whether a rule that one person settled reaches a teammate, on sde-bench's conversation tasks."""

from pathlib import Path

from bench.datasets.sde_bench import Task, read_decoys, read_tasks
from bench.harness.host import transcript_lines
from bench.sessions import runs
from bench.sessions.corpus import Recording
from bench.sessions.replay.answerers import Answerer, by_reuse
from bench.sessions.replay.player import Player
from bench.sessions.replay.product import serving
from bench.sessions.runs import ProjectRun
from loredb_client.results import Json

# An amended task contradicts its first form, so the two cannot share a project.
FIRST = "sde-first"
AMENDED = "sde-amended"
PROJECTS = (FIRST, AMENDED)


def replay_sde(
    run: ProjectRun, program: Path, folder: Path, answerer: Answerer | None, max_decoys: int | None
) -> None:
    """Hold the conversations of one of the two projects amid the decoys, then ask as a teammate."""
    is_amended = run.project == AMENDED
    tasks = [task for task in read_tasks(folder) if (len(task.conversations) > 1) == is_amended]
    if not tasks:
        raise SystemExit(f"{folder} holds no conversation tasks")
    if answerer and is_amended:
        first = ProjectRun(run.work, run.run, FIRST)
        answerer = by_reuse(first.read(runs.TASKS), otherwise=answerer)
    run.create()
    with serving(program, run.folder, run.project, ("author", "teammate")) as product:
        player = Player(product, run, answerer)
        for name, turns in _conversations(tasks, read_decoys(folder)[:max_decoys]):
            player.play(_recording(name, "author", turns))
        outcome = player.outcome()
        for task in tasks:
            turns = [{"role": "user", "text": task.prompt}]
            player.open_with_prompt(_recording(task.name, "teammate", turns))
            outcome.rules.append({"session": task.name, "item": task.policy})
    run.finish(outcome)


def _conversations(tasks: list[Task], decoys: list[list[Json]]) -> list[tuple[str, list[Json]]]:
    """Name the conversations, and put the tasks' own in the middle of the decoys."""
    named_decoys = [(f"decoy-{number}", turns) for number, turns in enumerate(decoys)]
    deciding = [
        (f"{task.name}-{number}", turns)
        for task in tasks
        for number, turns in enumerate(task.conversations)
    ]
    half = len(decoys) // 2
    return [*named_decoys[:half], *deciding, *named_decoys[half:]]


def _recording(name: str, developer: str, turns: list[Json]) -> Recording:
    place = {"cwd": f"/home/{developer}/project", "sessionId": name}
    return Recording(name, [line | place for line in transcript_lines(turns)])
