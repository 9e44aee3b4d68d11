"""AegisDB's flags and one-shot forms."""

import json
import re
from hashlib import sha256

import pytest

from bench.harness.deployment import free_port
from tests.support import Wire, loredb


def test_tokens_and_keys():
    hashed = "sha256$" + sha256(b"secret").hexdigest()
    assert loredb("--hash-token", "secret").stdout == f"{hashed}\n"
    made = loredb("gen-token", "--namespace", "shop", "--token", "secret")
    assert made.stdout == f"{hashed} shop rw\ntoken: secret\n"
    assert re.fullmatch(r"sha256\$[0-9a-f]{64}\ntoken: [0-9a-f]{64}\n", loredb("gen-token").stdout)
    assert re.fullmatch(r"[0-9a-f]{64}\n", loredb("gen-key").stdout)
    assert loredb("gen-token", "--scope", "ro").returncode == loredb("gen-key", "x").returncode == 2


def test_the_client_and_the_health_check(launch):
    tuning = ["--io-threads", 4, "--ann-quantize", "--ann-shard-target", 9, "--compact-sec", 0]
    port = launch("--auth-token", "one", "--auth-token", "two", *tuning).port
    assert Wire(port, token="one").ok("count")

    def client(*arguments):
        result = loredb("client", *arguments, AEGIS_PORT=port, AEGIS_TOKEN="two")
        return result.returncode, json.loads(result.stdout or "null")

    code, reply = client("put", "--tags", "a,,b", "some text", "--importance", 0.5)
    assert (code, reply["record"]["type"], reply["record"]["tags"]) == (0, "episodic", ["a", "b"])
    assert client("search", "--query", "text", "--tags", "a")[1]["total"] == 1
    assert [client("delete", 1)[0], client("get", 1)[0], client("get")[0]] == [0, 1, 2]
    assert client("--port", free_port(), "ping") == (1, None)
    checks = [loredb("--health-check", "--port", each) for each in (port, free_port())]
    assert [(check.returncode, check.stdout + check.stderr) for check in checks] == [
        (0, ""),
        (1, ""),
    ]


@pytest.mark.parametrize(
    "flags",
    [
        ["--nope"],
        ["--port", "x"],
        ["--phase", 5],
        ["--durability", "never"],
        ["--tenant-rate-qps", "nan"],
        ["--auth-token-file", "missing"],
        ["--auth-token", ""],
        ["--encryption-key-file", "no-such-key"],
    ],
)
def test_a_bad_flag_is_named_and_exits_1(tmp_path, flags):
    result = loredb("--data-dir", tmp_path, *flags)
    assert (result.returncode, flags[0] in result.stderr) == (1, True)
