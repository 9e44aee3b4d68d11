"""The knowledge graph of the MCP reference memory server.

An entity, each of its observations and a relation are all memories, so that each can be recalled.
Observations and relations have an "about" edge to their entities, and two related entities have an
edge of the relation's kind.
"""

import json
from collections import defaultdict

from loredb.model.limits import MAX_EDGES, MAX_KIND_BYTES
from loredb_agent.state import digest
from loredb_agent.transcripts.lines import as_object
from loredb_client.results import Json
from loredb_transfer.destination.items import Home, Item, as_tags
from loredb_transfer.files.json_file import JsonFile
from loredb_transfer.files.json_values import text_of, texts_in
from loredb_transfer.readers.context import Context

ABOUT = "about"
ENTITY_IMPORTANCE = 0.2  # a bare name says little
_SOURCE = "MCP memory server"


def recognises(file: JsonFile) -> bool:
    """Tell whether a file has that server's entities or relations."""
    names = ("entityType", "observations", "relationType")
    return any(file.has_fields("type", name) for name in names)


def read(file: JsonFile, context: Context) -> None:
    """Import the graph. It is read twice, as a relation may name an entity that comes later."""
    entities = set()
    relations = defaultdict(list)
    for entry in (as_object(entry) for _, entry in file.entries()):
        if entry.get("type") == "entity":
            entities.add(text_of(entry.get("name")))
        elif entry.get("type") == "relation" and all(_ends_of(entry)):
            subject, kind, target = _ends_of(entry)
            relations[subject].append((kind, target))
    entities.discard("")

    with context.following(file.file) as home:
        for place, entry in context.objects(file.entries()):
            name = text_of(entry.get("name"))
            if entry.get("type") == "relation" and all(_ends_of(entry)):
                context.importer.add(_relation(place, entry, entities, home))
            elif entry.get("type") == "entity" and name:
                links = [_link(to, kind) for kind, to in relations[name] if to in entities]
                for item in _entity(place, entry, links[:MAX_EDGES], home):
                    context.importer.add(item)
            elif entry.get("type") == "entity":
                context.account.refuse(place, "it is an entity without a name")
            else:
                context.account.refuse(place, "it is neither an entity nor a whole relation")


def _ends_of(relation: Json) -> tuple[str, ...]:
    return tuple(text_of(relation.get(name)) for name in ("from", "relationType", "to"))


def _origin(*parts: str) -> str:
    return f"mcp-memory {digest(*parts)}"


def _link(entity: str, kind: str) -> Json:
    fitting = " ".join(kind.split()).encode(errors="replace")[:MAX_KIND_BYTES]
    return {"origin": _origin("entity", entity), "kind": fitting.decode(errors="ignore")}


def _entity(place: str, entry: Json, links: list[Json], home: Home) -> list[Item]:
    name = text_of(entry["name"])
    kind = text_of(entry.get("entityType"))
    common = {"type": "semantic", "source": _SOURCE, "metadata": {"entity": name}}
    common["tags"] = as_tags([kind])
    content = common | {"data": f"{name} ({kind or 'entity'})", "importance": ENTITY_IMPORTANCE}
    items = [Item(place, _origin("entity", name), content, home, links=links)]
    for observation in texts_in(list(map(_as_text, _listed(entry.get("observations"))))):
        origin = _origin("observation", name, observation)
        content = common | {"data": f"{name}: {observation}"}
        items.append(Item(place, origin, content, home, links=[_link(name, ABOUT)]))
    return items


def _listed(observations: object) -> list[object]:
    return observations if isinstance(observations, list) else [observations]


def _as_text(observation: object) -> object:
    """Keep an observation that a model has given as an object, as its JSON."""
    if isinstance(observation, dict | list | float | bool):
        return json.dumps(observation, ensure_ascii=False)
    return observation


def _relation(place: str, entry: Json, entities: set[str], home: Home) -> Item:
    subject, kind, target = _ends_of(entry)
    text = f"{subject} {kind.replace('_', ' ')} {target}"
    content = {"type": "semantic", "source": _SOURCE, "data": text}
    links = [_link(name, ABOUT) for name in (subject, target) if name in entities]
    return Item(place, _origin("relation", subject, kind, target), content, home, links=links)
