"""`POST /redact`: a memory's text and tags less their secrets, for the web page to store."""

from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from loredb.model.errors import invalid
from loredb_agent.redaction import redact

# Redaction runs on the gateway's event loop, where other requests wait for it.
MAX_CHARS = 100_000


async def redact_app(scope: Scope, receive: Receive, send: Send) -> None:
    """Answer a request that may have `data` and `tags`. It stores nothing.

    The reply's `fields` has those that were sent, and `redacted` says whether any was changed.
    """
    request = await scope["loredb.read"]()
    data = request.get("data", "")
    tags = request.get("tags", [])
    if not isinstance(data, str):
        raise invalid("data", "must be text")
    if not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
        raise invalid("tags", "must be a list of texts")
    if len(" ".join([data, *tags])) > MAX_CHARS:
        rule = (
            f"is too long for the page, which takes {MAX_CHARS:,} characters; use the command line"
        )
        raise invalid("data", rule)
    kept = {"data": redact(data), "tags": list(map(redact, tags))}
    fields = {name: value for name, value in kept.items() if name in request}
    reply = {"fields": fields, "redacted": kept != {"data": data, "tags": tags}}
    await JSONResponse(reply, headers={"cache-control": "no-store"})(scope, receive, send)
