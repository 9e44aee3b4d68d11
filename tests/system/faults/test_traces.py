"""Traces, the log of slow requests and request ids, from real processes."""

import http.client
import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Timer
from urllib.request import urlopen
from uuid import uuid4

import grpc
import pytest

from bench.harness.deployment import Deployment, free_port
from loredb.v1.changes_pb2 import ChangesRequest
from loredb.v1.memory_pb2 import GetRequest, RecallRequest
from loredb.v1.memory_pb2_grpc import MemoryServiceStub
from loredb_gateway.dispatch.gateway import READS
from loredb_server.observability.tracing import exporter_names
from tests.support import Wire, eventually, loredb
from tests.system.faults.collector import running_collector

ADMIN = "zqadmin"
CALLERS_SPAN = "00f067aa0ba902b7"
PAUSE_S = 1.5


@pytest.fixture
def collector():
    with running_collector() as running:
        yield running


@pytest.fixture
def start(tmp_path):
    """Starts a server with JSON logs and these variables."""
    secret = tmp_path / "secret"
    secret.write_text(uuid4().hex)
    with ExitStack() as running:

        def start(wiring, variables=(), **settings):
            settings = {"embedder": "none", "log_format": "json"} | settings
            settings["cluster_secret_file"] = secret
            server = Deployment(tmp_path, wiring, **settings)
            server.environment |= dict(variables)
            return running.enter_context(server.running())

        yield start


def exporting_to(collector, protocol="http/protobuf"):
    return {
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.endpoints[protocol],
        "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
    }


def token_of_ann(server):
    admin = Wire(server.port, token=ADMIN)
    return admin.ok("token_add", name="ann", agent_id="shop", scope="rw")["token"]


def traceparent(trace, flags="01"):
    return f"00-{trace}-{CALLERS_SPAN}-{flags}"


def over_http(server, path, body, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.http_port, timeout=30)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("POST", path, body, headers)
    return connection.getresponse()


def stub_of(server):
    return MemoryServiceStub(grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}"))


def paths_of(spans):
    """Each span as the names from the caller's span down to it. A missing parent is an error."""
    by_id = {span.id: span for span in spans}

    def path(span):
        if span.parent in ("", CALLERS_SPAN):
            return span.name
        parent = by_id[span.parent]
        mark = " > " if parent.service == span.service else f" >> {span.service}: "
        return path(parent) + mark + span.name

    return {path(span) for span in spans}


def lines_of(server, request_id):
    lines = map(json.loads, server.log.read_text().splitlines())
    return {line["message"]: line for line in lines if line.get("request_id") == request_id}


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_a_recall_is_one_trace_across_three_processes(start, collector, protocol):
    server = start("apart", exporting_to(collector, protocol), auth_token=ADMIN, log_level="debug")
    token = token_of_ann(server)
    wire = Wire(server.port, token=token)
    wire.put("The zqtext is deployed on Fridays", tags=["zqtag"])
    assert wire.code("insert", type="semantic", data="x", tags=["zqtag\n"]) == "INVALID_REQUEST"
    wire.send("zqoperation")

    question = "zqquestion: when is zqtext deployed?"
    traces = {name: uuid4().hex for name in ("ndjson", "grpc", "http")}
    assert wire.ok("recall", query=question, traceparent=traceparent(traces["ndjson"]))["records"]
    headers = {"authorization": f"Bearer {token}", "tracestate": "vendor=1"}
    metadata = headers | {"traceparent": traceparent(traces["grpc"])}
    assert stub_of(server).Recall(RecallRequest(query=question), metadata=metadata.items()).records
    body = json.dumps({"query": question})
    parent = traceparent(traces["http"])
    response = over_http(server, "/v1/recall", body, traceparent=parent, **headers)
    assert json.load(response)["records"]
    assert server.stop() == [0, 0, 0]  # which sends what is left

    query = "gateway.recall > query.recall >> loredb-query: query.recall"
    expected = {
        *(f"{query} > {step}" for step in ("embed", "search", "rank", "pack")),
        f"{query} > search > storage.candidates >> loredb-storage: storage.candidates",
        f"{query} > pack > storage.read >> loredb-storage: storage.read",
    }
    for trace in traces.values():
        spans = collector.spans(trace)
        assert expected <= paths_of(spans)
        assert [span.name for span in spans if span.parent == CALLERS_SPAN] == ["gateway.recall"]

    request_id = response.headers["x-request-id"]
    spans = collector.spans(traces["http"])
    whose = {"loredb.request_id": request_id, "loredb.namespace": "shop", "user.name": "ann"}
    assert len({span.service for span in spans if span.attributes == whose}) == 3
    assert {span.state for span in spans} == {"vendor=1"}
    assert {line["trace_id"] for line in lines_of(server, request_id).values()} == {traces["http"]}

    roots = {span.name: span for span in collector.spans() if not span.parent}
    assert set(roots) == {"gateway.token_add", "gateway.insert", "gateway.other"}
    assert roots["gateway.insert"].attributes["error.type"] == "INVALID_REQUEST"
    assert not any(span.failed for span in collector.spans())
    for secret in ("zqtext", "zqtag", "zqquestion", "zqoperation", ADMIN, token):
        assert secret.encode() not in collector.all_bytes() + server.log.read_bytes()


