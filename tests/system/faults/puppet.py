"""A role behind a real link, whose calls do what their text says. It prints what becomes of them.

Its arguments are a host, a port and a file with the cluster's secret.
"""

import asyncio
import os
import signal
import sys
from pathlib import Path

import grpc

from loredb.model.errors import Code, LoreError
from loredb.rpc.grpc_server import grpc_server
from loredb.rpc.methods import MEMORY, STORAGE
from loredb.runtime.timeline import current_timeline
from loredb_server.links.config import ClusterConfig
from loredb_server.links.server import serve_role

# A read, a write that takes an idempotency key, and a write that must not be repeated.
METHODS = {name: MEMORY[name] for name in ("get", "update", "namespace_rename")}
METHODS["position"] = STORAGE["position"]  # one that replicas make


class Puppet:
    def __init__(self):
        self.released = asyncio.Event()

    async def get(self, request, caller):
        await self.obey(request.key)
        response = METHODS["get"].response()
        response.record.id = os.getpid()
        response.record.key = request.key
        if timeline := current_timeline.get():  # an older release has none
            response.record.data = f"{caller!r} {timeline.request_id}"
        return response

    async def update(self, request, caller):
        print("key", request.idempotency_key, flush=True)
        await self.obey(request.data)
        return METHODS["update"].response()

    async def namespace_rename(self, request, caller):
        await self.obey(request.new_name)
        return METHODS["namespace_rename"].response()

    async def position(self, request, caller):
        print("position", flush=True)
        return METHODS["position"].response(committed_seq=7)

    async def obey(self, order):
        match order:
            case "wait":
                print("waiting", flush=True)
                try:
                    await self.released.wait()
                except asyncio.CancelledError:
                    print("cancelled", flush=True)
                    raise
            case "release":
                self.released.set()
            case "refuse":
                raise LoreError(Code.CONFLICT, "version: is 2, not 1 — réessayez", "version")
            case "bug":
                raise TimeoutError("a secret")


def serve_unary(role, host, port):
    """Serve as release 0.1.0 does, which ends each stream with its first reply."""

    def handler_for(method):
        async def handle(request, context):
            return await getattr(role, method.name)(request, None)

        return grpc.unary_unary_rpc_method_handler(
            handle, method.request.FromString, method.response.SerializeToString
        )

    return grpc_server(f"{host}:{port}", METHODS.values(), handler_for, None, [])


async def main(host, port, secret_file, *flags):
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    cluster = ClusterConfig(bind=host, cluster_secret_file=Path(secret_file))
    if "--unary" in flags:
        serving = serve_unary(Puppet(), host, port)
    else:
        serving = serve_role("query", Puppet(), METHODS, cluster, int(port))
    async with serving:
        print("listening", flush=True)
        await stop.wait()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
