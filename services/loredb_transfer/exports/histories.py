"""Reading a namespace out, each memory with all of its versions."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from loredb.model.limits import MAX_BATCH
from loredb_client import Client, calls
from loredb_client.results import Json
from loredb_client.toolkit.steps import run
from loredb_client.toolkit.versions import all_versions

History = list[Json]  # one memory's versions, oldest first


def default_namespace(whoami: Json) -> str:
    """Name the namespace that a token writes to if it is not told one."""
    granted = [str(grant["namespace"]) for grant in whoami["grants"]]
    return granted[0] if len(granted) == 1 and not granted[0].endswith("*") else ""


def histories(client: Client, namespace: str, with_vectors: bool) -> Iterator[History]:
    """Give the history of each memory in each of a namespace's collections, deleted ones too."""
    collections = [""]
    for collection in collections:  # the list grows, as each page names the others
        where = {
            "namespace": namespace,
            "collection": collection,
            "include_embeddings": with_vectors,
        }
        page: Json = {"cursor": 0, "has_more": True}
        while page["has_more"]:
            after = page["cursor"]
            page = client.call(
                "export", history=True, limit=MAX_BATCH // 4, after_id=after, **where
            )
            collections += [name for name in page["collections"] if name not in collections]
            by_id = groupby(page["records"], lambda version: version["id"])
            memories = [list(versions) for _, versions in by_id]
            if "history_cursor" in page:  # the last memory has older versions than the page held
                last = memories[-1]
                older = versions_of(
                    client, id=last[0]["id"], cursor=page["history_cursor"], **where
                )
                memories[-1] = older + last
            yield from memories


def versions_of(client: Client, **fields: object) -> History:
    """Read all the pages of a history, as the server gives them."""
    first = calls.call("history", **fields)
    return run(all_versions(first), lambda call: client.call(call.operation, **call.fields))


def edge_changes(before: Json, version: Json) -> Iterator[tuple[Json, bool]]:
    """Give each edge that a version adds, changes or removes, and whether it removes it."""
    old = _edges_by_target(before)
    new = _edges_by_target(version)
    yield from ((edge, True) for target, edge in old.items() if target not in new)
    yield from ((edge, False) for target, edge in new.items() if old.get(target) != edge)


def _edges_by_target(version: Json) -> dict[tuple[int, str], Json]:
    edges = version.get("relationships", ())
    return {(edge["to_id"], edge.get("kind", "")): edge for edge in edges}


def live(memories: Iterable[History]) -> Iterator[Json]:
    """Give the last version of each memory that is not deleted."""
    return (as_set(versions[-1]) for versions in memories if not versions[-1]["deleted"])


def as_set(version: Json) -> Json:
    """Give a version without the importance that the protocol shows for one that has none."""
    return version | {"importance": None} if version.get("importance_unset") else version
