"""Calling a server that may limit the rate, or be too old to have the operation."""

import time
from collections.abc import Callable

from loredb.model.errors import Code, LoreError
from loredb_client.results import Json

PAUSES_S = (0.1, 0.2, 0.5, 1, 2, 4, 8, 15, 30)  # while a server limits the rate


def patiently(call: Callable[[], Json]) -> Json:
    """Make a call, and wait for a server that says it is coming too fast."""
    for pause_s in PAUSES_S:
        try:
            return call()
        except LoreError as error:
            if error.code is not Code.RATE_LIMITED:
                raise
        time.sleep(pause_s)
    return call()


def lacks_the_operation(error: LoreError) -> bool:
    """Say whether a server has refused a call because it has no such operation."""
    return error.code is Code.INVALID_REQUEST and "operation: " in error.message
