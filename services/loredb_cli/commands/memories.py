"""remember, recall, get, share and delete."""

import json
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
from loredb_cli.notes.reader import is_private
from loredb_cli.terminal.output import (
    console,
    local_date,
    local_time,
    note,
    plain,
    print_indented,
    print_line,
    print_table,
    print_verbatim,
)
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
    importance: Annotated[
        float | None, typer.Option(min=0, max=1, help="From 0 to 1; 0.5 is usual.")
    ] = None,
    confidence: Annotated[
        float | None, typer.Option(min=0, max=1, help="From 0 to 1; 1 is sure.")
    ] = None,
    key: Annotated[str | None, typer.Option("--key", help="Replace what has this key.")] = None,
    source: Annotated[str | None, typer.Option(help="Where it came from.")] = None,
    private: Private = False,
    pin: Annotated[bool, typer.Option("--pin", help="Keep curation off it.")] = False,
    supersedes: Annotated[list[int] | None, typer.Option(min=0, help="An id that it ends.")] = None,
    occurred_at: Annotated[str | None, typer.Option(help="When it became true.")] = None,
) -> None:
    """Store a memory, less any secrets. Inside a project, it goes to that project's namespace."""
    given = [_text(text), source or "", *split_tags(tags)]
    kept = list(map(redact, given))
    if kept != given:
        note("a secret or private passage was left out")
    data, source, *tags = kept
    cited = Checkout(session.settings.project).cite(data, tags)
    record = session.final_call(
        "insert",
        namespace=session.home,
        data=data,
        type=type,
        tags=cited["tags"],
        metadata=cited["metadata"] or None,
        importance=importance,
        confidence=confidence,
        key=key,
        source=source or None,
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
    reply = session.final_call(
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
        # Agents run this too, so it answers an admin as the briefing does. With no token, tokens
        # are off: there is one user, whose memories may have been imported with other authors.
        as_person=bool(session.settings.server.token),
    )
    if context:
        print_verbatim(reply["context"])
    else:
        _print_hits(session, reply)
    for reason in reply["degraded_reasons"]:
        note(reason)


@command(app)
def get(session: Session, id: Id, as_of: AsOf = None) -> None:
    """Show one memory in full."""
    record = session.final_call("get", id=id, as_of=moment("--as-of", as_of))["record"]
    print_line(plain(record.pop("data")))
    print()
    links = record.pop("relationships", ())
    record["namespace"] = record.pop("agent_id", "")
    record["links"] = [f"{link.get('kind', 'to')} #{link['to_id']}" for link in links]
    print_table((name, _readable(name, value)) for name, value in record.items() if value)


@command(app)
def share(session: Session, id: Id) -> None:
    """Let teammates see one of your private memories."""
    session.final_call("update", id=id, visibility="shared")
    print(f"Shared #{id}")


@command(app)
def delete(session: Session, id: Id) -> None:
    """Delete a memory. Its history stays for the retention period."""
    session.final_call("delete", id=id)
    print(f"Deleted #{id}. `loredb undo {id}` brings it back.")


def _text(words: list[str]) -> str:
    """Join a command's words, or read standard input if the only word is a dash."""
    if words != ["-"]:
        return " ".join(words)
    return standard_input(PAYLOADS_PER_REQUEST * DEFAULT_MAX_PAYLOAD_BYTES).rstrip("\n")


def _readable(name: str, value: object) -> object:
    if name in _TIMES and isinstance(value, int):
        return local_time(value)
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return ", ".join(value) if isinstance(value, list) else value


def _print_hits(session: Session, reply: Json) -> None:
    if not reply["records"]:
        print("Nothing was recalled. --explain shows what was found and left out, if anything.")
    checkout = Checkout(session.settings.project)
    for record in reply["records"]:
        _print_hit(record)
        if record.get("agent_id") == session.settings.namespace:  # others cite other code
            for mark in marks_of(record, checkout):
                print_line(plain(f"  ({mark})", "yellow"))
    for omitted in reply["left_out"]:
        reason = omitted["reason"].replace("_", " ")
        console.print(plain(f"#{omitted['id']} left out: {reason}", "dim"))


def _print_hit(record: Json) -> None:
    heading = plain(f"#{record['id']}", "bold cyan") + plain("  ")
    print_line(heading + plain(" · ".join(_facts_about(record)), "dim"))
    if console.is_terminal:
        console.print(Padding(plain(record["data"]), (0, 0, 0, 2), expand=False))
    else:
        print_indented(record["data"])
    if record.get("explain"):
        print_line(plain(f"  {_explanation(record)}", "dim"))


def _facts_about(record: Json) -> list[str]:
    facts = [local_date(record.get("occurred_at") or record["updated"])]
    facts += [record.get(name, "") for name in ("agent_id", "author")]
    if is_private(record):
        facts.append("private")
    if "rewritten_by" in record:
        facts.append(f"rewritten by {record['rewritten_by']}")
    if "source" in record:
        facts.append(json.dumps(record["source"], ensure_ascii=False))
    facts.append(", ".join(record["tags"]))
    facts += [f"may contradict #{other}" for other in record.get("conflicts_with", ())]
    if "derived_by" in record:
        retracted = record.get("metadata", {}).get("retracted")
        facts.append("its evidence was retracted" if retracted else "derived")
    return [fact for fact in facts if fact]


def _explanation(record: Json) -> str:
    """Give a hit's score, with the parts that made it, largest first, and its relevance."""
    parts = sorted(record["explain"]["parts"].items(), key=lambda part: (-part[1], part[0]))
    shown = ", ".join(f"{name} {part:+.2f}" for name, part in parts if round(part, 2))
    score = f"score {record['score']:.2f}"
    if shown:
        score += f" ({shown})"
    return f"{score}, relevance {record['relevance']:.0%}"
