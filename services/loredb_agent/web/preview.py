"""`POST /preview`: what the hook would inject for a prompt, made by the hook's own code."""

from collections.abc import Awaitable, Callable

from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from loredb.model.errors import Code, LoreError, invalid
from loredb_agent import Json
from loredb_agent.config.identity import usual_personal_namespace
from loredb_agent.hook.injection import (
    BRIEFING_TOKENS,
    REDACTED_CHARS,
    frame,
    recall_for,
    records_in,
)
from loredb_agent.hosts.host import Host
from loredb_agent.redaction import redact
from loredb_query.language.tokens import estimate_tokens

MAX_MISSED = 5  # of the notes that a prompt does not get


async def preview_app(scope: Scope, receive: Receive, send: Send) -> None:
    """Answer a request that may have `prompt`, `namespace` and `as_of`.

    With no prompt, it shows the briefing of a session's start.
    """
    call = scope["loredb.call"]
    request = await scope["loredb.read"]()
    prompt = request.get("prompt") or ""
    if not isinstance(prompt, str):
        raise invalid("prompt", "must be text")
    personal = usual_personal_namespace(await call("whoami", {}))
    fields = {
        "namespace": request.get("namespace"),
        "as_of": request.get("as_of"),
        "namespaces": [personal] if personal else [],
        "track_usage": False,
    }
    query = redact(prompt[:REDACTED_CHARS]).strip()
    if query:
        fields |= recall_for(query) | {"explain": True, "include_embeddings": False}
        reply = await call("recall", fields)
        reply["missed"] = await _with_records(call, reply["left_out"], request.get("as_of"))
    else:
        reply = await call("briefing", fields | {"budget_tokens": BRIEFING_TOKENS, "explain": True})
    block = frame(reply["context"], is_briefing=not query, host=Host())
    reply["records"] = records_in(block, reply["records"])
    reply["context"] = block
    reply["tokens"] = estimate_tokens(block)
    await JSONResponse(reply, headers={"cache-control": "no-store"})(scope, receive, send)


async def _with_records(
    call: Callable[[str, Json], Awaitable[Json]], left_out: list[Json], as_of: object
) -> list[Json]:
    """Give each of the first omissions its `record`, passing over any that has just gone."""
    missed = []
    for omission in left_out[:MAX_MISSED]:
        fields = {"id": omission["id"], "as_of": as_of, "include_embeddings": False}
        try:
            missed.append(omission | {"record": (await call("get", fields))["record"]})
        except LoreError as error:
            if error.code is not Code.NOT_FOUND:
                raise
    return missed
