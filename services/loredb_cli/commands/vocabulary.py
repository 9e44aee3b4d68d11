"""The vocabulary commands: a project's own synonyms and abbreviations."""

from typing import Annotated

import typer

from loredb.model.errors import invalid
from loredb_agent.redaction import redact
from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import plain, print_table
from loredb_client.results import Json

app = typer.Typer()
vocabulary = typer.Typer(
    help="List, set and remove the synonyms that searches use.", no_args_is_help=True
)
app.add_typer(vocabulary, name="vocabulary")

Term = Annotated[str, typer.Argument(help='A word or a phrase, such as k8s or "billing box".')]


@command(vocabulary, "list")
def list_entries(session: Session) -> None:
    """List the project's terms, each with its synonyms and where it came from."""
    entries = session.final_call("vocabulary_list", namespace=session.home)["entries"]
    if entries:
        print_table(map(_row, entries), ("id", "term", "synonyms", "origin"))
    else:
        print("The vocabulary is empty. `loredb vocabulary set k8s kubernetes` adds an entry.")


@command(vocabulary, "set")
def set_entry(
    session: Session,
    term: Term,
    synonyms: Annotated[list[str], typer.Argument(help="Up to eight phrases that mean the same.")],
    private: Annotated[
        bool, typer.Option("--private", help="Use it in your own searches only.")
    ] = False,
) -> None:
    """Give a term its synonyms, in place of any that it had. A search for one finds them all."""
    if any(redact(phrase) != phrase for phrase in (term, *synonyms)):
        raise invalid("synonyms", "one of these phrases looks like a secret")
    visibility = "private" if private else "shared"
    reply = session.final_call(
        "vocabulary_set",
        namespace=session.home,
        term=term,
        synonyms=synonyms,
        visibility=visibility,
    )
    print(plain(f"Set {_line(reply['entry'])}"))


@command(vocabulary)
def remove(session: Session, term: Term) -> None:
    """Remove a term's entry. Distilling does not learn it again, and `undo` brings it back."""
    reply = session.final_call("vocabulary_remove", namespace=session.home, term=term)
    for entry in reply["entries"]:
        print(plain(f"Removed {_line(entry)}"))


def _line(entry: Json) -> str:
    return f"#{entry['id']}: {' = '.join([entry['term'], *entry['synonyms']])}"


def _row(entry: Json) -> tuple[str, ...]:
    origin = "learned" if entry["learned"] else "set"
    if entry["author"]:
        origin += f" from {entry['author']}" if entry["learned"] else f" by {entry['author']}"
    if entry["visibility"] == "private":
        origin += ", private"
    return f"#{entry['id']}", entry["term"], ", ".join(entry["synonyms"]), origin
