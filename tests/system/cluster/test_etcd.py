"""Each call that we make to etcd, against each version that can be installed."""

import asyncio
import subprocess
from contextlib import ExitStack, aclosing, suppress

import pytest

from bench.harness.deployment import free_port
from loredb.cluster.config import EtcdConfig
from loredb.cluster.etcd import open_etcd
from loredb.model.errors import LoreError


@pytest.fixture(params=["etcd", "etcd-3.5"])
def endpoints(request, tmp_path):
    """A member that has no quorum, and then one that needs no other."""
    with ExitStack() as running:

        def start(name, *absent):
            client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
            members = ",".join([f"{name}={peer}", *absent])
            flags = f"""--name={name} --data-dir={tmp_path / name} --initial-cluster={members}
                --listen-client-urls={client} --advertise-client-urls={client}
                --listen-peer-urls={peer} --initial-advertise-peer-urls={peer}"""
            log = running.enter_context((tmp_path / f"{name}.log").open("w"))
            process = subprocess.Popen([request.param, *flags.split()], stderr=log)
            running.enter_context(process)
            running.callback(process.kill)
            return client

        yield f"{start('stuck', f'gone=http://127.0.0.1:{free_port()}')},{start('sound')}"


async def use(endpoints):
    async with asyncio.timeout(60), open_etcd(EtcdConfig(endpoints)) as etcd:
        lease = None
        while lease is None:
            await asyncio.sleep(0.1)
            with suppress(LoreError):
                lease = await etcd.grant(30)
        assert await etcd.renew(lease)
        assert await etcd.change({"a/1": 0}, {"a/1": [1], "a/2": 2}, {"a/1": lease})
        assert not await etcd.change({"a/1": 0}, {"a/1": "too late"})
        entries, revision = await etcd.read("a/")
        assert entries == {"a/1": ([1], revision, lease), "a/2": (2, revision, 0)}
        assert (await etcd.get("a/2"), await etcd.get("a/")) == (entries["a/2"], (None, 0, 0))

        await etcd.revoke(lease)
        assert not await etcd.renew(lease)
        async with aclosing(etcd.watch("a/", revision)) as changes:
            assert await anext(changes) == ("a/1", (None, revision + 1, 0))

        await etcd._post("kv/compaction", {"revision": revision + 1})
        assert [change async for change in etcd.watch("a/", 0)] == []
        with pytest.raises(LoreError):
            await etcd.change({}, {"a/3": 3}, {"a/3": lease})


def test_every_call_means_the_same(endpoints):
    asyncio.run(use(endpoints))
