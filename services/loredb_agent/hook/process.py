"""The hook's time limit, and how it goes on with its work after the host has stopped waiting."""

import _thread
import os
import sys
import time

BUDGET_S = 0.7  # the rest of 800 ms is Python's start
BACKGROUND_S = 600
BACKGROUND_NICENESS = 10


def exit_after(seconds: float) -> None:
    """End the process after this long, whatever it is doing.

    A thread does it, as a signal would not interrupt a name lookup.
    """

    def wait() -> None:
        time.sleep(seconds)
        os._exit(0)

    _thread.start_new_thread(wait, ())


def go_on_in_background() -> None:
    """End the hook, and carry on with its work in a child that nobody waits for."""
    if os.fork():
        os._exit(0)
    os.setsid()
    os.nice(BACKGROUND_NICENESS)
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    exit_after(BACKGROUND_S)


def loredb_command(*arguments: str) -> list[str]:
    """Give the words that run a `loredb` command with this Python."""
    # -P keeps the project's own modules from being imported in place of ours.
    return [sys.executable, "-P", "-m", "loredb_cli", *arguments]
