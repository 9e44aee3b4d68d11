"""Calls between roles, on streams that are kept. This process calls, and puppets answer."""

import asyncio
import functools
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from dataclasses import fields, replace

import grpc
import pytest

from bench.harness.deployment import free_port
from loredb.internal.storage_pb2 import PositionRequest
from loredb.model.access import ANYONE, Caller, Grant
from loredb.model.errors import Code, LoreError
from loredb.model.limits import MAX_GRANTS, MAX_NAME_BYTES, MIB
from loredb.rpc.telemetry import begin_request
from loredb.v1.memory_pb2 import GetRequest, GetResponse, UpdateRequest
from loredb_server.links import client, protocol, streams
from loredb_server.links.config import ClusterConfig
from tests.support import ROOT, eventually
from tests.system.faults.puppet import METHODS

GET = "/loredb.v1.MemoryService/Get"


# One for all the tests, as gRPC may have more to tell a loop after a channel has closed.
RUNNER = asyncio.Runner()


def in_a_loop(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        RUNNER.run(test(*arguments, **fixtures))

    return run


async def until(condition):
    await asyncio.to_thread(eventually, condition)


class Process:
    def __init__(self, folder, secret_file, host, port, flags):
        self.address = f"{host}:{port}"
        self.port = port
        self.log = folder / f"{host}-{port}.log"
        command = [sys.executable, "-m", "tests.system.faults.puppet", host, str(port), secret_file]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen([*command, *flags], cwd=ROOT, stdout=log, stderr=log)
        self.pid = self.process.pid

    def lines(self, start):
        return [line for line in self.log.read_text().splitlines() if line.startswith(start)]

    async def has_printed(self, word, times=1):
        await until(lambda: len(self.lines(word)) == times)


@pytest.fixture
def cluster(tmp_path):
    (secret_file := tmp_path / "secret").write_text("s" * 32)
    return ClusterConfig(cluster_secret_file=secret_file)


@pytest.fixture
def puppet(tmp_path, cluster):
    started = []

    async def start(*flags, host="127.0.0.1", port=None):
        process = Process(tmp_path, cluster.cluster_secret_file, host, port or free_port(), flags)
        started.append(process)
        await process.has_printed("listening")
        return process

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()


@pytest.fixture
def link(cluster):
    """Connects to some puppets, and leaves a stream of `get` open to each."""

    @asynccontextmanager
    async def connect(*puppets, addresses=None):
        addresses = addresses or ",".join(each.address for each in puppets)
        async with client.remote_role("puppet", addresses, METHODS, cluster, wait_s=30) as role:
            await reach(role, *puppets)
            yield role

    return connect


@pytest.fixture
def opened(monkeypatch):
    """Grows by one for each stream that is opened."""
    seen = []

    def headers_of(metadata):
        seen.append(metadata)
        return protocol.headers_of(metadata)

    monkeypatch.setattr(streams, "headers_of", headers_of)
    return seen


async def get(role, order="", caller=ANYONE):
    return (await role.get(GetRequest(key=order), caller)).record


async def rename(role, order=""):
    return await role.namespace_rename(METHODS["namespace_rename"].request(new_name=order), ANYONE)


async def reach(role, *puppets):
    unheard = {each.pid for each in puppets}
    async with asyncio.timeout(30):
        while unheard:
            unheard.discard((await get(role)).id)


async def refusal(call):
    with pytest.raises(LoreError) as raised:
        await call
    return raised.value


@in_a_loop
async def test_calls_share_a_stream_and_each_has_its_own_caller_and_id(puppet, link, opened):
    grants = tuple(Grant(f"{n}\n".ljust(MAX_NAME_BYTES, "x"), n > 9) for n in range(MAX_GRANTS))
    callers = [Caller("zoë", grants=grants), Caller('"ann"')]
    callers += [Caller(**{field.name: True}) for field in fields(Caller) if field.type is bool]
    async with link(await puppet()) as role:
        for number, caller in enumerate(callers):
            begin_request(f"id-{number}")
            assert (await get(role, caller=caller)).data == f"{caller!r} id-{number}"
        assert len(opened) == 1

        await refusal(get(role, "refuse"))  # so the next call is a stream's first
        assert (await get(role, caller=callers[0])).data == f"{callers[0]!r} id-{number}"
        assert len(opened) == 2


@in_a_loop
async def test_errors_keep_their_details_and_a_bug_shows_nothing(puppet, link):
    async with link(await puppet()) as role:
        for _ in ("on a kept stream", "on a new one"):
            error = await refusal(get(role, "refuse"))
            assert error.args == (Code.CONFLICT, "version: is 2, not 1 — réessayez", "version")
        error = await refusal(get(role, "bug"))
        assert (error.code, "secret" in error.message) == (Code.INTERNAL, False)
        assert (await get(role, "next")).key == "next"


@in_a_loop
async def test_a_cancelled_call_ends_in_the_callee_and_no_other_does(puppet, link):
    callee = await puppet()
    async with link(callee) as role:
        leaving, staying = (asyncio.create_task(get(role, "wait")) for _ in range(2))
        await callee.has_printed("waiting", 2)
        leaving.cancel()
        await callee.has_printed("cancelled")
        assert (await get(role, "release")).key == "release"
        assert (await staying).key == "wait"


@in_a_loop
async def test_a_call_fails_at_its_deadline_and_is_not_repeated(puppet, link, monkeypatch):
    monkeypatch.setattr(client, "DEADLINE_S", 2)
    callee = await puppet()
    async with link(callee) as role:
        error = await refusal(get(role, "wait"))
        assert (error.code, "deadline" in error.message) == (Code.UNAVAILABLE, True)
        await callee.has_printed("cancelled")
        assert len(callee.lines("waiting")) == 1


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({protocol.TIMEOUT_KEY: "50"}, grpc.StatusCode.UNAVAILABLE),
        ({protocol.PROOF_KEY: "another"}, grpc.StatusCode.UNAUTHENTICATED),
    ],
    ids=["deadline", "secret"],
)
@pytest.mark.parametrize("is_first", [True, False], ids=["first", "later"])
@in_a_loop
async def test_the_callee_itself_checks_every_call(puppet, cluster, change, code, is_first):
    metadata = protocol.metadata_of(ANYONE, cluster.proof, 60)
    request = GetRequest(key="wait").SerializeToString()
    async with grpc.aio.insecure_channel((await puppet()).address) as channel:
        if is_first:
            stream = channel.stream_stream(GET)(metadata=protocol.headers_of(metadata | change))
            await stream.write(request)
        else:
            stream = channel.stream_stream(GET)(metadata=protocol.headers_of(metadata))
            await stream.write(b"")
            await stream.read()
            await stream.write(protocol.pack_later_call(metadata | change, request))
        assert await stream.code() == code


