"""What a tool is given to work with."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import orjson

from loredb.model.errors import Code, LoreError
from loredb_agent import Json
from loredb_agent.git.checkout import Checkout
from loredb_agent.git.staleness import marks_of
from loredb_agent.redaction import redact
from loredb_client.calls import Call
from loredb_client.toolkit.steps import Steps, run_async

T = TypeVar("T")


@dataclass(frozen=True)
class Memories:
    """One caller's way to the server."""

    call: Callable[..., Awaitable[Json]]  # takes an operation and its fields
    personal: str  # the caller's own namespace, or empty
    further: list[str]  # read beside the project's
    private: bool = False  # facts wait for their author to share them
    checkout: Checkout | None = None  # a server on the gateway has none

    def cited(self, text: str, tags: list[str] | None) -> Json:
        """Give a memory's redacted `tags`, and the `metadata` for any files that it names."""
        tags = list(map(redact, tags or ()))
        return self.checkout.cite(text, tags) if self.checkout else {"tags": tags}

    def with_warnings(self, record: Json) -> Json:
        """Give a record with `warnings`, if the code that it cites has changed."""
        marks = marks_of(record, self.checkout) if self.checkout else []
        return record | {"warnings": marks} if marks else record

    async def run(self, steps: Steps[T]) -> T:
        """Carry out one of the client toolkit's operations, and give its result."""

        async def perform(call: Call[Any]) -> Any:
            # On the gateway nothing else would turn the fields into plain JSON.
            fields = orjson.loads(orjson.dumps(call.fields))
            return call.read(await self.call(call.operation, **fields))

        return await run_async(steps, perform)

    async def newest(self, **filters: object) -> list[Json]:
        """Search without counting what is found as recalled. With no query, the newest come."""
        reply = await self.look_up("search", track_usage=False, order="newest", **filters)
        records: list[Json] = reply["records"]
        return records

    async def look_up(self, operation: str, **fields: object) -> Json:
        """Search or recall. Even an admin's agent finds nothing that is private to another."""
        return await self.call(operation, as_person=True, **fields)

    async def not_anothers(self, records: list[Json]) -> list[Json]:
        """Leave out what is private to another user, which the server gives to an admin."""
        if all(record["visibility"] != "private" for record in records):
            return records
        user = (await self.call("whoami"))["user"]
        return [
            record
            for record in records
            if record["visibility"] != "private" or record.get("author", "") == user
        ]

    async def find(self, id: int) -> tuple[Json, Json]:
        """Look for a memory in the project's namespace, and then in the further ones.

        Give its record, and the fields that address it in another request.
        """
        addresses: list[Json] = [{"id": id}]
        addresses += [{"id": id, "namespace": namespace} for namespace in self.further]
        for address in addresses:
            try:
                reply = await self.call("get", **address)
            except LoreError as error:
                if error.code is not Code.NOT_FOUND:
                    raise
            else:
                if await self.not_anothers([reply["record"]]):
                    return reply["record"], address
        raise LoreError(Code.NOT_FOUND, f"this project has no memory #{id}")
