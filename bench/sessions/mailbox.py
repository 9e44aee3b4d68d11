"""Hands distilling tasks to a model that cannot be called as a program, one command a task.

It prints the task that waits, or DONE when the run has ended, or WAITING if neither came in time.
"""

import argparse
import re
import sys
import time
from pathlib import Path

# The answering side removes TASK before it writes ANSWER, and the run removes ANSWER before it
# writes the next TASK, so neither reads anything twice.
TASK = "task.txt"
ANSWER = "answer.txt"
DONE = "done"
POLL_S = 0.1
PATIENCE_S = 520


def task_id(task: str) -> str:
    """Find the id that a task's answer must carry."""
    found = re.search(r'"task": "([^"]+)"', task)
    if not found:
        raise SystemExit('a task lacks the text "task": "ID"')
    return found[1]


def open_mailbox(folder: Path) -> None:
    """Make an empty mailbox."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in (TASK, ANSWER, DONE):
        (folder / name).unlink(missing_ok=True)


def close_mailbox(folder: Path) -> None:
    """Tell the answering side that the run has ended."""
    (folder / TASK).unlink(missing_ok=True)
    (folder / DONE).touch()


def ask(folder: Path, task: str) -> str:
    """Leave a task, and wait for its answer for as long as it takes."""
    _put(folder / TASK, task)
    while not (folder / ANSWER).exists():
        time.sleep(POLL_S)
    answer = (folder / ANSWER).read_text(encoding="utf-8")
    (folder / ANSWER).unlink()
    return answer


def deliver(folder: Path, answer: str) -> bool:
    """Hand over an answer, unless it is not for the task that waits."""
    task = folder / TASK
    if not task.exists() or task_id(task.read_text(encoding="utf-8")) not in answer:
        return False
    task.unlink()
    _put(folder / ANSWER, answer)
    return True


def next_task(folder: Path) -> str:
    """Wait for a task, and give its text, or else DONE or WAITING."""
    give_up = time.monotonic() + PATIENCE_S
    while time.monotonic() < give_up:
        if (folder / TASK).exists():
            return (folder / TASK).read_text(encoding="utf-8")
        if (folder / DONE).exists():
            return "DONE"
        time.sleep(POLL_S)
    return "WAITING"


def _put(path: Path, text: str) -> None:
    """Write a file so that the other side never reads half of it."""
    draft = path.with_suffix(".draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def main() -> None:
    """Play the answering side for one task."""
    parser = argparse.ArgumentParser("python -m bench.sessions.mailbox", description=__doc__)
    parser.add_argument("folder", type=Path, help="the run's --mailbox")
    parser.add_argument("--answer", action="store_true", help="first deliver standard input")
    flags = parser.parse_args()
    if flags.answer and not deliver(flags.folder, sys.stdin.read()):
        print("That answer was not delivered: it lacks the id of a task that waits.\n")
    print(next_task(flags.folder))


if __name__ == "__main__":
    main()
