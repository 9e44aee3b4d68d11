"""Without a server named, measures LoreDB beside its last release, for docs/benchmarks.md.

With any, loads them with the same records and runs one mix of requests. Use empty servers:
nothing is cleaned up.
"""

import argparse
import signal
import traceback
from pathlib import Path
from typing import get_args

from bench.datasets.workload import DIMENSIONS, KINDS
from bench.harness.deployment import Wiring
from bench.harness.tables import rewrite_section, show
from bench.speed.adhoc import run_adhoc
from bench.speed.builds import CHECKOUT, LAST_RELEASE, BuildError, unpack
from bench.speed.drivers.peer import DEFAULT_EF
from bench.speed.lab import FULL_RECORDS, Lab
from bench.speed.loading import BATCH
from bench.speed.progress import step
from bench.speed.report import Results, save
from bench.speed.sections import core, encryption, namespaces, peers, recall, replicas, scale
from loredb_cli.loadtest.drivers.base import RequestError
from loredb_cli.loadtest.traffic import Mix, parse_mix

# They run in this order. The peers join the shared load, and `core` then writes to its servers.
SECTIONS = {
    "peers": peers.measure,
    "core": core.measure,
    "recall": recall.measure,
    "scale": scale.measure,
    "encryption": encryption.measure,
    "replicas": replicas.measure,
    "namespaces": namespaces.measure,
}
NO_BASELINE = "none"
_MIX_SYNTAX = f"KIND[=SHARE],... from {', '.join(KINDS)}"


def main() -> None:
    """Run what the flags ask for, and save the results."""
    flags = _parser().parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or the servers would be left behind
    try:
        CHECKOUT.prepare()
        if flags.start or flags.ndjson or flags.grpc or flags.redis or flags.postgres:
            save(flags.out, run_adhoc(flags))
            failed = []
        else:
            failed = _run_sections(flags)
    except BuildError as error:
        raise SystemExit(str(error)) from None
    except (RequestError, ConnectionError) as error:
        raise SystemExit(f"a server refused: {error}") from None
    print(f"Wrote speed.json and speed.svg in {flags.out}")
    if failed:
        raise SystemExit(f"these sections failed: {', '.join(failed)}")


def _run_sections(flags: argparse.Namespace) -> list[str]:
    """Run the sections, write each one's results as it ends, and list those that failed."""
    builds = [CHECKOUT]
    if flags.baseline != NO_BASELINE:
        builds.append(unpack(flags.baseline))
    is_for_docs = flags.records == FULL_RECORDS and flags.baseline == LAST_RELEASE
    names = [name for name in SECTIONS if name in flags.only]
    results = Results()
    failed = []
    with step("The run"), Lab(flags.records, builds) as lab:
        for name in names:
            try:
                with step(f"Section {name}"):
                    section = SECTIONS[name](lab)
            except Exception:
                traceback.print_exc()
                failed.append(name)
            else:
                results.timings |= section.timings
                results.figures[name] = section.markdown
                show(f"## {name}\n\n{section.markdown}")
                if is_for_docs:
                    rewrite_section("benchmarks.md", name, section.markdown)
            save(flags.out, results)
    return failed


def _parse_mix(text: str) -> Mix:
    try:
        return parse_mix(text, KINDS)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m bench.speed", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", default=SECTIONS, choices=SECTIONS, help="run just these sections")
    add(
        "--records",
        type=int,
        default=FULL_RECORDS,
        help="fewer also means fewer requests; the docs are rewritten only at the default",
    )
    add(
        "--baseline",
        default=LAST_RELEASE,
        metavar="REVISION",
        help=f'a git revision to compare with, or "{NO_BASELINE}"; the docs are rewritten only at '
        "the default, which is the last release",
    )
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
