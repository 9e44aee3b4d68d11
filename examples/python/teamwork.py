"""Two workers take jobs by signal, and turns by lease: python examples/python/teamwork.py"""

import asyncio
import os

from loredb_client import AsyncClient

port, token = int(os.getenv("LOREDB_PORT", "9470")), os.getenv("LOREDB_TOKEN")


async def work(client: AsyncClient, name: str) -> None:
    for signal in await client.receive_signals(name, wait_ms=10_000):
        async with client.lease("deploy", wait_ms=10_000) as lease:
            await client.put_document("services", signal.body, {"state": "live", "by": name})
            await client.append_message("deploys", f"{signal.body} deployed, fence {lease.fence}")
        # Last, so that a worker that dies before here is given the job again.
        await client.acknowledge_signal(signal.id)


async def main() -> None:
    async with AsyncClient(port=port, token=token, namespace="examples") as client:
        await asyncio.gather(
            work(client, "worker-1"),
            work(client, "worker-2"),
            client.send_signal("worker-1", "billing"),
            client.send_signal("worker-2", "search"),
        )
        for message in await client.last_messages("deploys", 2):
            print(message.body)
        live = await client.list_documents("services", where={"state": "live"})
        print("live:", *(document.key for document in live.documents))


asyncio.run(main())
