"""What a tool is given to work with."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from loredb.errors import Code, LoreError
from loredb_agent.code.checkout import Checkout
from loredb_agent.code.staleness import marks_of
from loredb_agent.redaction import redact

Json = dict[str, Any]


@dataclass(frozen=True)
class Memories:
    """One caller's way to the server."""

    call: Callable[..., Awaitable[Json]]  # takes an operation and its fields
    personal: str  # the caller's own namespace, or empty
    further: list[str]  # read beside the project's
    private: bool = False  # facts wait for their author to share them
    checkout: Checkout | None = None  # a server on the gateway has none

    def cited(self, text: str, tags: list[str] | None) -> Json:
        tags = list(map(redact, tags or ()))
        return self.checkout.cite(text, tags) if self.checkout else {"tags": tags}

    def checked(self, record: Json) -> Json:
        marks = marks_of(record, self.checkout) if self.checkout else []
        return record | {"warnings": marks} if marks else record

    async def find(self, id: int) -> tuple[Json, Json]:
        """The record, and the fields that address it."""
        for place in ({}, *({"namespace": name} for name in self.further)):
            try:
                return (await self.call("get", id=id, **place))["record"], {"id": id, **place}
            except LoreError as error:
                if error.code is not Code.NOT_FOUND:
                    raise
        raise LoreError(Code.NOT_FOUND, f"this project has no memory #{id}")
