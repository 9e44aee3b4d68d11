"""Without a server named, checks the speed targets and rewrites docs/benchmarks.md.

With any, loads them with the same records and runs one mix of requests. Use empty servers:
nothing is cleaned up.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from bench.datasets.workload import DIMENSIONS, KINDS
from bench.harness.deployment import Wiring
from bench.harness.tables import rewrite_section, show
from bench.speed.adhoc import run_adhoc
from bench.speed.drivers.base import RefusedError
from bench.speed.drivers.peer import DEFAULT_EF
from bench.speed.report import Results, save
from bench.speed.runner import BATCH, Mix
from bench.speed.sections import core, encryption, namespaces, peers, recall, replicas, scale

RECORDS = 100_000
SECTIONS = {
    "core": core.measure,
    "peers": peers.measure,
    "recall": recall.measure,
    "scale": scale.measure,
    "namespaces": namespaces.measure,
    "encryption": encryption.measure,
    "replicas": replicas.measure,
}
_MIX_SYNTAX = f"KIND[=SHARE],... from {', '.join(KINDS)}"


def main() -> None:
    """Run what the flags ask for, and save the results."""
    flags = _parser().parse_args()
    try:
        if flags.start or flags.ndjson or flags.grpc or flags.redis or flags.postgres:
            results = run_adhoc(flags)
        else:
            results = _run_sections(flags.only or SECTIONS, flags.records)
    except (RefusedError, ConnectionError) as error:
        raise SystemExit(f"a server refused: {error}") from None
    save(flags.out, results)


def _run_sections(names: Iterable[str], records: int) -> Results:
    results = Results()
    for name in names:
        section = SECTIONS[name](records)
        results.timings |= section.timings
        results.figures[name] = section.markdown
        show(f"## {name}\n\n{section.markdown}")
        if records == RECORDS:
            rewrite_section("benchmarks.md", name, section.markdown)
    return results


def _parse_mix(text: str) -> Mix:
    mix = {}
    for part in text.split(","):
        kind, _, share = part.partition("=")
        mix[kind.strip()] = float(share or 1)
    if not mix.keys() <= set(KINDS) or min(mix.values()) <= 0:
        raise argparse.ArgumentTypeError(f"takes {_MIX_SYNTAX}")
    return mix


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m bench.speed", description=__doc__)
    add = parser.add_argument
    add("--records", type=int, default=RECORDS, help="the docs are rewritten only at the default")
    add("--only", nargs="+", choices=SECTIONS, help="these sections of the targets")
    add("--out", type=Path, default=Path("bench-results"), help="where the JSON and plot go")

    add = parser.add_argument_group("servers").add_argument
    add("--start", nargs="+", default=[], choices=get_args(Wiring), help="LoreDB, here")
    add("--ndjson", nargs="+", default=[], metavar="HOST:PORT", help="LoreDB or AegisDB")
    add("--grpc", nargs="+", default=[], metavar="HOST:PORT")
    add("--redis", nargs="+", default=[], metavar="HOST:PORT", help='or "start"')
    add("--postgres", nargs="+", default=[], metavar="URL", help='or "start"')
    add("--token", help="an admin token, for --ndjson and --grpc")

    add = parser.add_argument_group("their workload").add_argument
    add("--mix", type=_parse_mix, default="vector", help=_MIX_SYNTAX)
    add("--connections", type=int, default=1)
    add("--rate", type=float, default=0, help="requests a second; without it, a closed loop")
    add("--seconds", type=float, default=10)
    add("--tenants", type=int, default=1, help="one also makes a second with 1%% of the records")
    add("--dimensions", type=int, default=DIMENSIONS)
    add("--batch", type=int, default=BATCH, help="records in each request of the load")
    add("--settle-s", type=float, default=0, help="wait this long after the load")
    add("--ef", type=int, default=DEFAULT_EF, help="the peers' search width")
    return parser


if __name__ == "__main__":
    main()
