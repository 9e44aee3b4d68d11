"""remember, recall, get, share and delete."""

import json
import sys
from typing import Annotated

import typer
from rich.padding import Padding

from loredb.model.limits import DEFAULT_MAX_PAYLOAD_BYTES, PAYLOADS_PER_REQUEST
from loredb_agent.git.checkout import Checkout
from loredb_agent.git.staleness import marks_of
from loredb_agent.redaction import redact
from loredb_cli.invocation.options import (
    Id,
    OfType,
    Private,
    Tags,
    Type,
    moment,
    split_tags,
    standard_input,
)
from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import console, local_time, note, plain, print_table
from loredb_client.results import Json

app = typer.Typer()

_TIMES = ("created", "updated", "occurred_at", "ended_at", "expires_at", "last_recalled")


AsOf = Annotated[
    str | None, typer.Option(help="As it was known then: 2026-03-04, or 2w ago as 2w.")
]
ValidAt = Annotated[str | None, typer.Option(help="What was true in the world then.")]


@command(app)
def remember(
    session: Session,
    text: Annotated[list[str], typer.Argument(help="What to remember; - reads standard input.")],
    tags: Tags = None,
    type: Annotated[Type, typer.Option(help="A fact, an event or a how-to.")] = Type.semantic,
    importance: Annotated[float | None, typer.Option(min=0, max=1, help="0.5 is usual.")] = None,
    confidence: Annotated[float | None, typer.Option(min=0, max=1, help="1 is sure.")] = None,
    key: Annotated[str | None, typer.Option("--key", help="Replace what has this key.")] = None,
    source: Annotated[str | None, typer.Option(help="Where it came from.")] = None,
    private: Private = False,
    pin: Annotated[bool, typer.Option("--pin", help="Keep curation off it.")] = False,
    supersedes: Annotated[list[int] | None, typer.Option(min=0, help="An id that it ends.")] = None,
    occurred_at: Annotated[str | None, typer.Option(help="When it became true.")] = None,
) -> None:
    """Store a memory, less any secrets. Inside a project, it goes to that project's namespace."""
    settings, given = session.settings, _text(text)
    if (data := redact(given)) != given:
        note("a secret or private passage was left out")
    cited = Checkout(settings.project).cite(data, map(redact, split_tags(tags)))
    record = session.ask(
        "insert",
        namespace=session.home,
        data=data,
        type=type,
        tags=cited["tags"],
        metadata=cited["metadata"] or None,
        importance=importance,
        confidence=confidence,
        key=key,
        source=source and redact(source),
        visibility="private" if private else None,
        pinned=pin,
        supersedes=supersedes,
        occurred_at=moment("--occurred-at", occurred_at),
    )["record"]
    version = f", version {record['version']}" if record["version"] > 1 else ""
    place = f" in {record['agent_id']}" if "agent_id" in record else ""
    print(f"Remembered as #{record['id']}{version}{place}")


