"""A server process, from its arguments to its exit code."""

import asyncio
import gc
import logging
import os
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import NoReturn

import uvloop

from loredb import __version__
from loredb.model.errors import StartupError
from loredb.runtime.network import address_of
from loredb_server.observability.banner import banner
from loredb_server.settings import FLAG_FORM, Values, config_from, read_settings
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


OneShot = Callable[[Values], int | None]  # gives an exit code, if the settings ask for no server


def run_server(role: str, arguments: list[str], one_shot: OneShot) -> NoReturn:
    exit_code = _run(role, arguments, one_shot)
    # Everything is closed by now, but a model may still be loading in a thread, and finalising
    # Python under its native code would abort the process.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(exit_code)


def _run(role: str, arguments: list[str], one_shot: OneShot) -> int:
    try:
        values = read_settings(role, arguments)
        if role == FLAG_FORM and (exit_code := one_shot(values)) is not None:
            return exit_code
        for name, value in _LIBRARY_SETTINGS.items():
            os.environ.setdefault(name, value)
        from loredb_server.observability.logs import set_up_logging

        set_up_logging(values["log_level"], values["log_format"] == "json")
        _allow_many_open_files()
        if values.get("restore") or values.get("encrypt_migrate"):
            return _maintain(values)
        uvloop.run(_serve(role, values))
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


def _maintain(values: Values) -> int:
    from loredb_storage.backup.restore import check_width, restore
    from loredb_storage.disk.startup import encrypt_in_place

    config = config_from(StorageConfig, values)
    if snapshot := values["restore"]:
        check_width(snapshot, config.embedding_dim)
        restore(snapshot, config)
        print(f"Restored into {config.data_dir}")
    else:
        if plain := encrypt_in_place(config):
            log.warning("these snapshots are still not encrypted: %s", ", ".join(plain))
        print(f"Encrypted {config.data_dir}")
    return 0


async def _serve(role: str, values: Values) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    # Only now, so that the library settings apply.
    from loredb_server.observability.monitoring import Monitor, monitoring_port
    from loredb_server.wiring import Wiring

    port, monitor = values.get("port") or values[f"{role}_port"], Monitor()
    async with AsyncExitStack() as running:
        chosen, usual = (
            values["metrics_port"],
            (role in ("storage", "query")) * ((port + 10) % 65536),
        )
        if metrics_port := usual if chosen is None else chosen:
            await running.enter_async_context(
                monitoring_port(monitor, values["bind"], metrics_port, required=bool(chosen))
            )
        wiring = Wiring(values, running, monitor)
        gateway = await (wiring.together() if role in (FLAG_FORM, "serve") else wiring.apart(role))
        monitor.obstacle = ""
        if gateway and role == "serve" and values["log_format"] == "text":
            print(banner(values, gateway.keyring.required), flush=True)
        else:
            address = address_of(values["bind"], port)
            log.info(
                "LoreDB %s %s is listening on %s", __version__, role or "(NDJSON only)", address
            )
        gc.freeze()  # a full collection need not walk all of the imported code again
        gc.set_threshold(20_000)  # one batch allocates more than the default, and frees it all
        await stop.wait()
        log.info("stopping")
        monitor.obstacle = "stopping"
        await asyncio.sleep(values["drain_sec"])
