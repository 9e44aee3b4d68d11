"""The adapters' async methods are their blocking ones, on a worker thread.

An AsyncClient belongs to one event loop, and a compiled graph may be run on many, or on none.
"""

import asyncio
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from loredb_client.client import Client
from loredb_client.endpoint import require_namespace

P = ParamSpec("P")
T = TypeVar("T")


def on_a_thread(
    method: Callable[Concatenate[Any, P], T],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    """Make the async twin of a blocking method."""

    @wraps(method)
    async def awaitable(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        blocking: Callable[P, T] = getattr(self, method.__name__)  # a subclass's, if it has one
        return await asyncio.to_thread(blocking, *args, **kwargs)

    return awaitable


def checked_client(client: Client) -> Client:
    """Give the client back, if it is a blocking one with a namespace."""
    if not isinstance(client, Client):
        raise TypeError("this takes a Client, also where the graph is async")
    require_namespace(client)
    return client
