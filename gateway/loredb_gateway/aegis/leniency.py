"""AegisDB's leniency with the types of values, on which its clients may rely.

It holds only for AegisDB's own fields, in the operations that have the `lenient` option.
"""

from functools import partial
from typing import Any

from loredb_gateway.json import values
from loredb_gateway.json.requests import Decoder
from loredb_gateway.json.values import Convert, WrongTypeError

_AEGIS_FIELDS = frozenset(
    """namespace include_embeddings id as_of type data tags importance confidence embedding
    embeddings ttl_ms session_id match start_time end_time max_importance query top_k offset
    min_score half_life_ms order track_usage explain working_id to_type from_id to_id kind kinds
    depth direction after_id limit""".split()  # noqa: SIM905 (a list would take a line for each)
)
_ENUMS_OF_ANY_TEXT = ("match", "order")


class LenientDecoder(Decoder):
    """A decoder for which one of AegisDB's fields is absent if it has the wrong JSON type."""

    def _on_fault(self, key: str, name: str, fault: Exception) -> None:
        if not (isinstance(fault, WrongTypeError) and name in _AEGIS_FIELDS):
            super()._on_fault(key, name, fault)

    def _strings_converter(self, field: Any) -> Convert:
        if field.name in _AEGIS_FIELDS:
            return _texts_among
        return super()._strings_converter(field)

    def _item_converter(self, field: Any) -> Convert:
        if field.enum_type and field.name in _ENUMS_OF_ANY_TEXT:
            return partial(_enum_or_default, values.enum_numbers(field.enum_type))
        if field.type in values.INTEGER_RANGES and field.name in _AEGIS_FIELDS:
            return partial(_clamped_integer, values.INTEGER_RANGES[field.type])
        return super()._item_converter(field)


def _texts_among(value: Any) -> list[str]:
    """Convert a list, leaving out whatever in it is no text."""
    return [each for each in values.of_type(list, "a list", value) if type(each) is str]


def _enum_or_default(numbers: dict[str, int], value: Any) -> int:
    """Convert a text, of which one that the enum lacks stands for its default."""
    if type(value) is not str:
        raise WrongTypeError
    return numbers.get(value, 0)


def _clamped_integer(allowed: range, value: Any) -> int:
    """Convert a number of 64 bits without a sign, cutting off its fraction and any excess."""
    if type(value) not in (int, float) or not 0 <= value < 1 << 64:
        raise WrongTypeError
    return min(int(value), allowed[-1])
