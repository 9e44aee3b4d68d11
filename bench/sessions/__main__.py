"""Replays real sessions through the real hook, has the results judged blind, and scores them."""

import argparse
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from bench.harness import tables
from bench.harness.deployment import LOREDB
from bench.sessions import mailbox, runs
from bench.sessions.corpus import recordings
from bench.sessions.judging import score
from bench.sessions.judging.cases import Cases
from bench.sessions.judging.misses import misses
from bench.sessions.judging.score import Columns
from bench.sessions.judging.similarity import Similarity
from bench.sessions.judging.verdicts import Case, Verdicts
from bench.sessions.key import KEYS
from bench.sessions.replay import answerers, older_notes, sde
from bench.sessions.replay.answerers import Answerer
from bench.sessions.replay.projects import replay, search
from bench.sessions.runs import ProjectRun


def run_replay(flags: argparse.Namespace) -> None:
    """Replay real sessions, project by project."""
    if flags.older_notes and not flags.reuse:
        raise SystemExit("--older-notes needs --reuse, whose notes they are modelled on")
    with _model(flags) as model:
        for project in flags.project:
            run = ProjectRun(flags.work, flags.run, project)
            corpus = flags.corpus / project
            sessions = recordings(corpus)[: flags.sessions]
            if not sessions:
                raise SystemExit(f"there are no sessions in {corpus}")
            older = []
            if flags.older_notes:
                models = ProjectRun(flags.work, flags.reuse, project).outcome().notes
                older = older_notes.make(corpus, flags.older_notes, models, sessions[0].started)
            replay(run, flags.loredb, corpus, sessions, _answerer(flags, project, model), older)
    for project in flags.project:
        search(ProjectRun(flags.work, flags.run, project), flags.keys)


def run_sde(flags: argparse.Namespace) -> None:
    """Replay sde-bench's conversation tasks."""
    with _model(flags) as model:
        for project in sde.PROJECTS:
            run = ProjectRun(flags.work, flags.run, project)
            answerer = _answerer(flags, project, model)
            sde.replay_sde(run, flags.loredb, flags.sde_bench, answerer, flags.decoys)


def run_search(flags: argparse.Namespace) -> None:
    """Repeat the searches of a finished run."""
    for project in flags.project or runs.projects_of(flags.work, flags.run):
        if project not in sde.PROJECTS:
            search(ProjectRun(flags.work, flags.run, project), flags.keys, flags.loredb)


def run_judge(flags: argparse.Namespace) -> None:
    """Write batches of the questions that have no verdict yet."""
    batches = Verdicts(flags.work).ask(_all_cases(_columns(flags)))
    for path in batches:
        print(path)
    print(f"{len(batches)} batches await a judge." if batches else "Everything has been judged.")


def run_score(flags: argparse.Namespace) -> None:
    """Print the table of figures, with a column for each run."""
    columns = _columns(flags)
    verdicts = Verdicts(flags.work)
    if missing := verdicts.missing(_all_cases(columns)):
        raise SystemExit(
            f"{len(missing)} verdicts are missing: run `judge` on these runs, and have the batches "
            "that it lists answered"
        )
    everything = list(chain(*columns.values()))
    if flags.misses:
        for cases in everything:
            print("\n".join(misses(cases, verdicts)))
    names = sorted({each.run.project for each in everything})
    if flags.per_project:
        for name in names:
            print(f"{name}\n\n{score.table(_only(name, columns), verdicts)}\n")
    real = ", ".join(name for name in names if name not in sde.PROJECTS) or "none"
    markdown = f"{score.table(columns, verdicts)}\n\nReal projects: {real}. {score.METHOD}"
    print(markdown)
    for cases in everything:
        if late := cases.outcome.late_hooks:
            print(f"Warning: {late} hooks ran out of time in {cases.run.folder}.")
    if flags.docs:
        tables.rewrite_section("evaluation.md", "sessions", markdown)


def _columns(flags: argparse.Namespace) -> Columns:
    """Load each run's projects. Columns must compare, so real ones are the same in all of them."""
    begun = {run: set(runs.projects_of(flags.work, run)) for run in flags.run}
    real = {run: projects - set(sde.PROJECTS) for run, projects in begun.items()}
    chosen = set(flags.project or {*sde.PROJECTS, *_in_common(real.values())})
    similarity = Similarity(flags.work / "judging" / "vectors.sqlite")
    columns = {}
    for run in flags.run:
        projects = chosen & begun[run]
        if real[run]:  # it must then have all that are chosen, or `Cases` says which it lacks
            projects |= chosen - set(sde.PROJECTS)
        columns[run] = [
            Cases(ProjectRun(flags.work, run, project), flags.keys, similarity)
            for project in sorted(projects)
        ]
    return columns