def test_one_process_samples_as_its_caller_does(start, collector):
    server = start("serve", exporting_to(collector) | {"OTEL_SERVICE_NAME": "memory"})
    wire = Wire(server.port, agent_id="shop")
    wire.put("deployed on Fridays")
    sampled, unsampled, through_mcp = (uuid4().hex for _ in range(3))
    wire.ok("recall", query="deployed", traceparent=traceparent(sampled))
    wire.ok("recall", query="deployed", traceparent=traceparent(unsampled, flags="00"))
    wire.ok("count", traceparent=["no header"], tracestate=7)
    wire.ok("count", traceparent=traceparent(sampled), tracestate="zqstate is malformed")
    call = {"name": "memory_search", "arguments": {"query": "deployed"}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    headers = {"content_type": "application/json", "accept": "application/json, text/event-stream"}
    headers["traceparent"] = traceparent(through_mcp)
    over_http(server, "/mcp?namespace=shop", body, **headers).read()
    server.stop()

    assert "gateway.recall > search > storage.candidates" in paths_of(collector.spans(sampled))
    assert "gateway.recall > rank" in paths_of(collector.spans(through_mcp))
    assert collector.spans(unsampled) == []
    assert {span.service for span in collector.spans()} == {"memory"}
    assert "zqstate" not in server.log.read_text()


def test_a_collector_that_is_down_fails_no_request_and_no_stop(start):
    server = start("serve", {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{free_port()}"})
    wire = Wire(server.port)
    assert wire.get(wire.put("kept"))["data"] == "kept"
    assert server.stop() == [0]


def test_nothing_of_opentelemetry_is_imported_unasked(start):
    server = start("apart", {"PYTHONPROFILEIMPORTTIME": "1", "OTEL_SERVICE_NAME": "not enough"})
    Wire(server.port).ok("recall", query="anything", traceparent=traceparent(uuid4().hex))
    imported = server.log.read_text()
    assert "loredb_server.observability.tracing" in imported
    assert "opentelemetry" not in imported


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": ""}, []),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "x"}, ["otlp"]),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "x", "OTEL_TRACES_EXPORTER": "none"}, []),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "x", "OTEL_SDK_DISABLED": "TRUE"}, []),
        ({"OTEL_TRACES_EXPORTER": "otlp, console"}, ["otlp", "console"]),
    ],
)
def test_which_variables_turn_tracing_on(variables, expected):
    assert exporter_names(variables) == expected


def test_an_exporter_that_is_not_there_is_named(tmp_path):
    flags = ("--data-dir", tmp_path, "--port", free_port())
    result = loredb(*flags, OTEL_TRACES_EXPORTER="zipkin")
    assert result.returncode == 1
    assert "must be otlp, console or none, not 'zipkin'" in result.stderr


def pause_storage(server):
    storage = server.processes["storage"]
    storage.send_signal(signal.SIGSTOP)
    Timer(PAUSE_S, storage.send_signal, [signal.SIGCONT]).start()


def longest_stage(line):
    stages = line["stages_ms"]
    assert sum(stages.values()) == pytest.approx(line["ms"], abs=0.1)  # each is rounded
    return max(stages, key=stages.get)


def seconds_in_stages(server):
    page = urlopen(f"http://127.0.0.1:{server.metrics_ports['query']}/metrics").read().decode()
    prefix = "loredb_recall_stage_duration_seconds_sum"
    return sum(float(line.split()[1]) for line in page.splitlines() if line.startswith(prefix))


@pytest.mark.parametrize("deadline_ms", [20_000, 700])
def test_a_pause_in_storage_is_logged_with_stages_that_account_for_it(start, deadline_ms):
    server = start("apart", auth_token=ADMIN)
    wire = Wire(server.port, token=token_of_ann(server))
    wire.put("deployed on Fridays")
    wire.ok("recall", query="deployed")
    pause_storage(server)
    reply = wire.ok("recall", query="deployed", deadline_ms=deadline_ms, request_id=True)
    eventually(lambda: len(lines_of(server, reply["request_id"])) >= 2)

    lines = lines_of(server, reply["request_id"])
    gateway = lines["gateway answered"]
    query = lines["query answered"]
    assert longest_stage(gateway) == "query.recall"
    assert longest_stage(query) == "storage.candidates"
    for line in (gateway, query):
        assert (line["operation"], line["namespace"], line["user"]) == ("recall", "shop", "ann")
    assert 1000 * seconds_in_stages(server) >= query["stages_ms"]["storage.candidates"]


def test_waiting_behind_other_requests_is_a_stage(start):
    server = start("apart")
    wires = [Wire(server.port, agent_id="shop", request_id=f"r{n}") for n in range(READS + 1)]
    wires[0].ok("count")
    pause_storage(server)
    with ThreadPoolExecutor(len(wires)) as threads:
        list(threads.map(lambda wire: wire.ok("count"), wires))
    wires[0].ok("ping", request_id="after")
    lines = [lines_of(server, f"r{n}")["gateway answered"] for n in range(len(wires))]
    assert sorted(map(longest_stage, lines)) == ["query.count"] * READS + ["queue"]


def test_a_request_whose_caller_gave_up_is_marked(start):
    server = start("apart", slow_request_ms=100)
    Wire(server.port).ok("count")
    stub = stub_of(server)
    stub.Recall(RecallRequest(query="connected"))
    pause_storage(server)
    with pytest.raises(grpc.RpcError):
        stub.Get(GetRequest(id=1), timeout=PAUSE_S / 2, metadata=[("x-request-id", "gone")])
    eventually(lambda: len(lines_of(server, "gone")) == 2)
    assert [line["cancelled"] for line in lines_of(server, "gone").values()] == [True, True]


def test_the_threshold_can_be_turned_off(start):
    server = start("apart", slow_request_ms=0)
    wire = Wire(server.port)
    wire.ok("count")
    pause_storage(server)
    wire.ok("count")
    wire.ok("ping")
    assert "answered" not in server.log.read_text()


def test_a_namespace_cannot_forge_a_line_of_text(start):
    server = start("flags", log_format="text", log_level="debug")
    wire = Wire(server.port)
    wire.send("count", agent_id="a user=root\nforged" + "x" * 10_000, request_id="r1")
    wire.ok("ping")
    [line] = [line for line in server.log.read_text().splitlines() if "forged" in line]
    assert 'namespace="a user=root\\nforgedxxx' in line
    assert re.search(r" stages_ms=[a-z.]+:\d", line)
    assert len(line) < 500


def test_every_reply_can_give_its_id(start):
    server = start("serve")
    wire = Wire(server.port)
    assert "request_id" not in wire.ok("count")
    assert wire.ok("count", request_id="mine")["request_id"] == "mine"
    ids = [wire.send(operation, request_id=True)["request_id"] for operation in ("count", "nope")]

    for path, body in [("/v1/count", "{}"), ("/v1/count", "{"), ("/v1/watch", ""), ("/nope", "")]:
        ids.append(over_http(server, path, body).headers["x-request-id"])
        named = over_http(server, path, body, x_request_id="mine")
        assert named.headers["x-request-id"] == "mine"
    in_body = over_http(server, "/v1/count", '{"request_id":"mine"}')
    assert in_body.headers["x-request-id"] == "mine"
    unfit = over_http(server, "/v1/count", '{"request_id":"a\\r\\nb: c"}')
    ids.append(unfit.headers["x-request-id"])

    stub = stub_of(server)
    _, call = stub.Recall.with_call(RecallRequest(query="x"), metadata=[("x-request-id", "mine")])
    assert dict(call.trailing_metadata())["x-request-id"] == "mine"
    with pytest.raises(grpc.RpcError) as raised:
        stub.Get(GetRequest(id=99))
    ids.append(dict(raised.value.trailing_metadata())["x-request-id"])
    ids.append(dict(stub.Watch(ChangesRequest()).initial_metadata())["x-request-id"])
    assert len(set(ids)) == len(ids)
    assert all(re.fullmatch(r"[0-9a-f]{8}-\d+", each) for each in ids)
