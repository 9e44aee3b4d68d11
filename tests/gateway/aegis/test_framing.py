"""The NDJSON decoder, fed arbitrary bytes at arbitrary split points."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from loredb.model.errors import LoreError
from loredb_gateway.aegis.framing import Fatal, LineDecoder
from loredb_gateway.aegis.operations import OPERATIONS
from loredb_gateway.json.parsing import parse_object
from tests.gateway.aegis.fuzz_ndjson import KEYS, check_stream, events_of
from tests.support import Wire, code_of

PING = b'{"operation":"ping"}\r\n'

pieces = some.binary(max_size=30) | some.sampled_from([b"\n", b"\r", PING, b"GET / HTTP/1.1"])
leaves = some.none() | some.booleans() | some.integers(-(2**65), 2**65) | some.text(max_size=8)
leaves |= some.floats(allow_nan=False, allow_infinity=False)
leaves |= some.sampled_from([1, 2, "semantic", "working", "in", [1, 0, 0, 0], 2**63, 2**64 - 1])
values = some.recursive(
    leaves,
    lambda inner: (
        some.lists(inner, max_size=4)
        | some.dictionaries(some.sampled_from(KEYS), inner, max_size=4)
    ),
    max_leaves=6,
)


@pytest.mark.parametrize("cut", range(len(PING) + 1))
def test_a_request_may_arrive_in_two_pieces(cut):
    assert events_of([PING[:cut], PING[cut:]]) == [PING.strip()]


@settings(max_examples=500)
@given(some.lists(pieces, max_size=20).map(b"".join), some.lists(some.integers(0, 300)))
def test_splitting_never_changes_the_events(stream, cuts):
    check_stream(stream, cuts)


def test_a_long_line_is_refused_without_waiting_for_its_end():
    decoder = LineDecoder(max_line_bytes=4)
    decoder.feed(b"1234\n\r\n\n12345")
    assert [decoder.next_event() for _ in range(3)] == [b"1234", Fatal.TOO_LONG, None]


@pytest.mark.parametrize(
    "line",
    [
        b" ",
        b"{",
        b"[]",
        b'{"a":NaN}',
        b'{"a":"\\ud800"}',
        b'{"a":"\xff"}',
        b"[" * 5000,
        b'{"a":[' + b"{}," * 1_200_000 + b"{}]}",
    ],
    ids=lambda line: repr(line[:12]),
)
def test_what_is_not_a_json_object_is_refused(line):
    with pytest.raises(LoreError):
        parse_object(line)


def test_a_bom_is_skipped_and_the_first_of_two_keys_counts():
    assert parse_object(b'\xef\xbb\xbf{"a":1,"b":"x:y","a" :2}') == {"a": 1, "b": "x:y"}
    assert parse_object(b'{"records":[{"a":1,"\\u0061":2}]}') == {"records": [{"a": 1}]}


def test_no_request_makes_the_server_fail(launch):
    wire = Wire(launch().port)
    operations = sorted(OPERATIONS.keys() - {"token_add", "watch"})  # these change what follows
    sound = {"type": "semantic", "data": "x", "id": 1, "query": "x", "from_id": 1, "to_id": 2}
    sound |= {"agent_id": "a", "session_id": "s", "embedding": [1, 0, 0, 0]}

    @settings(max_examples=1500)
    @given(
        some.sampled_from(operations),
        some.dictionaries(some.sampled_from(KEYS), values, max_size=3),
    )
    def ask(operation, fields):
        wire.put("x", key="k", agent_id="a", embedding=[1, 0, 0, 0])
        line = json.dumps(sound | fields | {"operation": operation, "wait_ms": 0}).encode() + b"\n"
        assert code_of(wire.raw(line)) != "INTERNAL"

    ask()
