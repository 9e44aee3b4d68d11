"""gRPC, HTTP and the Python client, through both wirings."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from bench.harness.deployment import free_port
from loredb.v1 import memory_pb2 as api
from loredb.v1.memory_pb2_grpc import MemoryServiceStub
from loredb.v1.record_pb2 import Memory, Vector
from loredb_client import AsyncClient, Client, Code, Edge, LoreError
from tests.support import post


@pytest.fixture
def stub(server):
    with grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}") as channel:
        yield MemoryServiceStub(channel)


def test_grpc_and_ndjson_see_the_same_memories(stub, wire, namespace):
    memory = Memory(type="MEMORY_TYPE_SEMANTIC", data="over gRPC", namespace=namespace, id=5)
    memory.embeddings.add(values=[1, 2, 3, 4])
    (stored,) = stub.Insert(api.InsertRequest(records=[memory])).records
    assert wire.get(stored.id)["embedding"] == [1, 2, 3, 4]
    assert not stub.Get(api.GetRequest(id=stored.id)).record.HasField("importance")
    search = api.SearchRequest(namespace=namespace, embedding=Vector(values=[1, 2, 3, 4]))
    assert [record.id for record in stub.Search(search).records] == [stored.id]
    assert "over gRPC" in stub.Recall(api.RecallRequest(namespace=namespace, query="grpc")).context


def test_grpc_takes_a_batch_beyond_its_usual_message_limit(stub, wire, namespace):
    memory = Memory(type="MEMORY_TYPE_EPISODIC", data="x" * 900_000, namespace=namespace)
    stored = stub.Insert(api.InsertRequest(records=[memory] * 6)).records
    assert [record.abridged for record in stored] == [True] * 6
    assert wire.ok("count")["count"] == 6


def test_grpc_errors_carry_details(stub):
    memory = Memory(type="MEMORY_TYPE_SEMANTIC", data="x")
    memory.embeddings.add(values=[float("nan")] * 4)
    with pytest.raises(grpc.RpcError) as raised:
        stub.Insert(api.InsertRequest(records=[memory]))
    assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    encoded = dict(raised.value.trailing_metadata())["grpc-status-details-bin"]
    info, violations = error_details_pb2.ErrorInfo(), error_details_pb2.BadRequest()
    first, second = status_pb2.Status.FromString(encoded).details
    assert first.Unpack(info) and second.Unpack(violations)
    assert (info.reason, violations.field_violations[0].field) == ("INVALID_REQUEST", "embedding")


def test_every_role_has_health_and_reflection(server):
    ports = {server.grpc_port: "MemoryService"}
    if "storage" in server.ports:
        ports |= {server.ports["storage"]: "StorageService", server.ports["query"]: "MemoryService"}
    for port, service in ports.items():
        with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
            reflected = ProtoReflectionDescriptorDatabase(channel)
            assert f"loredb.v1.{service}" in reflected.get_services()
            assert reflected.FindFileContainingSymbol(f"loredb.v1.{service}").service
            health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
            assert health.status == health_pb2.HealthCheckResponse.SERVING


def test_http_speaks_the_same_json(server, wire, namespace):
    body = {"type": "semantic", "data": "over HTTP", "agent_id": namespace}
    status, reply = post(server.http_port, "insert", body)
    assert (status, wire.ids()) == (200, [reply["record"]["id"]])
    assert post(server.http_port, "get", {"id": 2**50})[0] == 404
    assert post(server.http_port, "insert", {})[0] == post(server.http_port, "count", [])[0] == 400


@pytest.mark.parametrize("header", [{"Origin": "https://site.example"}, {"Host": "site.example"}])
def test_without_tokens_another_site_cannot_use_http(server, header):
    assert post(server.http_port, "count", {}, **header)[0] == 403


def test_the_client_covers_the_main_job(server, namespace):
    with Client(port=server.port, namespace=namespace) as client:
        first = client.remember("Orders live in Postgres", tags=["db"], embedding=[1, 0, 0, 0])
        (second,) = client.remember_many([{"data": "Use pgbouncer", "key": "pool"}])
        assert client.relate(first.id, second.id, "needs") == Edge(first.id, second.id, "needs")
        assert client.update(second.id, "Use pgcat", importance=0.9).version == 2
        assert client.get(key="pool").data == "Use pgcat"
        assert [memory.id for memory in client.traverse(first.id)] == [first.id, second.id]
        assert client.search(embedding=[1, 0, 0, 0], include_embeddings=True)[0].embeddings
        assert client.recall("postgres").records[0].namespace == namespace
        note = client.remember("scratch", type="working", session_id="s")
        assert client.promote(note.id, "s").type == "episodic"
        client.delete(first.id)
        assert client.history(first.id)[-1].deleted
        with pytest.raises(LoreError) as raised:
            client.get(first.id)
        assert raised.value.code is Code.NOT_FOUND
        for mistake in ({"tag": ["db"]}, {"tags": "db"}):
            with pytest.raises(TypeError, match="tag"):
                client.remember("refused", **mistake)
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(client.remember, map(str, range(40))))
        assert client.count() == 42


def test_the_async_client_runs_calls_at_once(server, namespace):
    async def scenario():
        async with AsyncClient(port=server.port, namespace=namespace) as client:
            stored = await asyncio.gather(*(client.remember(f"note {n}") for n in range(20)))
            return [m.data for m in stored], await client.count()

    assert asyncio.run(scenario()) == ([f"note {n}" for n in range(20)], 20)


def test_a_missing_server_is_a_clear_error():
    for ping in (
        Client(port=free_port()).ping,
        lambda: asyncio.run(AsyncClient(port=free_port()).ping()),
    ):
        with pytest.raises(LoreError, match=r"no answer from LoreDB at 127\.0\.0\.1"):
            ping()
