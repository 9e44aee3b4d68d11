"""Columns that are made only once a query asks for them: keys in order, and metadata by path.

Most collections are never filtered so, and then these cost nothing. No checkpoint holds them.
"""

import operator
from array import array
from bisect import bisect_left, bisect_right
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from math import nan
from typing import Any

import numpy as np
import orjson

from loredb.model.metadata_filters import Condition, conditions_of
from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import Filter, Memory
from loredb_storage.index.arrays import Mask, view
from loredb_storage.index.table import Table

MAX_PATHS = 32
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_ABSENT = object()


class KeyOrder:
    """The positions that have a key, sorted by it."""

    def __init__(self) -> None:
        self.size = 0  # how many positions have been added, with a key or without
        self.keys: list[str] = []
        self.positions = array("q")

    def add(self, memory: Memory) -> None:
        if memory.key:
            place = bisect_right(self.keys, memory.key)
            self.keys.insert(place, memory.key)
            self.positions.insert(place, self.size)
        self.size += 1

    def span(self, prefix: str) -> tuple[int, int]:
        """Return where the keys with a prefix start and end."""
        end = bisect_right(self.keys, prefix, key=lambda key: key[: len(prefix)])
        return bisect_left(self.keys, prefix), end


class _Values:
    """What each position's metadata holds at one path."""

    def __init__(self, path: tuple[str, ...]) -> None:
        self.size = 0
        self._path = path
        self._known: dict[Hashable, int] = {_ABSENT: 0}  # a code for each distinct value
        self._codes = array("i")  # by position
        self._numbers = array("d")  # by position; NaN for what is not a number

    def add(self, memory: Memory) -> None:
        value = orjson.loads(memory.metadata or "{}")
        for name in self._path:
            value = value.get(name, _ABSENT) if type(value) is dict else _ABSENT
        self._codes.append(self._known.setdefault(_identity(value), len(self._known)))
        self._numbers.append(value if type(value) in (int, float) else nan)
        self.size += 1

    def passing(self, condition: Condition) -> Mask:
        """Mark the positions whose value meets a condition."""
        _, name, operand = condition
        if compare := _ORDERINGS.get(name):
            if type(operand) is not str:
                return np.asarray(compare(view(self._numbers), float(operand)))
            by_code = np.array(
                [type(each) is str and compare(each, operand) for each in self._known]
            )
        elif name == "$in":
            by_code = self._codes_of(operand)
        elif name == "$exists":
            is_absent = self._codes_of([_ABSENT])
            by_code = ~is_absent if operand else is_absent
        elif name == "$ne":
            by_code = ~self._codes_of([operand])
        else:
            by_code = self._codes_of([operand])
        return by_code.take(view(self._codes))

    def _codes_of(self, values: list[Any]) -> Mask:
        """Mark the codes of these values, among all the known ones."""
        codes = [self._known[each] for each in map(_identity, values) if each in self._known]
        marked = np.zeros(len(self._known), np.bool_)
        marked[codes] = True
        return marked


def _identity(value: Any) -> Hashable:
    """Return something hashable that is equal for equal JSON: 1 is 1.0, but is not true."""
    if type(value) in (bool, list, dict):
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    identity: Hashable = value
    return identity


class Fields:
    """A table's columns of keys and metadata. `read` gives the content in a row."""

    def __init__(self, table: Table, read: Callable[[int], Memory]) -> None:
        self._table = table
        self._read = read
        self._keys = KeyOrder()
        self._values: OrderedDict[tuple[str, ...], _Values] = OrderedDict()  # last used last

    async def prepare(self, where: Filter, by_key: bool = False) -> None:
        """Fill in slices the columns that a query would otherwise fill all at once."""
        if not (by_key or where.key_prefix or where.metadata):
            return
        conditions = conditions_of(where.metadata)
        columns: list[_Values | KeyOrder] = [self._at(each.path) for each in conditions]
        if by_key or where.key_prefix:
            columns.append(self._keys)
        pacer = Pacer()
        for _ in self._fill(columns):
            await pacer.yield_if_due()

    def matching(self, mask: Mask, where: Filter) -> Mask:
        """Narrow a mask by a filter's metadata and key prefix."""
        if where.metadata:
            for condition in conditions_of(where.metadata):
                values = self._at(condition.path)
                self._fill_at_once(values)
                mask = mask & values.passing(condition)
        if where.key_prefix:
            start, end = self.in_key_order().span(where.key_prefix)
            within = np.zeros(len(mask), np.bool_)
            within[view(self._keys.positions)[start:end]] = True
            mask = mask & within
        return mask

    def in_key_order(self) -> KeyOrder:
        """Return the keys of every position that the table has."""
        self._fill_at_once(self._keys)
        return self._keys

    def _at(self, path: tuple[str, ...]) -> _Values:
        values = self._values.setdefault(path, _Values(path))
        self._values.move_to_end(path)
        if len(self._values) > MAX_PATHS:
            self._values.popitem(last=False)
        return values

    def _fill_at_once(self, column: _Values | KeyOrder) -> None:
        for content_row in self._table.columns.content_row[column.size :]:
            column.add(self._read(content_row))

    def _fill(self, columns: list[_Values | KeyOrder]) -> Iterator[None]:
        """Bring columns level with the table, reading each row once and pausing after it."""
        while columns and (position := min(each.size for each in columns)) < len(self._table):
            memory = self._read(self._table.columns.content_row[position])
            for column in columns:
                if column.size == position:
                    column.add(memory)
            yield
