"""Send each limit's request at a tenth of the limit, at the limit and past it."""

import argparse
import resource
import tempfile
from pathlib import Path

from bench.bounds.cases import CASES, NAMESPACE, Case, encode
from bench.bounds.cost import Cost, cost_of
from bench.harness.deployment import Deployment
from bench.harness.tables import Row, publish
from loredb.model.limits import MIB
from loredb_client import Client
from loredb_client.results import Json

HEADINGS = (
    "Request",
    "Takes, ms",
    "A bystander's longest wait, ms",
    "Memory at a tenth of the size, MB",
    "Memory, MB",
    "Refusal past the limit, ms",
)


def measure(case: Case, size: int) -> Cost:
    """Use a new server, so that memory that an earlier request freed hides nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        server = Deployment(Path(scratch), "serve", embedder="none", curate_sec=0)
        with server.running(), Client(port=server.port, namespace=NAMESPACE) as client:
            client.call("ping", unused=" " * 2 * MIB)  # which starts the gateway's worker
            line = encode(case.prepare(client, size))
            return cost_of(line, server.port, server.processes["serve"].pid)


def reason_in(reply: Json) -> str:
    """Say why a request was refused, if it was. `ingest` refuses each item by itself."""
    if not reply["ok"]:
        return str(reply["error"]["message"])
    return "".join(result["reason"] for result in reply.get("results", ()))


def row_for(case: Case) -> Row:
    name = case.name.format(f"{case.size:,}")
    costs = [measure(case, size) for size in (case.size // 10, case.size)]
    for cost in costs:
        if reason := reason_in(cost.reply):
            raise SystemExit(f"{name} was refused: {reason}")
    small, large = costs
    refusal = "—"
    if case.refused_at:
        past = measure(case, case.refused_at)
        if str(case.limit or case.size) not in reason_in(past.reply):
            raise SystemExit(f"{name}: no refusal names the limit: {str(past.reply)[:300]}")
        refusal = f"{1000 * past.seconds:,.0f}"
        costs.append(past)
    return (
        name,
        f"{1000 * large.seconds:,.0f}",
        f"{1000 * max(cost.longest_wait_s for cost in costs):,.0f}",
        f"{small.growth_bytes / 1e6:,.0f}",
        f"{large.growth_bytes / 1e6:,.0f}",
        refusal,
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.bounds", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", default="", help="the requests whose names hold this text")
    choice.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # for the watches
    rows = [row_for(case) for case in CASES if flags.only in case.name]
    publish("team-server.md" if flags.docs else None, "bounds", HEADINGS, rows)


if __name__ == "__main__":
    main()
