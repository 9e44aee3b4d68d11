"""Commands that have passed, in the same order, in several sessions. Pure."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from loredb.v1.record_pb2 import Memory

MIN_SESSIONS, MAX_STEPS = 3, 5
_PURPOSES = {
    "release": r"release|publish|twine upload|git push .*--tags",
    "deploy": r"deploy|helm (?:upgrade|install)|(?:kubectl|terraform) apply",
    "migrate": r"migrat\w+|alembic upgrade",
    "test": r"tests?|pytest|tox|nox|jest|vitest|rspec|phpunit|ctest",
    "check the code": r"lint|ruff|mypy|eslint|clippy|check",
    "build": r"build|compile|package",
}
_CUES = {name: re.compile(rf"(?<![\w.])(?:{cue})(?![\w/])") for name, cue in _PURPOSES.items()}
_BOOKKEEPING = re.compile(
    r"(?:git (?:add|commit|checkout|switch|branch|stash|merge)|mkdir|touch|rm|mv|cp)\b"
)


def repeated_procedures(
    session: Sequence[Memory], sessions: Sequence[Sequence[Memory]]
) -> Iterator[tuple[str, list[Memory]]]:
    """Each one's text, and its commands in the sessions that bear it out."""
    own, runs = _steps(session), list(map(_steps, sessions))
    texts = [[step.data for step in run] for run in runs]
    found: dict[str, list[list[Memory]]] = {}  # by the last command
    for end, last in enumerate(own, 1):
        for length in range(1, min(end, MAX_STEPS) + 1) if _purpose(last.data) else ():
            wanted = [step.data for step in own[end - length : end]]
            starts = (_start_of(wanted, each) for each in texts)
            held = [run[at : at + length] for run, at in zip(runs, starts, strict=True) if at >= 0]
            if len(held) < MIN_SESSIONS:
                break
            if length > len(found.get(last.data, [[]])[0]):
                found[last.data] = held[-MIN_SESSIONS:]
    for command, held in found.items():
        steps = ", then ".join(f"`{step.data}`" for step in held[0])
        yield f"To {_purpose(command)}: run {steps}.", [step for run in held for step in run]


def _steps(commands: Sequence[Memory]) -> list[Memory]:
    work = (command for command in commands if not _BOOKKEEPING.match(command.data))
    return [next(same) for _, same in groupby(work, lambda command: command.data)]


def _purpose(command: str) -> str:
    return next((name for name, cue in _CUES.items() if cue.search(command)), "")


def _start_of(wanted: list[str], commands: list[str]) -> int:
    starts = (at for at, command in enumerate(commands) if command == wanted[0])
    return next((at for at in starts if commands[at : at + len(wanted)] == wanted), -1)
