"""Index checkpoints: nested dicts of JSON values and arrays, in frames sealed by the codec.

The file is a JSON outline, then each array's bytes. Copying a large graph out of hnswlib holds
the GIL for a tenth of a second or more, so a forked child does the writing. It sees the index
as it was at the fork, while the parent goes on serving.
"""

import asyncio
import gc
import os
import signal
import warnings
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson

from loredb.model.limits import MIB
from loredb.runtime.scheduling import lower_process_priority
from loredb.runtime.tasks import in_background_thread
from loredb_storage.disk.codec import Codec, DamagedError

State = dict[str, Any]

FRAME_BYTES = MIB
_ARRAY = "\0array"  # no user's text is this key: names refuse control characters


def start_saving(path: Path, codec: Codec, dump: Callable[[], State]) -> int:
    """Have a child write what `dump` returns, as of this call, and return the child's pid."""
    with warnings.catch_warnings():
        # The child takes no lock that another thread could hold, and never returns.
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        try:
            gc.disable()
            # Holding the parent's sockets or directory lock would block its successor.
            os.closerange(0, os.sysconf("SC_OPEN_MAX"))
            lower_process_priority()
            with path.open("wb") as file:
                _write(file, codec, dump())
            os._exit(0)
        finally:
            os._exit(1)
    return child


async def finish_saving(child: int) -> None:
    """Wait for the child to write the file, and kill it if the wait is cancelled."""
    try:
        _, status = await in_background_thread(os.waitpid, child, 0)
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)
        raise
    if status:
        raise OSError("could not write an index checkpoint: is the disk full?")


def load(path: Path, codec: Codec) -> State:
    """Read a file back, with every array as an `array`."""
    with path.open("rb") as file:
        frames = _frames(file, codec)

        def fill(node: Any) -> Any:
            if not isinstance(node, dict):
                return node
            if _ARRAY not in node:
                return {key: fill(value) for key, value in node.items()}
            typecode, length = node[_ARRAY]
            column = array(typecode)
            while len(column) < length:
                column.frombytes(next(frames))
            return column

        state: State = fill(orjson.loads(next(frames)))
        return state


def _write(file: BinaryIO, codec: Codec, state: State) -> None:
    arrays = []
    numbers = count()  # a frame is sealed for its number, so that none can be moved

    def outline(value: Any) -> Any:
        column = np.asarray(value)
        arrays.append(column)
        return {_ARRAY: [column.dtype.char, len(column)]}

    def frame(content: bytes) -> None:
        sealed = codec.seal(next(numbers).to_bytes(8), content)
        file.writelines((len(sealed).to_bytes(4), sealed))

    frame(orjson.dumps(state, default=outline))
    for column in arrays:
        raw = column.view(np.uint8)
        for start in range(0, len(raw), FRAME_BYTES):
            frame(raw[start : start + FRAME_BYTES].tobytes())


def _frames(file: BinaryIO, codec: Codec) -> Iterator[bytes]:
    for number in count():
        length = int.from_bytes(file.read(4))
        if not 0 < length <= os.fstat(file.fileno()).st_size:
            raise DamagedError("it is cut short")
        yield codec.open(number.to_bytes(8), file.read(length))
