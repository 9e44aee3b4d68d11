"""The hook's entry point. Whatever goes wrong, it exits with 0 in time, and the session goes on."""

import json
import os
import sys
import time
from contextlib import suppress
from typing import NoReturn

from loredb_agent.hook.process import BUDGET_S, exit_after

MAX_EVENT_BYTES = 64 << 20


def run_hook() -> NoReturn:
    """Read one event from standard input, act on it, and print what the host should be given."""
    started = time.monotonic()
    exit_after(BUDGET_S)
    with suppress(BaseException):
        if not is_turned_off():
            # Imported here, so that the time limit and the suppression cover the imports too.
            from loredb_agent.hook.events import respond

            event = json.loads(sys.stdin.buffer.read(MAX_EVENT_BYTES))
            if output := respond(event, started):
                os.write(1, json.dumps(output).encode() + b"\n")
    os._exit(0)  # a tidy shutdown would add milliseconds to every prompt


def is_turned_off() -> bool:
    """Tell whether LOREDB_HOOKS says that the hook should do nothing."""
    return os.environ.get("LOREDB_HOOKS", "").lower() in ("off", "0", "false")