@command(app)
def recall(
    session: Session,
    query: Annotated[list[str], typer.Argument(help="In any words; - reads standard input.")],
    top_k: Annotated[int, typer.Option("--top-k", "-k", min=1, help="The most memories.")] = 10,
    budget_tokens: Annotated[int, typer.Option(min=0, help="The most that they may cost.")] = 2000,
    tags: Tags = None,
    type: OfType = None,
    also: Annotated[list[str] | None, typer.Option(help="Read this namespace too.")] = None,
    as_of: AsOf = None,
    valid_at: ValidAt = None,
    unprompted: Annotated[
        bool, typer.Option("--unprompted", help="Only what is likely to help.")
    ] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show why each ranked.")] = False,
    context: Annotated[bool, typer.Option("--context", help="Print the prompt text.")] = False,
) -> None:
    """Find the memories that answer a question. Without --namespace, it reads all of yours."""
    reply = session.ask(
        "recall",
        query=_text(query),
        top_k=top_k,
        budget_tokens=budget_tokens,
        tags=split_tags(tags),
        type=type,
        # With none named, all are read; a list would narrow that to itself.
        namespaces=also if session.settings.named_namespace else None,
        as_of=moment("--as-of", as_of),
        valid_at=moment("--valid-at", valid_at),
        unprompted=unprompted,
        explain=explain,
    )
    if context:
        print(plain(reply["context"]) if sys.stdout.isatty() else reply["context"], end="")
    elif not reply["records"]:
        print("Nothing was recalled. --explain shows what was found and left out, if anything.")
    else:
        checkout, own = Checkout(session.settings.project), session.settings.namespace
        for record in reply["records"]:
            _print_hit(record)
            for mark in marks_of(record, checkout) if record.get("agent_id") == own else ():
                console.print(plain(f"  ({mark})", "yellow"), soft_wrap=True)
    for omitted in () if context else reply["left_out"]:
        console.print(
            plain(f"#{omitted['id']} left out: {omitted['reason'].replace('_', ' ')}", "dim")
        )
    for reason in reply["degraded_reasons"]:
        note(reason)


@command(app)
def get(session: Session, id: Id, as_of: AsOf = None) -> None:
    """Show one memory in full."""
    record = session.ask("get", id=id, as_of=moment("--as-of", as_of))["record"]
    console.print(plain(record.pop("data")), end="\n\n", soft_wrap=True)
    links = record.pop("relationships", ())
    record["namespace"] = record.pop("agent_id", "")
    record["links"] = [f"{link.get('kind', 'to')} #{link['to_id']}" for link in links]
    print_table((name, _show(name, value)) for name, value in record.items() if value)


@command(app)
def share(session: Session, id: Id) -> None:
    """Let teammates see one of your private memories."""
    session.ask("update", id=id, visibility="shared")
    print(f"Shared #{id}")


@command(app)
def delete(session: Session, id: Id) -> None:
    """Delete a memory. Its history stays for the retention period."""
    session.ask("delete", id=id)
    print(f"Deleted #{id}. `loredb undo {id}` brings it back.")


def _text(words: list[str]) -> str:
    if words != ["-"]:
        return " ".join(words)
    return standard_input(PAYLOADS_PER_REQUEST * DEFAULT_MAX_PAYLOAD_BYTES).rstrip("\n")


def _show(name: str, value: object) -> object:
    if name in _TIMES and isinstance(value, int):
        return local_time(value)
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return ", ".join(value) if isinstance(value, list) else value


def _print_hit(record: Json) -> None:
    facts = [local_time(record.get("occurred_at") or record["updated"])[:10]]
    facts += [record.get(name, "") for name in ("agent_id", "author")]
    if "rewritten_by" in record:
        facts.append(f"rewritten by {record['rewritten_by']}")
    if "source" in record:
        facts.append(json.dumps(record["source"], ensure_ascii=False))
    facts.append(", ".join(record["tags"]))
    facts += [f"may contradict #{other}" for other in record.get("conflicts_with", ())]
    if "derived_by" in record:
        retracted = record.get("metadata", {}).get("retracted")
        facts.append("its evidence was retracted" if retracted else "derived")
    heading = plain(f"#{record['id']}", "bold cyan") + plain("  ")
    console.print(heading + plain(" · ".join(filter(None, facts)), "dim"), soft_wrap=True)
    if console.is_terminal:
        console.print(Padding(plain(record["data"]), (0, 0, 0, 2), expand=False))
    else:  # unwrapped, for grep
        print("  " + plain(record["data"]).plain.replace("\n", "\n  "))
    if explain := record.get("explain"):
        parts = sorted(explain["parts"].items(), key=lambda part: -part[1])
        shown = ", ".join(f"{name} {part:+.2f}" for name, part in parts if round(part, 2))
        why = f"score {record['score']:.2f}{f' ({shown})' if shown else ''}"
        console.print(plain(f"  {why}, relevance {record['relevance']:.0%}", "dim"), soft_wrap=True)
