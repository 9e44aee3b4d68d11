"""`loredb loadtest` against real servers."""

import json
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from bench.harness.deployment import LOREDB, clean_environment, free_port
from loredb_cli.loadtest.drivers.base import RequestError
from loredb_cli.loadtest.run import connect
from loredb_client.endpoint import Endpoint
from tests.gateway.ports.test_tls import issue_certificate
from tests.support import Wire, eventually, files_holding, loredb
from tests.team import TOKENS, team_server

PROTOCOLS = ("ndjson", "grpc", "http")


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with team_server(tmp_path_factory.mktemp("loadtest"), TOKENS, embedder="none") as server:
        yield server


@pytest.fixture
def project(namespace):
    return f"acme/{namespace}"


def ports_of(server):
    return {"ndjson": server.port, "grpc": server.grpc_port, "http": server.http_port}


def flags_for(server, namespace, token="bob"):
    ports = [f"--grpc-port={server.grpc_port}", f"--http-port={server.http_port}"]
    return ["loadtest", f"--port={server.port}", *ports, "-n", namespace, f"--token={token}"]


def written(server, namespace):
    return Wire(server.port, token="root", agent_id=namespace).ok("count", collection="loadtest")[
        "count"
    ]


def test_every_protocol_is_tested_and_a_namespace_is_left_as_it_was(team, project, tmp_path):
    wire = Wire(team.port, token="root", agent_id=project)
    real = wire.put("The billing service is deployed on Fridays")
    theirs = wire.put("not the test's", collection="loadtest", tags=["loadtest-another"])

    def state():
        usage = wire.ok("report")["total"]
        return wire.get(real), usage, wire.ok("briefing", track_usage=False)

    before = state()
    (questions := tmp_path / "questions.txt").write_text("When is billing deployed?\n\nFridays\n")
    done = loredb(
        *flags_for(team, project),
        *("--protocol", ",".join(PROTOCOLS), "--mix=recall,search,get,insert,ping"),
        *("--rate=100", "--seconds=1", "--questions", questions),
        *("--json", "--plot", tmp_path / "plot.svg"),
    )
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    for protocol in PROTOCOLS:
        rows = [row for row in report["results"] if row["protocol"] == protocol]
        assert sum(row["answered"] for row in rows) == 100
        assert all(row["p50_ms"] <= row["p99_ms"] <= row["max_ms"] for row in rows)
    inserts = sum(row["answered"] for row in report["results"] if row["operation"] == "insert")
    assert report["erased"] == inserts + 3  # with those that warmed it up
    assert wire.ids(collection="loadtest") == [theirs]
    assert state() == before
    texts = [node.text for node in ElementTree.parse(tmp_path / "plot.svg").iter()]
    assert "recall, grpc" in texts


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_test_is_unseen_meanwhile_and_erases_what_it_wrote(team, project, how):
    flags = [*flags_for(team, project), "--memories=30", "--seconds=600", "--mix=recall,insert"]
    with subprocess.Popen(
        [*LOREDB, *flags, "--json"], env=clean_environment(), stdout=subprocess.PIPE
    ) as process:
        try:
            eventually(lambda: written(team, project) > 40)
            bob = Wire(team.port, token="bob", agent_id=project)
            record = bob.ok("search", collection="loadtest", track_usage=False)["records"][0]
            assert record["expires_at"]
            assert bob.ok("recall", query=record["data"])["records"] == []
            assert bob.ok("briefing")["records"] == []
            assert Wire(team.port, token="ann", agent_id=project).ids(collection="loadtest") == []
        finally:
            process.send_signal(how)
        report = json.loads(process.stdout.read())
    assert (process.returncode, report["interrupted"]) == (130, True)
    assert report["erased"] > 40
    assert written(team, project) == 0
    assert files_holding(team.data_dir, record["data"].encode()) == []


def test_a_read_only_token_can_test_only_reads(team, project):
    flags = [*flags_for(team, project, "reader"), "--seconds=1"]
    refused = loredb(*flags)
    assert (refused.returncode, "use --read-only" in refused.stderr) == (1, True)
    done = loredb(*flags, "--read-only", "--rate=0", "--connections=2")
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[1].split()[:2] == ["ndjson", "recall"]
    assert "no memories here" in done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--read-only", "--mix=insert"], "--read-only: cannot go with"),
        (["--token=wrong"], "token"),
        (["--namespace=rival"], "no grant"),
        (["--mix=get"], "store some with --memories"),
        (["--protocol=smtp"], "none of ndjson, grpc, http"),
        (["--plot=plot.png"], "must end in .svg"),
    ],
)
def test_a_test_that_cannot_work_says_why(team, project, flags, message):
    done = loredb(*flags_for(team, project), *flags)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_no_port_is_guessed_beside_an_unusual_one(team):
    done = loredb("loadtest", f"--port={team.port}", "-n", "shop", "--protocol=ndjson,http")
    assert done.returncode == 1
    assert "--http-port: is needed" in done.stderr


def test_what_was_written_is_erased_even_if_a_port_is_another_servers(team, project, launch):
    other = launch(wiring="serve", auth_token="bob")
    flags = [*flags_for(team, project), f"--http-port={other.http_port}", "--protocol=ndjson,http"]
    done = loredb(*flags, "--mix=insert", "--rate=5", "--seconds=1", "--json")
    assert json.loads(done.stdout)["erased"] == 3 + 5 + 5
    assert Wire(other.port, token="bob").ok("count", collection="loadtest")["count"] == 0


def test_tls_and_refusals_that_are_counted_but_do_not_stop_the_erasing(launch, tmp_path):
    authority = issue_certificate(tmp_path, "authority")
    (tmp_path / "tokens").write_text(TOKENS)
    files = {"tls_cert": authority, "tls_key": tmp_path / "key.pem"}
    server = launch(
        wiring="serve", auth_token_file=tmp_path / "tokens", tenant_rate_qps=20, **files
    )
    flags = [*flags_for(server, "acme/shop"), "--protocol=grpc,http,ndjson", "--tls-ca", authority]
    done = loredb(*flags, "--mix=insert", "--rate=100", "--seconds=1", "--json")
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert [list(row["errors"]) for row in report["results"]] == [["RATE_LIMITED"]] * 3
    assert report["erased"] == sum(row["answered"] for row in report["results"]) + 3


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_driver_names_a_timeout_and_then_gets_its_own_replies(team, protocol):
    port = ports_of(team)[protocol]
    impatient = connect(protocol, Endpoint(port=port, token="root", timeout_s=1))
    team.processes["serve"].send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(RequestError, match="TIMEOUT"):
            impatient.send(impatient.encode({"operation": "ping"}))
    finally:
        team.processes["serve"].send_signal(signal.SIGCONT)
    with pytest.raises(RequestError, match="NOT_FOUND"):
        impatient.send(impatient.encode({"operation": "get", "id": 10**9}))
    nowhere = connect(protocol, Endpoint(port=free_port()))
    with pytest.raises(RequestError, match="DISCONNECTED"):
        nowhere.send(nowhere.encode({"operation": "ping"}))
