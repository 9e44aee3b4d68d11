"""The token commands, and adopt, which gives a user what was written before there were tokens."""

import sys
import time
from typing import Annotated

import typer

from loredb.model.errors import invalid
from loredb.model.expiry import parse_expiry
from loredb_agent.config.identity import personal_namespace_of
from loredb_cli.invocation.options import DryRun, Yes, require_a_way_to_confirm, span_ms
from loredb_cli.invocation.session import LONG_S, Session, command
from loredb_cli.terminal.output import (
    local_time,
    plain,
    print_table,
)
from loredb_client.results import Json

app = typer.Typer()
tokens = typer.Typer(help="Add, list and revoke tokens.", no_args_is_help=True)
app.add_typer(tokens, name="token")


@command(tokens, "add", namespaced=False)
def add_token(
    session: Session,
    name: Annotated[str, typer.Argument(help="The user: the author of what the token writes.")],
    rw: Annotated[
        list[str] | None, typer.Option("--rw", help="A namespace to read and write, or PREFIX*.")
    ] = None,
    ro: Annotated[
        list[str] | None, typer.Option("--ro", help="A namespace to read, or PREFIX*.")
    ] = None,
    personal: Annotated[
        bool, typer.Option("--personal", help="Also user/NAME, for their own preferences.")
    ] = False,
    admin: Annotated[bool, typer.Option("--admin", help="Allow everything.")] = False,
    expires: Annotated[str | None, typer.Option(help="Such as 12h, 90d or 2027-06-30.")] = None,
) -> None:
    """Make a token, and print it once. The first one must be an admin's, and turns tokens on."""
    grants = [{"namespace": each, "scope": "rw"} for each in rw or ()]
    grants += [{"namespace": each, "scope": "ro"} for each in ro or ()]
    if personal:
        grants.append({"namespace": personal_namespace_of(name), "scope": "rw"})
    if admin == bool(grants):
        raise invalid("scope", "give either --admin, or namespaces with --rw and --ro")
    is_first = not session.client.call("token_list")["tokens"]
    if is_first and (grants or expires):
        rule = "the first token turns tokens on, so make it with --admin and without --expires"
        raise invalid("scope", rule)
    expires_at = None if expires is None else _expiry(expires)
    access: Json = {"scope": "admin"} if admin else {"grants": grants}
    reply = session.final_call("token_add", name=name, expires_at=expires_at, **access)
    print(reply["token"])
    print(f"That is token {reply['id']}, for {name}. It cannot be shown again.", file=sys.stderr)
    if is_first:
        print(
            "Every request now needs a token: set LOREDB_TOKEN, or run `loredb login`.",
            file=sys.stderr,
        )
    if reply.get("unowned"):
        print(
            f"{reply['unowned']:,} private memories from before have no author, so only admins "
            f"see them. `loredb adopt {name}` gives them to {name}, or name another user.",
            file=sys.stderr,
        )


@command(app, timeout_s=LONG_S)
def adopt(
    session: Session,
    user: Annotated[str, typer.Argument(help="The name on their token.")],
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Give a user the private memories that were written while tokens were off."""
    which = {"namespace": session.flags["namespace"], "user": user}
    if not (yes or dry_run):
        require_a_way_to_confirm(yes)
        count = session.client.call("adopt", dry_run=True, **which)["adopted"]
        typer.confirm(f"Give {count:,} private memories to {user}?", abort=True, err=True)
    reply = session.final_call("adopt", dry_run=dry_run, **which)
    verb = "Would give" if dry_run else "Gave"
    print(plain(f"{verb} {reply['adopted']:,} private memories to {user}"))
    if reply["skipped"]:
        print(plain(f"Left {reply['skipped']:,}, as {user} has memories with the same keys."))


@command(tokens, "list", namespaced=False)
def list_tokens(session: Session) -> None:
    """List the tokens in force."""
    listed = session.final_call("token_list")["tokens"]
    if listed:
        print_table(map(_token_row, listed), ("id", "user", "grants", "expires"))
    else:
        print("Tokens are off. `loredb token add NAME --admin` turns them on.")


@command(tokens, namespaced=False)
def revoke(
    session: Session,
    id: Annotated[str, typer.Argument(help="From `loredb token list`.")],
    force: Annotated[bool, typer.Option("--force", help="Even the last admin token.")] = False,
) -> None:
    """End a token, on every gateway within a second."""
    session.final_call("token_revoke", id=id, force=force)
    print(f"Revoked {id}")


def _expiry(text: str) -> int:
    """Read --expires, a span from now or a time, as Unix milliseconds."""
    now_ms = round(time.time() * 1000)
    if span := span_ms(text):
        return now_ms + span
    expires_at = parse_expiry(text)
    if expires_at <= now_ms:
        raise invalid("expires", "is in the past")
    return expires_at


def _token_row(token: Json) -> tuple[str, ...]:
    # A token's first grant is in its own fields, as in AegisDB. An admin's has none.
    grants = [token, *token["grants"]] if "namespace" in token else []
    described = ", ".join(f"{each['namespace']} ({each['scope']})" for each in grants)
    expires = local_time(token["expires_at"]) if "expires_at" in token else "never"
    return token["id"], token.get("name", ""), described or "admin", expires
