"""What a run leaves in `WORK/runs/RUN/PROJECT`. It is finished once `outcome.json` is there."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bench.sessions.corpus import read_lines
from loredb_client.results import Json

EVENTS = "events.jsonl"  # every prompt, and every other event that injected or warned
TASKS = "tasks.jsonl"  # every distilling task, with its answer and any refusal
SEARCHES = "searches.jsonl"  # each key item's search, with its results
OUTCOME = "outcome.json"


@dataclass
class Outcome:
    """What one project's memory held after its last session."""

    program: str
    developers: dict[str, str]  # by the name of each session, in order
    notes: list[Json]  # the live ones, each with the `sessions` that wrote its text
    notes_made: int
    conflicts: list[Json]  # the server lists 500 of a namespace at most
    conflicts_listed: int
    late_hooks: int
    corpus: str = ""  # the project's folder of real sessions
    rules: list[Json] = field(default_factory=list)  # sde-bench's, in place of a corpus


@dataclass(frozen=True)
class ProjectRun:
    """One project's folder in one run."""

    work: Path
    run: str
    project: str

    @property
    def folder(self) -> Path:
        """The folder itself."""
        return self.work / "runs" / self.run / self.project

    def create(self) -> None:
        """Make the folder. An earlier replay may hold a model's answers, so none is replaced."""
        if self.folder.exists():
            raise SystemExit(f"{self.folder} exists: remove it, or give the run another name")
        self.folder.mkdir(parents=True)

    def append(self, name: str, record: Json) -> None:
        """Add a record to one of the folder's files."""
        with (self.folder / name).open("a") as file:
            file.write(json.dumps(record) + "\n")

    def read(self, name: str) -> list[Json]:
        """Read the records of one of the folder's files. One that is missing has none."""
        path = self.folder / name
        return read_lines(path) if path.exists() else []

    def finish(self, outcome: Outcome) -> None:
        """Mark the replay as finished."""
        (self.folder / OUTCOME).write_text(json.dumps(asdict(outcome), indent=1))

    def outcome(self) -> Outcome:
        """Read the outcome of a finished replay."""
        if not (self.folder / OUTCOME).exists():
            raise SystemExit(f"the run {self.run} has not finished {self.project}")
        return Outcome(**json.loads((self.folder / OUTCOME).read_text()))


def projects_of(work: Path, run: str) -> list[str]:
    """List the projects that a run has begun."""
    projects = sorted(path.name for path in (work / "runs" / run).glob("*") if path.is_dir())
    if not projects:
        raise SystemExit(f"there is no run {run} in {work}")
    return projects
