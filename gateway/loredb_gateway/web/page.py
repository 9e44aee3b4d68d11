"""Serving the page's files. They hold no memories, so they need no token."""

from hashlib import sha256
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from loredb.model.errors import LoreError
from loredb_gateway.dispatch.gateway import Gateway

STATIC = Path(__file__).with_name("static")
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
# With trusted types and no policy, the browser refuses to parse any string as markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}


def page_routes(gateway: Gateway) -> list[Route]:
    """Give a route for each of the page's files."""

    def path_of(file: Path) -> str:
        name = file.relative_to(STATIC).as_posix()
        return "/" if name == "index.html" else f"/static/{name}"

    files = (file for file in STATIC.rglob("*") if file.suffix in _TYPES)
    return [file_route(gateway, path_of(file), file) for file in files]


def file_route(gateway: Gateway, path: str, file: Path) -> Route:
    """Give a route that serves a file, which is read once, now."""
    content = file.read_bytes()
    headers = _HEADERS | {"etag": f'"{sha256(content).hexdigest()[:16]}"'}

    async def serve(request: Request) -> Response:
        try:
            gateway.check_site(request.headers)
        except LoreError as error:
            return Response(f"{error.message}\n", 403, _HEADERS, "text/plain")
        if request.headers.get("if-none-match") == headers["etag"]:
            return Response(None, 304, headers)
        return Response(content, 200, headers, _TYPES[file.suffix])

    return Route(path, serve)
