"""A filter's conditions on metadata, read from their JSON."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from loredb.model import limits
from loredb.model.errors import invalid

ORDERINGS = ("$gt", "$gte", "$lt", "$lte")
OPERATORS = ("$eq", "$ne", *ORDERINGS, "$in", "$exists")


class Condition(NamedTuple):
    path: tuple[str, ...]
    operator: str
    operand: Any


@lru_cache(maxsize=64)
def conditions_of(text: str) -> list[Condition]:
    """`text` is empty, or a JSON object."""
    conditions = [
        condition
        for name, wanted in orjson.loads(text or "{}").items()
        for condition in _conditions(tuple(name.split(".")), wanted)
    ]
    if len(conditions) > limits.MAX_METADATA_CONDITIONS:
        raise invalid("metadata", f"may have at most {limits.MAX_METADATA_CONDITIONS} conditions")
    return conditions


def _conditions(path: tuple[str, ...], wanted: Any) -> Iterator[Condition]:
    for name, operand in (wanted if wanted and type(wanted) is dict else {"$eq": wanted}).items():
        if not name.startswith("$"):
            yield from _conditions((*path, name), operand)
            continue
        if name not in OPERATORS:
            raise invalid("metadata", f"{name[:40]} is not one of {', '.join(OPERATORS)}")
        if name in ORDERINGS and type(operand) not in (int, float, str):
            raise invalid("metadata", f"{name} takes a number or a text")
        if name in ("$in", "$exists") and type(operand) is not (list if name == "$in" else bool):
            raise invalid("metadata", "$in takes a list, and $exists true or false")
        yield Condition(path, name, operand)
