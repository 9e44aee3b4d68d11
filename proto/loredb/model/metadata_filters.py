"""A filter's conditions on metadata, read from their JSON."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from loredb.model import limits
from loredb.model.errors import invalid

ORDERINGS = ("$gt", "$gte", "$lt", "$lte")
OPERATORS = ("$eq", "$ne", *ORDERINGS, "$in", "$exists")
_OPERAND_TYPES = {"$in": list, "$exists": bool}


class Condition(NamedTuple):
    """One comparison, such as `("size", "max")`, `"$gt"` and `3`."""

    path: tuple[str, ...]
    operator: str
    operand: Any


@lru_cache(maxsize=64)
def conditions_of(text: str) -> list[Condition]:
    """Read the conditions in a filter's `metadata`, which is empty or a JSON object."""
    conditions = [
        condition
        for name, wanted in orjson.loads(text or "{}").items()
        for condition in _conditions(tuple(name.split(".")), wanted)
    ]
    if len(conditions) > limits.MAX_METADATA_CONDITIONS:
        raise invalid("metadata", f"may have at most {limits.MAX_METADATA_CONDITIONS} conditions")
    return conditions


def _conditions(path: tuple[str, ...], wanted: Any) -> Iterator[Condition]:
    """Yield the conditions on one path. Any value but an object with keys asks for equality."""
    if type(wanted) is not dict or not wanted:
        yield Condition(path, "$eq", wanted)
        return
    for name, operand in wanted.items():
        if name.startswith("$"):
            _check_operator(name, operand)
            yield Condition(path, name, operand)
        else:
            yield from _conditions((*path, name), operand)


def _check_operator(name: str, operand: Any) -> None:
    if name not in OPERATORS:
        raise invalid("metadata", f"{name[:40]} is not one of {', '.join(OPERATORS)}")
    if name in ORDERINGS and type(operand) not in (int, float, str):
        raise invalid("metadata", f"{name} takes a number or a text")
    if name in _OPERAND_TYPES and type(operand) is not _OPERAND_TYPES[name]:
        raise invalid("metadata", "$in takes a list, and $exists true or false")
