"""A namespace's record of the repository that it belongs to.

It is one memory, in a collection that no search, count or briefing reads. Its key is the
namespace's name, so it claims nothing after it has been renamed or imported into another.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from loredb.model.errors import Code, LoreError
from loredb.model.limits import MAX_NAME_BYTES

Json = dict[str, Any]
Call = Callable[..., Json]  # sends one operation, as a Wire or a Client does

COLLECTION = "repository"
MAX_LISTED = 16  # of hosts, and of commits
CITATIONS_READ = 20
_CANNOT_WRITE = (
    Code.FORBIDDEN,
    Code.NOT_READY,
    Code.READ_ONLY,
    Code.QUOTA_EXCEEDED,
    Code.MEMORY_LIMIT,
)


class Claim(NamedTuple):
    """Which repository a namespace belongs to. A blank one stands for an unclaimed namespace."""

    # The host that it was claimed from, then others with the same history. Empty if unclaimed.
    hosts: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()
    forward: str = ""  # another namespace that the repository uses in place of this one
    is_chosen: bool = False  # `forward`, or its absence, is not to be changed automatically
    version: int = 0

    def including(self, host: str, commits: tuple[str, ...]) -> "Claim":
        """Give the claim with one more host, and more commits."""
        return self._replace(
            hosts=_bounded((*self.hosts, host)), commits=_bounded((*self.commits, *commits))
        )


class Claims:
    """What one server says of its namespaces. Each answer is asked for once."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._claims: dict[str, Claim | None] = {}
        self._counts: dict[str, int] = {}

    def read(self, namespace: str) -> Claim | None:
        """Give a namespace's claim, which may be blank, or None if the token may not read it."""
        if namespace not in self._claims:
            self._claims[namespace] = self._fetch(namespace)
        return self._claims[namespace]

    def write(self, namespace: str, claim: Claim) -> bool:
        """Store a claim, and tell whether that was allowed. CONFLICT if another came first."""
        if claim == self.read(namespace):
            return True
        place = {"collection": COLLECTION, "key": namespace}
        memory = {
            "type": "semantic",
            "data": "LoreDB's record of the repository that this namespace belongs to.",
            "indexed_text": "",
            "pinned": True,
            "metadata": {name: getattr(claim, name) for name in Claim._fields if name != "version"},
        }
        try:
            self._call(
                "transact",
                namespace=namespace,
                conditions=[place | {"version": claim.version}],
                writes=[{"insert": place | memory}],
            )
        except LoreError as error:
            if error.code not in _CANNOT_WRITE:
                raise
            return False
        del self._claims[namespace]
        return True

    def count(self, namespace: str) -> int:
        """Count the memories of a namespace that the token can see."""
        if namespace not in self._counts:
            self._counts[namespace] = self._call_if_allowed("count", namespace).get("count", 0)
        return self._counts[namespace]

    def citations(self, namespace: str) -> list[Json]:
        """Give the `metadata.code` of the latest memories that cite files."""
        reply = self._call_if_allowed(
            "list_memories",
            namespace,
            metadata={"code.commit": {"$exists": True}},
            descending=True,
            limit=CITATIONS_READ,
        )
        cited = [record["metadata"].get("code") for record in reply.get("records", ())]
        return [
            code for code in cited if isinstance(code, dict) and isinstance(code.get("files"), dict)
        ]

    def _call_if_allowed(self, operation: str, namespace: str, **fields: Any) -> Json:
        """Give a call's reply, which is empty if the token or the server's --phase rules it out."""
        try:
            return self._call(operation, namespace=namespace, **fields)
        except LoreError as error:
            if error.code not in (Code.FORBIDDEN, Code.NOT_READY):
                raise
            return {}

    def _fetch(self, namespace: str) -> Claim | None:
        try:
            reply = self._call_if_allowed("get", namespace, collection=COLLECTION, key=namespace)
        except LoreError as error:
            if error.code is not Code.NOT_FOUND:
                raise
            return Claim()
        if not reply:
            return None
        # Anyone who may write to the namespace could have put anything there.
        fields = reply["record"].get("metadata", {})
        forward = fields.get("forward")
        return Claim(
            hosts=_names(fields.get("hosts")),
            commits=_names(fields.get("commits")),
            forward=forward if is_name(forward) else "",
            is_chosen=fields.get("is_chosen") is True,
            version=reply["record"]["version"],
        )


def is_name(value: object) -> bool:
    """Tell whether a namespace could be called this."""
    if not (isinstance(value, str) and value.isprintable()):
        return False
    return 0 < len(value.encode()) <= MAX_NAME_BYTES


def _names(value: object) -> tuple[str, ...]:
    """Read a list of hosts or commits from a stored claim, which may hold anything."""
    listed = value if isinstance(value, list) else []
    return _bounded(tuple(each for each in listed if isinstance(each, str)))


def _bounded(names: tuple[str, ...]) -> tuple[str, ...]:
    """Drop repeats, and beyond MAX_LISTED keep only the earliest and the very latest."""
    distinct = tuple(dict.fromkeys(names))
    if len(distinct) <= MAX_LISTED:
        return distinct
    return (*distinct[: MAX_LISTED - 1], distinct[-1])