@in_a_loop
async def test_small_calls_pass_slow_and_large_ones(puppet, link):
    callee = await puppet()
    async with link(callee) as role:
        slow = asyncio.create_task(get(role, "wait"))
        await callee.has_printed("waiting")
        text = "x" * (32 * MIB)
        large = asyncio.create_task(get(role, text))
        await asyncio.sleep(0)  # so that it is sent first
        assert (await get(role, "small")).key == "small"
        assert not large.done()
        assert (await large).key == text
        assert not slow.done()
        slow.cancel()


@in_a_loop
async def test_calls_under_way_and_idle_streams_are_bounded(puppet, link, opened, monkeypatch):
    monkeypatch.setattr(streams, "MAX_UNDER_WAY", 100)
    callee = await puppet()
    async with link(callee) as role:
        waiting = asyncio.gather(*(get(role, "wait") for _ in range(100)))
        await callee.has_printed("waiting", 100)
        error = await refusal(get(role))
        assert (error.code, "too many" in error.message) == (Code.UNAVAILABLE, True)
        await rename(role, "release")  # another RPC is not held up
        await waiting

        opened.clear()
        keys = [str(number) for number in range(100)]
        records = await asyncio.gather(*(get(role, key) for key in keys))
        assert [record.key for record in records] == keys
        assert len(opened) == 100 - streams.MAX_IDLE


@in_a_loop
async def test_only_a_call_that_may_be_repeated_outlives_its_callee(puppet, link):
    doomed = await puppet()
    spare_port = free_port()
    async with link(doomed, addresses=f"{doomed.address},127.0.0.1:{spare_port}") as role:
        await rename(role)
        read = asyncio.create_task(get(role, "wait"))
        keyed = asyncio.create_task(role.update(UpdateRequest(data="wait"), ANYONE))
        unkeyed = asyncio.create_task(rename(role, "wait"))
        await doomed.has_printed("waiting", 3)
        spare = await puppet(port=spare_port)
        await reach(role, spare)
        doomed.process.kill()

        assert (await refusal(unkeyed)).code is Code.UNAVAILABLE
        await spare.has_printed("waiting", 2)
        await get(role, "release")
        assert (await read).id == spare.pid
        await keyed
        assert spare.lines("key") == doomed.lines("key") != ["key "]


