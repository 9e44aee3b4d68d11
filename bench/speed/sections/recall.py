"""`recall` with the real model: alone, through three processes, and beside writes and backups.

Every figure has a server of its own, in the middle of its first curation. As that work never
pauses by itself, a server is paused by a signal whenever it is not its turn.
"""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from time import sleep

import orjson

from bench.datasets.workload import Workload
from bench.harness.deployment import Wiring, clean_environment
from bench.harness.stopwatch import seconds_taken
from bench.harness.tables import Row, table
from bench.harness.waiting import wait_until, wait_until_embedded
from bench.speed.builds import PROGRAM, Build
from bench.speed.lab import Lab
from bench.speed.loading import Loader
from bench.speed.memories import (
    FILE_EVERY,
    curated_up_to,
    draw_memories,
    embedded_directory,
    english_workload,
    reopened_directory,
    warm_up,
)
from bench.speed.processes import pause, paused, resumed
from bench.speed.progress import step
from bench.speed.report import Section, compared, comparison_table
from bench.speed.runner import Volley, time_kind
from bench.speed.servers import LocalServer, local_server
from bench.speed.turns import TURN_REQUESTS, take_turns
from loredb_cli.loadtest.timing import Timing
from loredb_client import Client

CLOSED_LOOP_TURNS = 12
OPEN_LOOP_TURNS = 15
OPEN_LOOP_TURN_S = 4
RECALLS_PER_S = 25
RECALL_CONNECTIONS = 4
WRITES_PER_S = 50
LEAD_IN_S = 0.2  # of writes, before the first recall of a turn
CURATION_TIMEOUT_S = 180
EMBEDDING_ROUNDS = 4
EMBEDDED_EACH_ROUND = 1000
# Each scene's name, and the wiring of its servers.
SCENES: dict[str, Wiring] = {
    "Alone": "serve",
    "Three processes": "apart",
    "Beside writes": "serve",
    "Beside writes and backups": "serve",
}
CHECK_HEADINGS = ("Scene", "Build", "Recalls", "Degraded", "Memories curated meanwhile", "Backups")


@dataclass(eq=False)
class _Stage:
    """One build's server for one scene, with what was measured on it."""

    scene: str
    server: LocalServer
    workload: Workload
    pids: list[int]  # all that is paused between its turns
    timing: Timing = field(default_factory=Timing)
    curated: list[int] = field(default_factory=list)  # how far, at the start and after each turn
    backups: int | None = None

    def curated_up_to(self) -> int:
        return curated_up_to(self.server, self.workload.tenants[0])


def measure(lab: Lab) -> Section:
    """Time `recall` in each scene, on copies of one data directory."""
    workload = english_workload(lab.records)
    with ExitStack() as stack:
        directories = _prepare_directories(stack, lab.builds, workload)
        with step("Starting the servers"):
            scenes = {
                scene: [_start(stack, scene, *each, workload) for each in directories.items()]
                for scene in SCENES
            }
        alone, apart, writing, backing_up = scenes.values()

        with step("Timing the embedding of new memories"):  # while the first cycles fall due
            embedded_per_s = _time_embedding(lab, workload)
        with step("Timing recall alone, in one process and in three"):
            _play([*alone, *apart], lab.scaled(CLOSED_LOOP_TURNS), _closed_loop_turn)
        resident_mb = [stage.server.resident_mb() for stage in alone]
        with step("Timing recall beside writes"):
            _play(writing, lab.scaled(OPEN_LOOP_TURNS), _open_loop_turn)
        with step("Timing recall beside writes and backups"):
            _play(backing_up, lab.scaled(OPEN_LOOP_TURNS), _open_loop_turn, _backing_up)

    added_ms = [
        remote.timing.median - local.timing.median
        for local, remote in zip(alone, apart, strict=True)
    ]
    figures = comparison_table(
        lab.builds,
        _percentile_row("Alone, p50", alone, 50),
        _percentile_row("Alone, p99", alone, 99),
        compared("Added to p50 by three processes", added_ms),
        _percentile_row(f"Beside {WRITES_PER_S} writes a second, p50", writing, 50),
        _percentile_row(f"Beside {WRITES_PER_S} writes a second, p99", writing, 99),
        _percentile_row("The same during backups, p50", backing_up, 50),
        _percentile_row("The same during backups, p99", backing_up, 99),
        compared("Memories stored and embedded, a second", embedded_per_s),
        compared("Resident memory of `serve` and its workers, MB", resident_mb),
    )
    stages = [stage for each in scenes.values() for stage in each]
    checks = table(CHECK_HEADINGS, map(_check_row, stages))
    timings = {
        f"recall, {stage.scene.lower()} ({stage.server.build.name})": stage.timing
        for stage in stages
    }
    return Section(f"{figures}\n\n{checks}", timings)


def _prepare_directories(
    stack: ExitStack, builds: Sequence[Build], workload: Workload
) -> dict[Build, Path]:
    """Have the baseline embed the memories, and give each build the directory to copy them from."""
    memories = draw_memories(workload)
    oldest = builds[-1]
    # A twin asks the questions, so that a kept directory does not change what is drawn later.
    embedded = stack.enter_context(embedded_directory(oldest, memories, workload.twin()))
    directories = {
        build: stack.enter_context(reopened_directory(build, embedded, workload.twin()))
        for build in builds[:-1]
    }
    return directories | {oldest: embedded}