def _in_common(real_projects: Iterable[set[str]]) -> set[str]:
    """Find the real projects that the runs share, leaving out any run that has none."""
    nonempty = [projects for projects in real_projects if projects]
    if not nonempty:
        return set()
    shared = set.intersection(*nonempty)
    if not shared:
        raise SystemExit("these runs have no real project in common")
    return shared


def _only(project: str, columns: Columns) -> Columns:
    return {
        run: [cases for cases in projects if cases.run.project == project]
        for run, projects in columns.items()
    }


def _all_cases(columns: Columns) -> list[Case]:
    return [case for project in chain(*columns.values()) for case in project.all()]


@contextmanager
def _model(flags: argparse.Namespace) -> Iterator[Answerer | None]:
    """Give the model that the flags name for distilling, if any, for the length of a block."""
    if flags.command:
        yield answerers.by_command(flags.command)
    elif flags.mailbox:
        mailbox.open_mailbox(flags.mailbox)
        try:
            yield answerers.by_mailbox(flags.mailbox)
        finally:
            mailbox.close_mailbox(flags.mailbox)
    else:
        yield None


def _answerer(flags: argparse.Namespace, project: str, model: Answerer | None) -> Answerer | None:
    """Put the answers of the run that --reuse names, if any, in front of the model."""
    if not flags.reuse:
        return model
    earlier = ProjectRun(flags.work, flags.reuse, project).read(runs.TASKS)
    if not earlier and not model:
        raise SystemExit(f"the run {flags.reuse} has no answers for {project}")
    return answerers.by_reuse(earlier, otherwise=model)


def _absolute(path: str) -> Path:
    return Path(path).absolute()


def _parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--work", type=_absolute, required=True, help="the folder for all output")
    common.add_argument("--keys", type=_absolute, default=KEYS, help="the folder of the keys")

    playing = argparse.ArgumentParser(add_help=False, parents=[common])
    playing.add_argument("--run", required=True, help="a name for this run")
    playing.add_argument("--loredb", type=_absolute, default=LOREDB[0], help="the program to try")
    model = playing.add_mutually_exclusive_group()
    model.add_argument("--command", help="distil with this: task in, answer out")
    model.add_argument("--mailbox", type=_absolute, help="distil through bench.sessions.mailbox")
    playing.add_argument("--reuse", metavar="RUN", help="take this run's answers where it has any")

    comparing = argparse.ArgumentParser(add_help=False, parents=[common])
    comparing.add_argument("--run", action="append", required=True, help="may be repeated")
    comparing.add_argument("--project", action="append", help="else those that the runs share")

    parser = argparse.ArgumentParser("python -m bench.sessions", description=__doc__)
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("replay", parents=[playing], help=run_replay.__doc__)
    command.set_defaults(action=run_replay)
    command.add_argument("corpus", type=_absolute, help="the folder that holds the projects")
    command.add_argument("--project", action="append", required=True, help="may be repeated")
    command.add_argument("--sessions", type=int, metavar="N", help="only the first N")
    command.add_argument("--older-notes", type=int, metavar="N", help="first insert N older notes")

    command = commands.add_parser("sde", parents=[playing], help=run_sde.__doc__)
    command.set_defaults(action=run_sde)
    command.add_argument("sde_bench", type=_absolute, help="the folder of sde-bench")
    command.add_argument("--decoys", type=int, metavar="N", help="only the first N, for a trial")

    command = commands.add_parser("search", parents=[common], help=run_search.__doc__)
    command.set_defaults(action=run_search)
    command.add_argument("--run", required=True, help="the finished run")
    command.add_argument("--project", action="append", help="else all of the run's")
    command.add_argument("--loredb", type=_absolute, help="else the program that made the run")

    command = commands.add_parser("judge", parents=[comparing], help=run_judge.__doc__)
    command.set_defaults(action=run_judge)

    command = commands.add_parser("score", parents=[comparing], help=run_score.__doc__)
    command.set_defaults(action=run_score)
    command.add_argument("--per-project", action="store_true", help="add a table for each project")
    command.add_argument("--misses", action="store_true", help="list what went wrong, for tuning")
    command.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    return parser


def main() -> None:
    """Run the command that the arguments name."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped"))  # so that the server is too
    flags = _parser().parse_args()
    flags.action(flags)


if __name__ == "__main__":
    main()
