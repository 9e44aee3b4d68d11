"""A server process, from its arguments to its exit code."""

import asyncio
import gc
import logging
import os
import resource
import signal
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, nullcontext, suppress
from typing import NoReturn, Protocol

import uvloop

from loredb import __version__
from loredb.model.errors import StartupError
from loredb.runtime.network import address_of
from loredb_server.observability.banner import banner
from loredb_server.settings import FLAG_FORM, Values, config_from, read_settings
from loredb_server.takeover import note_start_by_hand, taking_over
from loredb_storage.config import StorageConfig

# Read when the libraries are first imported.
_LIBRARY_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",  # its spinning workers cost more than they save on one query
    "VECLIB_MAXIMUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "GRPC_ENABLE_FORK_SUPPORT": "0",  # the child that writes a checkpoint never uses gRPC
    "GRPC_VERBOSITY": "NONE",
}

log = logging.getLogger("loredb")

# Answers the flags that ask for no server, with an exit code. It gives None if there are none.
OneShot = Callable[[Values], int | None]
ReadinessChecks = Sequence[Callable[[], Awaitable[str]]]  # each gives its obstacle, if any


class Keeper(Protocol):
    """What looks after a server that no person has started."""

    settings: Values  # these override all others

    async def until_unneeded(self, checks: ReadinessChecks) -> None:
        """Return once the server, which is listening by now, should end."""


def run_server(
    role: str, arguments: list[str], one_shot: OneShot | None = None, keeper: Keeper | None = None
) -> NoReturn:
    """Run a role until it is told to stop, and end the process."""
    exit_code = _run(role, arguments, one_shot, keeper)
    # Everything is closed by now, but a model may still be loading in a thread, and finalising
    # Python under its native code would abort the process.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(exit_code)


def _run(role: str, arguments: list[str], one_shot: OneShot | None, keeper: Keeper | None) -> int:
    try:
        values = read_settings(role, arguments)
        if keeper:
            values |= keeper.settings
        if role == FLAG_FORM and one_shot and (exit_code := one_shot(values)) is not None:
            return exit_code
        for name, value in _LIBRARY_SETTINGS.items():
            os.environ.setdefault(name, value)
        from loredb_server.observability.logs import set_up_logging

        set_up_logging(values["log_level"], values["log_format"] == "json")
        _allow_many_open_files()
        if values.get("restore"):
            _restore(values)
        elif values.get("encrypt_migrate"):
            _encrypt(values)
        else:
            uvloop.run(_serve(role, values, keeper))
    except StartupError as error:
        print(f"loredb: {error}", file=sys.stderr)
        return 1
    return 0


def _allow_many_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (65_536, 10_240, hard):  # macOS starts at 256, and may refuse the first
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
            break


def _restore(values: Values) -> None:
    from loredb_storage.backup.restore import check_width, restore

    config = config_from(StorageConfig, values)
    check_width(values["restore"], config.embedding_dim)
    restore(values["restore"], config)
    print(f"Restored into {config.data_dir}")


def _encrypt(values: Values) -> None:
    from loredb_storage.disk.startup import encrypt_in_place

    config = config_from(StorageConfig, values)
    if unencrypted := encrypt_in_place(config):
        log.warning("these snapshots are still not encrypted: %s", ", ".join(unencrypted))
    print(f"Encrypted {config.data_dir}")


async def _serve(role: str, values: Values, keeper: Keeper | None) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    # Only now, so that the library settings apply.
    from loredb.rpc.telemetry import reporting
    from loredb_server.observability.monitoring import Monitor, monitoring_port
    from loredb_server.observability.tracing import tracing
    from loredb_server.wiring import Wiring

    if values["slow_request_ms"]:
        reporting.slow_s = values["slow_request_ms"] / 1000
    monitor = Monitor()
    async with AsyncExitStack() as running:
        # First, so that probes are answered while the roles start.
        if metrics_port := _metrics_port(role, values):
            is_required = values["metrics_port"] is not None
            await running.enter_async_context(
                monitoring_port(monitor, values["bind"], metrics_port, is_required)
            )
        is_whole = role in (FLAG_FORM, "serve")
        running.enter_context(tracing("loredb" if is_whole else f"loredb-{role}"))
        may_take_over = role == "serve" and not keeper
        with taking_over(values["data_dir"]) if may_take_over else nullcontext():
            gateway = await Wiring(values, running, monitor).start(role)
        monitor.obstacle = ""
        if role in (FLAG_FORM, "serve") and not keeper:
            note_start_by_hand(role, values)
        if keeper:
            log.info("LoreDB %s was started on demand", __version__)
            keeping = asyncio.create_task(keeper.until_unneeded(monitor.checks))
            keeping.add_done_callback(lambda _: stop.set())
        elif gateway and role == "serve" and values["log_format"] == "text":
            print(banner(values, gateway.keyring.required), flush=True)
        else:
            address = address_of(values["bind"], _main_port(role, values))
            title = role or "(NDJSON only)"
            log.info("LoreDB %s %s is listening on %s", __version__, title, address)
        gc.freeze()  # a full collection need not walk all of the imported code again
        gc.set_threshold(20_000)  # one batch allocates more than the default, and frees it all
        await stop.wait()
        log.info("stopping")
        monitor.obstacle = "stopping"
        await asyncio.sleep(values["drain_sec"])


def _main_port(role: str, values: Values) -> int:
    """Give the port that --port sets for a role."""
    return int(values.get("port") or values[f"{role}_port"])


def _metrics_port(role: str, values: Values) -> int:
    """Give the monitoring port, or zero for none.

    Only storage and query nodes have one unasked, as a gateway's HTTP port has the same pages.
    """
    if values["metrics_port"] is not None:
        return int(values["metrics_port"])
    if role in ("storage", "query"):
        return (_main_port(role, values) + 10) % 65536
    return 0
