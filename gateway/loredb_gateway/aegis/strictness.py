"""What JSON can get wrong in a request that destroys data or grants access, besides its fields.

A script with an unset variable sends null or an empty value. Read as absent, either would choose
more than was meant.
"""

from loredb.model.errors import invalid
from loredb.rpc.methods import PUBLIC
from loredb.v1.record_pb2 import Filter
from loredb_gateway.json.parsing import Json

# What a client may put in every request, whatever its operation.
ENVELOPE = frozenset(
    """operation token request_id strict_namespace agent_id namespace include_embeddings
    track_usage""".split()  # noqa: SIM905
)
_CHOOSING = frozenset(Filter.DESCRIPTOR.fields_by_name) - {"collection"} | {"id", "max_forget"}
_NARROWING = {name: _CHOOSING for name, method in PUBLIC.items() if method.gateway.filtered}
_NARROWING["token_add"] = frozenset(("agent_id", "namespace", "grants", "scope"))
# A null `namespace` is let pass, as that is how the Python client says that it has none.
_NEVER_NULL = {
    name: ("agent_id",) for name, method in PUBLIC.items() if method.gateway.spans_namespaces
}
_NEVER_NULL["token_add"] = ("scope",)
_EMPTY: tuple[object, ...] = (None, "", [], {})


def check_strictly(operation: str, body: Json) -> None:
    """Refuse a request whose envelope is in doubt, or in which a narrowing field is empty."""
    if type(body.get("strict_namespace", False)) is not bool:
        raise invalid("strict_namespace", "must be true or false")
    named = [body[key] for key in ("agent_id", "namespace") if body.get(key) is not None]
    if named and named[0] != named[-1]:
        raise invalid("agent_id", "and namespace are one field, and here they differ")
    for field in _NEVER_NULL.get(operation, ()):
        if body.get(field, True) is None:
            raise invalid(field, "is null, and without it the request would reach further")
    if body.get("dry_run", False) is None:
        raise invalid("dry_run", "must be true or false")
    if operation == "token_add" and any(map(body.get, _NARROWING[operation])):
        return  # it says what it grants
    for field in sorted(body.keys() & _NARROWING.get(operation, ())):
        if body[field] in _EMPTY:
            raise invalid(field, "is empty, and without it the request would reach further")
