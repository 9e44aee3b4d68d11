"""Comparing today's replies with a release's. Fields may be added, but none lost or changed."""

import json
from pathlib import Path

RELEASES = sorted(each.parent for each in Path(__file__).parent.glob("*/exchanges.jsonl"))
KEY = "5a" * 32  # of the encrypted copies
SETTINGS = {"embedding_dim": 4, "curate_sec": 0, "retention_days": 0, "auth_token": "root"}
# What may improve, or differs between runs: only its type has to stay.
FREE = {"message", "position", "snapshot", "snapshots", "log_size", "backup", "manifest", "seq"}
FREE |= {"copy", "state", "protocol"}  # of sync
FREE_OPERATIONS = {"ping", "stats", "recall", "briefing", "report"}
RECORDED_SINCE = 1_780_000_000_000  # later times are the recording's clock


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def differences(old, new, same_clock, path="", free=False):
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name not in new:
                yield f"{path}.{name} is gone"
            else:
                # A record that is written today may have more fields, and so be larger.
                loose = free or name in FREE or (name == "bytes" and not same_clock)
                yield from differences(value, new[name], same_clock, f"{path}.{name}", loose)
    elif isinstance(old, list) and isinstance(new, list) and (free or len(old) == len(new)):
        for place, pair in enumerate(zip(old, new, strict=False)):
            yield from differences(*pair, same_clock, f"{path}[{place}]", free)
    elif {type(old), type(new)} <= {int, float}:
        if not (
            free or abs(old - new) < 1e-6 or (min(old, new) > RECORDED_SINCE and not same_clock)
        ):
            yield f"{path} was {old}, and is {new}"
    elif type(old) is not type(new) or not (free or old == new):
        yield f"{path} was {old!r}, and is {new!r}"


def replay(wire, exchanges, same_clock):
    found = []
    for exchange in exchanges:
        request = exchange["request"]
        reply, name = wire.raw(json.dumps(request).encode() + b"\n"), request["operation"]
        free = name in FREE_OPERATIONS and reply["ok"]
        found += differences(exchange["reply"], reply, same_clock, name, free)
    return found
