"""What the blocking and the async client are both made with."""

import inspect
import os
from collections.abc import Callable
from typing import Any, TypeVar

from loredb_client.endpoint import Endpoint
from loredb_client.ndjson.codec import unavailable
from loredb_client.private_server import private_server

E = TypeVar("E", bound=Endpoint)


def describe(method: Any, build: Callable[..., Any]) -> None:
    """Give a method its call's name, help and parameters, for `help()` and editors."""
    receiver = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    method.__name__ = build.__name__
    method.__qualname__ = build.__name__
    method.__doc__ = build.__doc__
    method.__signature__ = inspect.Signature(
        [receiver, *inspect.signature(build).parameters.values()]
    )


def open_local(
    kind: type[E],
    path: str | os.PathLike[str],
    arguments: dict[str, Any],
    settings: dict[str, object],
) -> E:
    """Make a client of a folder's private server, and see that the server is ready for it."""
    server = private_server(os.fspath(path), settings)
    client = kind(str(server.folder), 0, _on_demand=server, **arguments)
    try:
        server.connect(client.timeout_s).close()
        server.wait_for_model()
    except OSError as error:
        server.release()
        raise unavailable(client, error) from None
    return client
