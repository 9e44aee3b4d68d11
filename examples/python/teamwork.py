"""Two workers take jobs by signal, and turns by lease.

Start `loredb serve`, then run: python examples/python/teamwork.py
"""

import asyncio
import os

from loredb_client import AsyncClient

PORT = int(os.getenv("LOREDB_PORT", "9470"))
TOKEN = os.getenv("LOREDB_TOKEN")


async def work(client: AsyncClient, name: str) -> None:
    """Wait for jobs, and deploy the service that each names while holding the lease."""
    for signal in await client.receive_signals(name, wait_ms=10_000):
        async with client.lease("deploy", wait_ms=10_000) as lease:
            await client.put_document("services", signal.body, {"state": "live", "by": name})
            await client.append_message("deploys", f"{signal.body} deployed, fence {lease.fence}")
        # Last, so that a worker that dies before here is given the job again.
        await client.acknowledge_signal(signal.id)


async def main() -> None:
    """Give each of two workers a job, and print what they recorded."""
    async with AsyncClient(port=PORT, token=TOKEN, namespace="examples") as client:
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
