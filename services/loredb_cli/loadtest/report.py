"""A load test's outcome, as a table and as JSON."""

from collections import Counter

from loredb_cli.loadtest.run import Outcome, Plan
from loredb_cli.loadtest.timing import REPORTED
from loredb_cli.terminal.output import counted, plain, print_line, print_table
from loredb_client.results import Json

_HEADINGS = ("Over", "Request", "Answered", "Per s", "p50 ms", "p90", "p99", "p99.9", "Max")
NOTICEABLY_LATE = 0.01  # the share of requests


def figure(value: float) -> str:
    """Write a number with three significant digits, or all of its digits before the point."""
    if value >= 99.95:
        return f"{value:,.0f}"
    return f"{value:#.3g}"


def has_failed(outcome: Outcome) -> bool:
    """Say whether any request failed, or anything was left on the server."""
    return bool(outcome.left_behind) or any(timing.errors for timing in outcome.timings.values())


def describe(plan: Plan) -> str:
    """Say in a line what load a plan makes."""
    if plan.rate:
        return f"{plan.rate:g} requests a second for {plan.seconds:g} s"
    return f"{counted(plan.connections, 'connection')} without a pause for {plan.seconds:g} s"


def as_json(plan: Plan, outcome: Outcome, *, interrupted: bool) -> Json:
    """Give the plan and the outcome for a program."""
    return {
        "ok": not (interrupted or has_failed(outcome)),
        "interrupted": interrupted,
        "namespace": plan.namespace,
        "rate": plan.rate,
        "seconds": plan.seconds,
        "connections": plan.connections,
        "memories": plan.memories,
        "mix": plan.mix,
        "results": [
            {"protocol": protocol, "operation": kind} | timing.summary()
            for (protocol, kind), timing in outcome.timings.items()
        ],
        "erased": outcome.erased,
        "left_behind": bool(outcome.left_behind),
    }


def print_outcome(plan: Plan, outcome: Outcome) -> None:
    """Print the percentiles, and then whatever they do not show."""
    rows = []
    for (protocol, kind), timing in outcome.timings.items():
        summary = timing.summary()
        latencies = [figure(summary[name]) if summary["answered"] else "" for name in REPORTED]
        counts = (f"{summary['answered']:,}", figure(timing.per_second))
        rows.append((protocol, kind, *counts, *latencies, f"{timing.errors.total():,}"))
    if rows:
        print_table(rows, (*_HEADINGS, "Errors"))
    for remark in _remarks(outcome):
        print_line(plain(remark))
    if plan.writes and not outcome.left_behind:
        print(f"Erased the {counted(outcome.erased, 'memory', 'memories')} that the test wrote.")


def _remarks(outcome: Outcome) -> list[str]:
    timings = outcome.timings.values()
    errors = sum((timing.errors for timing in timings), Counter[str]())
    messages = {code: text for timing in timings for code, text in timing.error_messages.items()}
    remarks = [f"{count:,} {code}: {messages[code]}" for code, count in errors.most_common()]
    if degraded := sum(timing.degraded for timing in timings):
        remarks.append(f"Degraded answers to recalls: {degraded:,}.")
    late = sum(timing.sent_late for timing in timings)
    if late > NOTICEABLY_LATE * sum(len(timing.latencies_ms) for timing in timings):
        remarks.append(
            f"Sent late: {late:,}. Their wait is in the times. Every connection was busy, "
            "or this machine was."
        )
    return remarks
