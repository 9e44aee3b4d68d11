"""Sends each limit's request at a tenth of the limit, at the limit and past it."""

import argparse
import resource

from bench.bounds.cases import CASES, NAMESPACE, Case
from bench.bounds.cost import Cost, cost_of
from bench.harness.deployment import temporary_server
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


def _measure(case: Case, size: int) -> Cost:
    """Send a case's request to a new server, where no memory freed earlier can hide its cost."""
    with (
        temporary_server("serve", embedder="none", curate_sec=0) as server,
        Client(port=server.port, namespace=NAMESPACE) as client,
    ):
        client.call("ping", unused=" " * (2 * MIB))  # which starts the gateway's worker
        request = case.prepare(client, size) | {"agent_id": NAMESPACE}
        return cost_of(request, server.port, server.processes["serve"].pid)


def _refusal_in(reply: Json) -> str:
    """Say why a request was refused, if it was. `ingest` refuses each item by itself."""
    if not reply["ok"]:
        return str(reply["error"]["message"])
    return "".join(result["reason"] for result in reply.get("results", ()))


def _row(case: Case) -> Row:
    """Measure a case at each size. It must be accepted at its limit, and refused past it."""
    name = case.name.format(f"{case.size:,}")
    costs = [_measure(case, size) for size in (case.size // 10, case.size)]
    for cost in costs:
        if reason := _refusal_in(cost.reply):
            raise SystemExit(f"{name} was refused: {reason}")
    small, large = costs
    refusal_ms = "—"
    if case.refused_at:
        past = _measure(case, case.refused_at)
        if str(case.limit or case.size) not in _refusal_in(past.reply):
            raise SystemExit(f"{name}: no refusal names the limit: {str(past.reply)[:300]}")
        refusal_ms = f"{1000 * past.seconds:,.0f}"
        costs.append(past)
    return (
        name,
        f"{1000 * large.seconds:,.0f}",
        f"{1000 * max(cost.longest_wait_s for cost in costs):,.0f}",
        f"{small.growth_bytes / 1e6:,.0f}",
        f"{large.growth_bytes / 1e6:,.0f}",
        refusal_ms,
    )


def main() -> None:
    """Measure the cases that the flags ask for."""
    parser = argparse.ArgumentParser("python -m bench.bounds", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", default="", help="the requests whose names hold this text")
    choice.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # for the watches
    rows = [_row(case) for case in CASES if flags.only in case.name]
    publish("team-server.md" if flags.docs else None, "bounds", HEADINGS, rows)


if __name__ == "__main__":
    main()
