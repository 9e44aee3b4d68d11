"""`POST /preview`: what the hook would inject for a prompt, made by the hook's own code."""

from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from loredb.model.errors import invalid
from loredb_agent.config.identity import usual_personal_namespace
from loredb_agent.hook.asking import BRIEFING, REDACTED_CHARS, recall_for
from loredb_agent.hook.frame import frame
from loredb_agent.hosts.host import Host
from loredb_agent.redaction import redact
from loredb_query.language.tokens import estimate_tokens


async def preview_app(scope: Scope, receive: Receive, send: Send) -> None:
    """It takes `prompt`, `namespace` and `as_of`. With no prompt, it is a session's start."""
    call, request = scope["loredb.call"], await scope["loredb.read"]()
    if not isinstance(prompt := request.get("prompt") or "", str):
        raise invalid("prompt", "must be text")
    personal = usual_personal_namespace(await call("whoami", {}))
    fields = {name: request.get(name) for name in ("namespace", "as_of")}
    fields |= {"namespaces": [personal] if personal else [], "track_usage": False}
    if query := redact(prompt[:REDACTED_CHARS]).strip():
        fields |= recall_for(query) | {"explain": True, "include_embeddings": False}
    reply = await call(*(("recall", fields) if query else ("briefing", fields | BRIEFING)))
    block = frame(reply["context"], is_briefing=not query, host=Host())
    reply["records"] = [each for each in reply["records"] if f"\n- [#{each['id']}," in block]
    reply |= {"context": block, "tokens": estimate_tokens(block)}
    await JSONResponse(reply, headers={"cache-control": "no-store"})(scope, receive, send)