def _start(stack: ExitStack, scene: str, build: Build, data: Path, workload: Workload) -> _Stage:
    """Start a server and pause it once it is ready. Its wait for a first cycle runs on."""
    server = stack.enter_context(local_server(SCENES[scene], build, data))
    stage = _Stage(scene, server, workload.twin(), server.pids)
    warm_up(server, stage.workload)
    stack.enter_context(paused(server.pids))
    return stage


def _play(
    stages: Sequence[_Stage],
    turns: int,
    take_turn: Callable[[_Stage], Timing],
    beside: Callable[[_Stage], AbstractContextManager[object]] = nullcontext,
) -> None:
    """Wait until each server is curating, and then time them by turns."""
    with ExitStack() as stack:
        for stage in stages:
            with resumed(stage.pids):
                warm_up(stage.server, stage.workload)
                begun = wait_until(stage.curated_up_to, "curation has begun", CURATION_TIMEOUT_S)
                stage.curated.append(begun)
            stack.enter_context(beside(stage))
        for stage in take_turns(stages, turns):
            with resumed(stage.pids):
                stage.timing.add(take_turn(stage))
                stage.curated.append(stage.curated_up_to())


def _closed_loop_turn(stage: _Stage) -> Timing:
    return time_kind([stage.server.connect()], stage.workload, "recall", TURN_REQUESTS)


def _open_loop_turn(stage: _Stage) -> Timing:
    """Send recalls and writes, each at its fixed rate."""
    readers = [stage.server.connect() for _ in range(RECALL_CONNECTIONS)]
    recalls = Volley(readers, stage.workload, ["recall"] * (RECALLS_PER_S * OPEN_LOOP_TURN_S))
    inserts = ["insert"] * round(WRITES_PER_S * (LEAD_IN_S + OPEN_LOOP_TURN_S))
    writes = Volley([stage.server.connect()], stage.workload, inserts)
    # One rate divides the other, so a turn's recalls all come at the same moment after a write.
    # From turn to turn, that moment moves through the gap between two writes.
    phase_s = len(stage.curated) / OPEN_LOOP_TURNS / WRITES_PER_S
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(writes.send, WRITES_PER_S)
        sleep(LEAD_IN_S + phase_s)
        timing = recalls.send(RECALLS_PER_S)["recall"]
        writer.result()["insert"].require_answered()
    timing.require_answered()
    return timing


@contextmanager
def _backing_up(stage: _Stage) -> Iterator[None]:
    """Take one backup after another in a stage's turns, and at the end count them."""
    server = stage.server
    backup = [
        *PROGRAM,
        "backup",
        str(server.folder / "backups"),
        "--keep=1",
        f"--port={server.port}",
    ]
    tally = server.folder / "backups.done"
    with tally.open("wb") as lines:
        loop = subprocess.Popen(
            ["sh", "-c", 'while "$@" >/dev/null; do echo; done', "sh", *backup],
            stdout=lines,
            env=clean_environment(server.build.environment),
            process_group=0,
        )
    try:
        pause([loop.pid])
        stage.pids = [*server.pids, loop.pid]
        yield
        if loop.poll() is not None:
            raise RuntimeError(f"a backup of {server.build.name} failed")
        stage.backups = len(tally.read_bytes().splitlines())
    finally:
        stage.pids = server.pids
        with suppress(ProcessLookupError):
            os.killpg(loop.pid, signal.SIGKILL)
        loop.wait()


def _time_embedding(lab: Lab, workload: Workload) -> list[float]:
    """Find how many memories a second each build embeds, when it has nothing else to do."""
    with ExitStack() as stack:
        servers = [stack.enter_context(local_server("serve", build)) for build in lab.builds]
        loaders = {server: Loader(server.connect(), workload.twin()) for server in servers}
        seconds = dict.fromkeys(servers, 0.0)
        for server in servers:
            warm_up(server, workload.twin())
        for server in take_turns(servers, EMBEDDING_ROUNDS):
            with Client(port=server.port) as client:
                seconds[server] += seconds_taken(
                    loaders[server].send, lab.scaled(EMBEDDED_EACH_ROUND)
                )
                seconds[server] += seconds_taken(wait_until_embedded, client)
    return [loaders[server].timing.records / seconds[server] for server in servers]


def _percentile_row(name: str, stages: Sequence[_Stage], percent: float) -> Row:
    return compared(name, [stage.timing.percentile(percent) for stage in stages])


def _check_row(stage: _Stage) -> Row:
    """Make the row that shows whether a scene was what it claims to be."""
    replies = [orjson.loads(exchange.reply) for exchange in stage.timing.exchanges]
    degraded = sum(bool(reply.get("degraded")) for reply in replies)
    backups = "" if stage.backups is None else stage.backups
    curated = curation_note(stage.curated, stage.workload.size)
    return stage.scene, stage.server.build.name, f"{len(replies):,}", degraded, curated, backups


def curation_note(positions: Sequence[int], records: int) -> str:
    """Say how many memories curation read during some turns, and warn if it was not at work."""
    note = f"{positions[-1] - positions[0]:,}"
    if positions[-1] > records - 2 * FILE_EVERY:
        return f"{note}, **and it ended early**"
    if positions[-1] == positions[len(positions) // 2 - 1]:
        return f"{note}, **and it stood still**"
    return note
