"""Without a server named, checks the speed targets and rewrites docs/benchmarks.md.

With any, loads them with the same records and runs one mix of requests. Use empty servers:
nothing is cleaned up.
"""

import argparse
from pathlib import Path

from bench.datasets.workload import KINDS
from bench.harness.tables import rewrite_section, show
from bench.speed import report
from bench.speed.adhoc import run_adhoc
from bench.speed.drivers import RefusedError
from bench.speed.suite import Suite

RECORDS = 100_000


def _mix(text: str) -> dict[str, float]:
    pairs = (part.partition("=") for part in text.split(","))
    mix = {kind.strip(): float(share or 1) for kind, _, share in pairs}
    if not mix.keys() <= set(KINDS) or min(mix.values()) <= 0:
        raise argparse.ArgumentTypeError(f"takes KIND[=SHARE],... from {', '.join(KINDS)}")
    return mix


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m bench.speed", description=__doc__)
    add = parser.add_argument
    add("--records", type=int, default=RECORDS, help="the docs are rewritten only at the default")
    add("--only", nargs="+", choices=Suite(0).sections(), help="these sections of the targets")
    add("--out", type=Path, default=Path("bench-results"), help="where the JSON and plot go")

    add = parser.add_argument_group("servers").add_argument
    add("--start", nargs="+", default=[], choices=("flags", "serve", "apart"), help="LoreDB, here")
    add("--ndjson", nargs="+", default=[], metavar="HOST:PORT", help="LoreDB or AegisDB")
    add("--grpc", nargs="+", default=[], metavar="HOST:PORT")
    add("--redis", nargs="+", default=[], metavar="HOST:PORT", help='or "start"')
    add("--postgres", nargs="+", default=[], metavar="URL", help='or "start"')
    add("--token", help="an admin token, for --ndjson and --grpc")

    add = parser.add_argument_group("their workload").add_argument
    add("--mix", type=_mix, default="vector", help=f"KIND[=SHARE],... from {', '.join(KINDS)}")
    add("--connections", type=int, default=1)
    add("--rate", type=float, default=0, help="requests a second; without it, a closed loop")
    add("--seconds", type=float, default=10)
    add("--tenants", type=int, default=1, help="one also makes a second with 1%% of the records")
    add("--dimensions", type=int, default=384)
    add("--batch", type=int, default=100, help="records in each request of the load")
    add("--settle-s", type=float, default=0, help="wait this long after the load")
    add("--ef", type=int, default=100, help="the peers' search width")
    return parser


def main() -> None:
    flags = _parser().parse_args()
    if flags.start or flags.ndjson or flags.grpc or flags.redis or flags.postgres:
        report.save(flags.out, *run_adhoc(flags))
        return
    suite, tables = Suite(flags.records), {}
    for name in flags.only or suite.sections():
        tables[name] = suite.sections()[name]()
        show(f"## {name}\n\n{tables[name]}")
        if flags.records == RECORDS:
            rewrite_section("benchmarks.md", name, tables[name])
    report.save(flags.out, suite.timings, tables)


try:
    main()
except (RefusedError, ConnectionError) as error:
    raise SystemExit(f"a server refused: {error}") from None
