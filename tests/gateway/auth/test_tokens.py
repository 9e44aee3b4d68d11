"""The token file, and tokens that change while servers run."""

import re
import time
from hashlib import sha256

import grpc
import pytest

from bench.harness.deployment import Deployment, free_port
from loredb.model.access import Grant
from loredb.model.errors import StartupError
from loredb.v1.memory_pb2 import CountRequest
from loredb_gateway.auth.tokens import Token, digest_of, parse_line, read_token_file
from tests.support import Wire, eventually, files_holding, loredb, rpc

FILE = (
    f"# team\nroot\n\nann\tshop  ro\nsha256${digest_of('bob').upper()} shop\nann shop rw name=zoë"
)


@pytest.fixture
def token_file(tmp_path):
    (tmp_path / "tokens").write_text(FILE)
    return tmp_path / "tokens"


@pytest.fixture
def cluster_secret(tmp_path):
    (tmp_path / "secret").write_text("a long enough cluster secret")
    return tmp_path / "secret"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", " \n"])
def test_a_token_file_works_however_it_was_saved(tmp_path, encoding, newline):
    (path := tmp_path / "tokens").write_bytes(FILE.replace("\n", newline).encode(encoding))
    assert list(read_token_file(path).values()) == [
        Token(digest_of("root")),
        Token(digest_of("ann"), (Grant("shop", True),), "zoë"),
        Token(digest_of("bob"), (Grant("shop", True),)),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "s3cr3t ns write",
        "s3cr3t ns ro extra",
        "sha256$s3cr3t",
        "s3cr3t name=x",
        "s3cr3t expires=2020-01-01 admin",
        "s3cr3t\xa0ns",
        "s3cr3t ns rw expires=01/02/2027",
        "s3cr3t ns grant=other",
    ],
)
def test_a_bad_line_is_named_without_its_secret(tmp_path, line):
    (path := tmp_path / "tokens").write_text(f"fine\n{line}\n")
    with pytest.raises(StartupError, match="line 2") as refusal:
        read_token_file(path)
    assert "s3cr3t" not in str(refusal.value)


@pytest.mark.parametrize(
    "line",
    ["s", "s ro", "s ns admin name=a", "s a/* ro grant=b:c:rw expires=2027-06-30", "s admin rw"],
)
def test_a_token_survives_being_written_out(line):
    assert parse_line(parse_line(line).line()) == parse_line(line)


def test_changes_rewrite_the_file_and_deleting_a_line_ends_its_token(launch, token_file):
    server = launch(auth_token_file=token_file)
    root = Wire(server.port, token="root")
    added = root.ok("token_add", namespace="new", scope="ro")
    secret = added["token"]
    assert (added["id"], added["persisted"]) == (sha256(secret.encode()).hexdigest()[:12], True)
    assert (
        root.ok("token_list")["tokens"][-1].items() >= {"namespace": "new", "scope": "ro"}.items()
    )
    assert root.ok("token_revoke", id=digest_of("bob")[:12])["persisted"]
    assert (root.code("count", token=secret), root.code("count", token="bob")) == (
        "OK",
        "UNAUTHORIZED",
    )
    for bad in ({"new_token": ""}, {"new_token": "root"}, {"scope": "rw"}, {"namespace": "a b"}):
        assert root.code("token_add", **bad) == "INVALID_REQUEST"
    assert root.code("token_revoke", id="nope") == "NOT_FOUND"

    lines = token_file.read_text().splitlines()
    assert (len(lines), token_file.stat().st_mode & 0o777) == (3, 0o600)
    assert all(re.match(r"sha256\$[0-9a-f]{64}( |$)", line) for line in lines)
    assert not files_holding(server.data_dir, secret.encode())
    server.stop()
    token_file.write_text("\n".join(lines[:2]))
    server.start()
    assert Wire(server.port).code("count", token=secret) == "UNAUTHORIZED"


def test_once_on_tokens_stay_on(launch, tmp_path):
    server = launch()
    wire = Wire(server.port)
    first = wire.ok("token_add", new_token="only")
    assert (first["persisted"], wire.code("count")) == (False, "UNAUTHORIZED")
    server.kill()
    server.start()
    Wire(server.port).ok("token_revoke", id=first["id"], token="only", force=True)
    server.kill()
    server.start(flags=["--auth-token", "rescue"])
    codes = [Wire(server.port).code("count", token=token) for token in (None, "only", "rescue")]
    assert codes == ["UNAUTHORIZED", "UNAUTHORIZED", "OK"]

    (empty := tmp_path / "empty").write_text("# nobody yet\n")
    assert Wire(launch(auth_token_file=empty).port).code("count") == "UNAUTHORIZED"


def test_a_token_expires(launch):
    root = Wire(launch(auth_token="root").port, token="root")
    for secret, offset_s in (("past", -1), ("future", 600)):
        root.ok("token_add", new_token=secret, expires_at=round((time.time() + offset_s) * 1000))
    assert root.code("count", token="future") == "OK"
    assert "expired" in root.send("count", token="past")["error"]["message"]


def test_changes_reach_every_gateway_which_fails_closed_when_cut_off(
    launch, tmp_path, cluster_secret
):
    settings = {"auth_token": "root", "cluster_secret_file": cluster_secret}
    first = launch(wiring="apart", **settings)
    second = Deployment(tmp_path / "second", "apart", **settings)
    second.commands = {
        "gateway": [*first.commands["gateway"][:2], "--grpc-port=0", "--http-port=0"]
    }
    with second.running():
        root, ann = Wire(first.port, token="root"), Wire(second.port, token="ann")
        assert ann.code("count") == "UNAUTHORIZED"
        token_id = root.ok("token_add", new_token="ann", namespace="shop")["id"]
        eventually(lambda: ann.code("count") == "OK")
        root.ok("token_revoke", id=token_id)
        time.sleep(1)  # the promise itself: whatever the load, no request passes after this
        assert ann.code("count") == "UNAUTHORIZED"
        first.kill("query")
        time.sleep(1)
        assert ann.code("predicates", token="root") == "UNAVAILABLE"


def test_inner_ports_demand_the_cluster_secret(launch, cluster_secret, tmp_path):
    server = launch(wiring="apart", auth_token="root", cluster_secret_file=cluster_secret)
    with grpc.insecure_channel(f"127.0.0.1:{server.ports['query']}") as channel:
        assert (
            rpc(channel, "count", CountRequest(), "root").code() == grpc.StatusCode.UNAUTHENTICATED
        )

    server.stop("storage")
    del server.environment["LOREDB_CLUSTER_SECRET_FILE"]
    server.start("storage")
    wire = Wire(server.port, token="root")
    eventually(lambda: "--cluster-secret-file" in wire.send("count")["error"]["message"])

    for arguments in (
        ["gateway", "--auth-token", "root"],
        ["query", "--bind", "0.0.0.0", "--embedder", "none"],
        ["storage", "--bind", "0.0.0.0", "--data-dir", tmp_path / "data"],
    ):
        result = loredb(*arguments, "--port", free_port())
        assert (result.returncode, "--cluster-secret-file" in result.stderr) == (1, True)


def test_listening_beyond_loopback_needs_tokens_or_consent(tmp_path):
    result = loredb("--data-dir", tmp_path, "--port", free_port(), "--bind", "0.0.0.0")
    assert (result.returncode, "--insecure" in result.stderr) == (1, True)
    assert "loredb token add" in result.stderr
