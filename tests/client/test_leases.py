import asyncio
import random
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import pytest

from loredb_client import AsyncClient, Client, LoreError
from loredb_client.toolkit import leases, steps

LONG_MS = 600_000


def test_twenty_contenders_never_hold_a_lease_together(server, client, namespace):
    granted, working, abandoned = [], set(), []

    async def acquire(me, ttl_ms):
        while True:
            with suppress(LoreError):
                granted.append(lease := await me.acquire_lease("job", ttl_ms=ttl_ms, wait_ms=100))
                return lease

    async def contend(seed):
        chance = random.Random(seed)
        async with AsyncClient(port=server.port, namespace=namespace) as me:
            for _ in range(3):
                if chance.random() < 0.3:
                    abandoned.append(await acquire(me, ttl_ms=chance.randint(1, 30)))
                    continue
                lease = await acquire(me, LONG_MS)
                working.add(seed)
                for stale in [each for each in abandoned if each.fence < lease.fence][-1:]:
                    with pytest.raises(LoreError, match="no longer held"):
                        await chance.choice([me.renew_lease, me.release_lease])(stale)
                assert (await me.renew_lease(lease)).fence == lease.fence
                assert working == {seed}
                working.remove(seed)
                await me.release_lease(lease)

    async def contest():
        await asyncio.gather(*map(contend, range(20)))

    asyncio.run(contest())
    assert len({lease.fence for lease in granted}) == 60
    assert len(abandoned) > 10

    # By the server's own clock, none began before an abandoned one had expired.
    for before, lease in pairwise(sorted(granted, key=lambda lease: lease.fence)):
        if before in abandoned:
            assert before.expires_at <= lease.expires_at - lease.ttl_ms


@pytest.mark.parametrize("act", [leases.renew_lease, leases.release_lease])
def test_a_holder_that_stalls_between_its_read_and_its_write_leaves_a_successor_alone(client, act):
    mine, successors = client.acquire_lease("job", ttl_ms=LONG_MS), []

    def perform(call):
        if call.operation == "transact":
            client.renew_lease(replace(mine, ttl_ms=1))
            while not successors:
                with suppress(LoreError):
                    successors.append(client.acquire_lease("job", ttl_ms=LONG_MS))
        return call.read(client.call(call.operation, **call.fields))

    with pytest.raises(LoreError, match="no longer held"):
        steps.run(act(mine), perform)
    client.release_lease(*successors)


def test_a_block_holds_a_lease_and_says_if_it_was_lost(client):
    with client.lease("job", ttl_ms=LONG_MS), pytest.raises(LoreError, match="held by another"):
        client.acquire_lease("job", wait_ms=20)
    with pytest.raises(KeyError), client.lease("job", ttl_ms=LONG_MS):
        raise KeyError
    with pytest.raises(LoreError, match="no longer held"), client.lease("job", ttl_ms=1) as lost:
        successor = client.acquire_lease("job", ttl_ms=LONG_MS, wait_ms=60_000)
    assert client.renew_lease(successor).fence > lost.fence
    with pytest.raises(LoreError, match=r"^ttl_ms: "):
        client.acquire_lease("for ever", ttl_ms=0)


def test_async_blocks_wait_for_each_other(server, namespace):
    async def count(client):
        async with client.lease("counter", ttl_ms=LONG_MS, wait_ms=60_000):
            read = await client.get_document("counters", "n")
            await client.put_document("counters", "n", {"n": read.value["n"] + 1 if read else 1})

    async def together():
        async with AsyncClient(port=server.port, namespace=namespace) as client:
            await asyncio.gather(*(count(client) for _ in range(5)))
            return await client.get_document("counters", "n")

    assert asyncio.run(together()).value == {"n": 5}


def test_a_lease_and_the_order_of_fences_survive_a_kill(launch):
    with Client(port=(server := launch()).port, namespace="jobs") as client:
        held = client.acquire_lease("job", ttl_ms=LONG_MS)
        server.kill()
        server.start()
        with pytest.raises(LoreError, match="held by another"):
            client.acquire_lease("job")
        client.release_lease(held)
        assert client.acquire_lease("job").fence > held.fence
