"""What must hold for any bytes sent to the NDJSON port. `make fuzz` searches for a breach."""

import re
import sys
from contextlib import suppress
from itertools import pairwise

import orjson

from loredb.model.errors import LoreError
from loredb.rpc.methods import PUBLIC
from loredb.v1.record_pb2 import Filter, Memory
from loredb_gateway.aegis.framing import Fatal, LineDecoder
from loredb_gateway.aegis.requests import decode_request
from loredb_gateway.json.parsing import parse_object

MAX_LINE_BYTES = 200
_MESSAGES = [Memory, Filter, *(method.request for method in PUBLIC.values())]
KEYS = sorted({"agent_id"} | {field.name for each in _MESSAGES for field in each.DESCRIPTOR.fields})


def events_of(chunks):
    decoder, events = LineDecoder(MAX_LINE_BYTES), []
    for chunk in chunks:
        decoder.feed(chunk)
        events += iter(decoder.next_event, None)
        assert len(decoder) <= MAX_LINE_BYTES
    return events


def expected_events(stream):
    *lines, unfinished = stream.split(b"\n")
    events = []
    for line in lines:
        if len(line) > MAX_LINE_BYTES:
            return [*events, Fatal.TOO_LONG]
        if re.match(rb"[A-Z]+ \S+ HTTP/\d", line):
            return [*events, Fatal.HTTP]
        events += filter(None, [line.removesuffix(b"\r")])
    return events + [Fatal.TOO_LONG] * (len(unfinished) > MAX_LINE_BYTES)


def check_stream(stream, cuts):
    """Lines come out the same however they are cut, and each decodes or is cleanly refused."""
    bounds = [0, *sorted(cuts), len(stream) + max(cuts, default=0)]
    events = events_of(stream[start:end] for start, end in pairwise(bounds))
    assert events == expected_events(stream)
    for line in (event for event in events if isinstance(event, bytes)):
        with suppress(LoreError):
            body = parse_object(line)
            for operation in PUBLIC:
                with suppress(LoreError):
                    decode_request(operation, body).SerializeToString()


if __name__ == "__main__":
    import tempfile
    from pathlib import Path

    import atheris

    atheris.instrument_all()
    with tempfile.TemporaryDirectory() as corpus:
        samples = [1, -1.5, "semantic", True, [1, 0], [[1]], ["t"], {"k": 1}, [{"data": "x"}]]
        for number, (key, value) in enumerate((k, v) for k in KEYS for v in samples):
            Path(corpus, str(number)).write_bytes(b"\5\20" + orjson.dumps({key: value}) + b"\n")
        atheris.Setup([*sys.argv, corpus], lambda data: check_stream(data[2:], list(data[:2])))
        atheris.Fuzz()