@pytest.mark.parametrize("max_idle", [streams.MAX_IDLE, 1], ids=["kept streams", "new streams"])
@in_a_loop
async def test_callees_restart_in_turn_and_no_call_fails(puppet, link, monkeypatch, max_idle):
    monkeypatch.setattr(streams, "MAX_IDLE", max_idle)
    callees = [await puppet(), await puppet()]
    enough = asyncio.Event()

    async def keep_calling(role):
        while not enough.is_set():
            await rename(role)

    async with link(*callees) as role, asyncio.TaskGroup() as callers:
        for _ in range(8):
            callers.create_task(keep_calling(role))
        for _ in range(4):
            stopping = callees.pop(0)
            stopping.process.terminate()
            assert await asyncio.to_thread(stopping.process.wait) == 0
            callees.append(await puppet(port=stopping.port))
            await reach(role, *callees)
        enough.set()


@in_a_loop
async def test_a_paused_callee_is_given_up_for_another(puppet, link):
    paused, healthy = await puppet(), await puppet()
    async with link(paused, healthy) as role:
        paused.process.send_signal(signal.SIGSTOP)
        records = await asyncio.gather(get(role), get(role))
        assert [record.id for record in records] == [healthy.pid] * 2
        paused.process.send_signal(signal.SIGCONT)
        await reach(role, paused)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a second loopback address")
@in_a_loop
async def test_an_address_that_a_name_gains_takes_its_turn(puppet, link, monkeypatch):
    hosts = ["127.0.0.1"]

    def getaddrinfo(_name, port, *_):
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (host, port)) for host in hosts]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    first = await puppet()
    async with link(first, addresses=f"puppets.invalid:{first.port}") as role:
        second = await puppet(host="127.0.0.2", port=first.port)
        hosts.append("127.0.0.2")
        await reach(role, second)
        answering = [(await get(role)).id for _ in range(10)]
        assert answering.count(first.pid) == answering.count(second.pid) == 5


@in_a_loop
async def test_a_wrong_secret_is_not_blamed_on_the_user(puppet, cluster, tmp_path):
    (other := tmp_path / "other").write_text("t" * 32)
    stranger = replace(cluster, cluster_secret_file=other)
    address = (await puppet()).address
    async with client.remote_role("puppet", address, METHODS, stranger, wait_s=30) as role:
        error = await refusal(get(role))
    assert (error.code, "--cluster-secret-file" in error.message) == (Code.UNAVAILABLE, True)


@in_a_loop
async def test_an_older_callee_is_passed_over_but_for_replication(puppet, link):
    older, newer = await puppet("--unary"), await puppet()
    async with link(addresses=older.address) as role:
        for _ in range(20):
            error = await refusal(get(role))
            assert (error.code, "older release" in error.message) == (Code.UNAVAILABLE, True)
            assert (await role.position(PositionRequest(), ANYONE)).committed_seq == 7

    async with link(addresses=f"{newer.address},{older.address}") as role:
        while not newer.lines("position"):  # until it is connected
            await role.position(PositionRequest(), ANYONE)
        assert {(await get(role)).id for _ in range(20)} == {newer.pid}


@in_a_loop
async def test_a_caller_may_make_plain_unary_calls(puppet, cluster):
    callee = await puppet()
    caller = b'["ann",false,[["shop",true]],false,false]'
    headers = ("loredb-caller-bin", caller), ("loredb-cluster", cluster.proof)
    async with grpc.aio.insecure_channel(callee.address) as channel:
        unary = channel.unary_unary(GET, GetRequest.SerializeToString, GetResponse.FromString)
        assert "user='ann'" in (await unary(GetRequest(), metadata=headers)).record.data
        with pytest.raises(grpc.aio.AioRpcError, match="DEADLINE_EXCEEDED"):
            await unary(GetRequest(key="wait"), metadata=headers, timeout=2)
        await callee.has_printed("cancelled")
