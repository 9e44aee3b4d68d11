"""`watch` as server-sent events: each reply is one event, whose id is its position."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from starlette.requests import Request
from starlette.responses import StreamingResponse

from loredb_gateway.dispatch.gateway import Gateway
from loredb_gateway.json.parsing import Json
from loredb_gateway.json.replies import encode

_HEADERS = {"cache-control": "no-store", "x-accel-buffering": "no"}  # the last is for nginx
_MAX_TIME_DIGITS = 19  # of a 64-bit integer


def fields_in_query(request: Request) -> Json:
    """Read a request from the URL, as EventSource sends no body. `tags` may be repeated."""
    fields: Json = dict(request.query_params) | {"tags": request.query_params.getlist("tags")}
    since = fields.get("since", "")
    if since.isascii() and since.isdecimal() and len(since) <= _MAX_TIME_DIGITS:
        fields["since"] = int(since)
    return fields


def event_stream(
    gateway: Gateway, first: Json, rest: AsyncGenerator[Json, None]
) -> StreamingResponse:
    """Send a watch's replies as events. A failure is the last, and has the type `error`."""

    def event(reply: Json) -> bytes:
        head = f"id: {reply['position']}" if reply["ok"] else "event: error"
        data = encode(reply)
        gateway.budget.hold_for_task(len(data))
        return b"%s\ndata: %s\n" % (head.encode(), data)

    async def body() -> AsyncIterator[bytes]:
        async with aclosing(rest):
            yield event(first)
            async for reply in rest:
                yield event(reply)

    return StreamingResponse(body(), headers=_HEADERS, media_type="text/event-stream")
