"""The hook's process. Whatever goes wrong, it exits with 0, in time, and the session goes on."""

import _thread
import json
import os
import sys
import time
from contextlib import suppress
from typing import NoReturn

BUDGET_S = 0.7  # the rest of 800 ms is Python's start
BACKGROUND_S = 600
MAX_EVENT_BYTES = 64 << 20


def run_hook() -> NoReturn:
    started = time.monotonic()
    _exit_after(BUDGET_S)
    with suppress(BaseException):
        if not is_turned_off():
            from loredb_agent.hook.events import respond

            event = json.loads(sys.stdin.buffer.read(MAX_EVENT_BYTES))
            if output := respond(event, started):
                os.write(1, json.dumps(output).encode() + b"\n")
    os._exit(0)  # a tidy shutdown would add milliseconds to every prompt


def is_turned_off() -> bool:
    return os.environ.get("LOREDB_HOOKS", "").lower() in ("off", "0", "false")


def go_on_in_background() -> None:
    """End the hook, and carry on with its work in a child that nobody waits for."""
    if os.fork():
        os._exit(0)
    os.setsid()
    os.nice(10)
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    _exit_after(BACKGROUND_S)


def _exit_after(seconds: float) -> None:
    """From a thread, as a signal would not interrupt a name lookup."""

    def wait() -> None:
        time.sleep(seconds)
        os._exit(0)

    _thread.start_new_thread(wait, ())
