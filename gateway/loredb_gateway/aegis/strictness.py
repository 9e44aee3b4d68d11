"""What JSON can get wrong in a request that destroys data or grants access, besides its fields.

A script with an unset variable sends null or an empty value. Read as absent, either would choose
more than was meant.
"""

from collections.abc import Iterable

from loredb.model.errors import invalid
from loredb.rpc.methods import Method
from loredb.v1.record_pb2 import Filter
from loredb_gateway.json.parsing import Json

_FILTER_FIELDS = set(Filter.DESCRIPTOR.fields_by_name) - {"collection"}
# The fields that narrow what a `filtered` call removes, and what a new token is granted.
_NARROWING_A_REMOVAL = sorted(_FILTER_FIELDS | {"id", "max_forget"})
_NARROWING_A_TOKEN = ("agent_id", "grants", "namespace", "scope")
_EMPTY: tuple[object, ...] = (None, "", [], {})


def check_strictly(method: Method, body: Json) -> None:
    """Refuse a request whose envelope is in doubt, or in which a narrowing field is empty."""
    if type(body.get("strict_namespace", False)) is not bool:
        raise invalid("strict_namespace", "must be true or false")
    agent_id = body.get("agent_id")
    namespace = body.get("namespace")
    if agent_id is not None and namespace is not None and agent_id != namespace:
        raise invalid("agent_id", "and namespace are one field, and here they differ")

    adds_token = method.name == "token_add"
    if adds_token:
        _refuse_null(body, "scope")
    if method.gateway.spans_namespaces:
        # A null `namespace` is let pass, as that is how the Python client says that it has none.
        _refuse_null(body, "agent_id")
    if body.get("dry_run", False) is None:
        raise invalid("dry_run", "must be true or false")

    if method.gateway.filtered:
        _refuse_empty(body, _NARROWING_A_REMOVAL)
    # Once one of these says what the token is granted, the others may be empty.
    if adds_token and not any(map(body.get, _NARROWING_A_TOKEN)):
        _refuse_empty(body, _NARROWING_A_TOKEN)


def _refuse_null(body: Json, field: str) -> None:
    if field in body and body[field] is None:
        raise invalid(field, "is null, and without it the request would reach further")


def _refuse_empty(body: Json, fields: Iterable[str]) -> None:
    for field in fields:
        if field in body and body[field] in _EMPTY:
            raise invalid(field, "is empty, and without it the request would reach further")
