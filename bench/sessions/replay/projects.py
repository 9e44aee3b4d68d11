"""Replaying one project's real sessions, and searching the memory that they leave."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.sessions import runs
from bench.sessions.corpus import Recording, read_lines
from bench.sessions.key import read_key
from bench.sessions.replay import checkout, older_notes
from bench.sessions.replay.answerers import Answerer
from bench.sessions.replay.player import Player
from bench.sessions.replay.product import serving
from bench.sessions.runs import ProjectRun
from loredb_client.calls import NewMemory

TOP_K = 5


def replay(
    run: ProjectRun,
    program: Path,
    corpus: Path,
    sessions: list[Recording],
    answerer: Answerer | None,
    older: list[NewMemory],
) -> None:
    """Replay the sessions, record the notes, and only then import the project's commits."""
    run.create()
    developers = {older_notes.AUTHOR, *(each.developer for each in sessions)}
    with serving(program, run.folder, run.project, developers) as product:
        player = Player(product, run, answerer)
        player.notes.left_out = older_notes.insert(product, older)
        for recording in sessions:
            player.play(recording)
        outcome = player.outcome()
        outcome.corpus = str(corpus)
        checkout.add_commits(product.checkout, read_lines(corpus / "commits.jsonl"))
        product.run(sessions[0].developer, "import", ".")
        product.wait_until_embedded()
    run.finish(outcome)


def search(run: ProjectRun, keys: Path, program: Path | None = None) -> None:
    """Search for each key item's task, with the version that made the run unless one is given.

    It works on a copy of the data, as a search counts as a use and would sway the next one.
    """
    outcome = run.outcome()
    program = program or Path(outcome.program)
    lines = []
    with TemporaryDirectory(dir=run.folder) as scratch:
        shutil.copytree(run.folder / "server/data", Path(scratch, "server/data"))
        with serving(program, Path(scratch), run.project, outcome.developers.values()) as product:
            for item in read_key(keys, run.project, outcome.developers):
                found = product.search(outcome.developers[item["session"]], item["task"], TOP_K)
                record = {"session": item["session"], "task": item["task"], "found": found[:TOP_K]}
                lines.append(json.dumps(record) + "\n")
    (run.folder / runs.SEARCHES).write_text("".join(lines))
    print(f"{run.project}: searched for {len(lines)} items", flush=True)
