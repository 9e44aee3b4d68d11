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
    def __init__(self) -> None:
        self.size = 0
        self.keys: list[str] = []
        self.positions = array("q")

    def add(self, memory: Memory) -> None:
        if memory.key:
            self.keys.insert(place := bisect_right(self.keys, memory.key), memory.key)
            self.positions.insert(place, self.size)
        self.size += 1

    def span(self, prefix: str) -> tuple[int, int]:
        end = bisect_right(self.keys, prefix, key=lambda key: key[: len(prefix)])
        return bisect_left(self.keys, prefix), end


class _Values:
    def __init__(self, path: tuple[str, ...]) -> None:
        self.size = 0
        self._path = path
        self._codes, self._numbers = array("i"), array("d")
        self._known: dict[Hashable, int] = {_ABSENT: 0}

    def add(self, memory: Memory) -> None:
        value = orjson.loads(memory.metadata or "{}")
        for name in self._path:
            value = value.get(name, _ABSENT) if type(value) is dict else _ABSENT
        self._codes.append(self._known.setdefault(_identity(value), len(self._known)))
        self._numbers.append(value if type(value) in (int, float) else nan)
        self.size += 1

    def passing(self, condition: Condition) -> Mask:
        _, name, operand = condition
        if name in _ORDERINGS and type(operand) is not str:
            return np.asarray(_ORDERINGS[name](view(self._numbers), float(operand)))
        by_code = np.zeros(len(self._known), np.bool_)
        if name in _ORDERINGS:
            by_code[:] = [type(v) is str and _ORDERINGS[name](v, operand) for v in self._known]
        else:
            wanted = {"$in": operand, "$exists": [_ABSENT]}.get(name, [operand])
            by_code[[self._known[v] for v in map(_identity, wanted) if v in self._known]] = True
            by_code ^= name == "$ne" or (name == "$exists" and operand)
        return by_code.take(view(self._codes))


def _identity(value: Any) -> Hashable:
    """Equal for equal JSON: 1 is 1.0, but is not true."""
    if type(value) in (bool, list, dict):
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    identity: Hashable = value
    return identity


class Fields:
    def __init__(self, table: Table, read: Callable[[int], Memory]) -> None:
        self._table, self._read = table, read
        self._keys = KeyOrder()
        self._values: OrderedDict[tuple[str, ...], _Values] = OrderedDict()

    async def prepare(self, where: Filter, by_key: bool = False) -> None:
        """Do in slices what the first such query would otherwise do at once."""
        if by_key or where.key_prefix or where.metadata:
            columns = [self._at(condition.path) for condition in conditions_of(where.metadata)]
            pacer = Pacer()
            for _ in self._fill(*columns, *[self._keys] * bool(by_key or where.key_prefix)):
                await pacer.breathe()

    def matching(self, mask: Mask, where: Filter) -> Mask:
        for condition in conditions_of(where.metadata) if where.metadata else ():
            all(self._fill(values := self._at(condition.path)))
            mask = mask & values.passing(condition)
        if where.key_prefix:
            start, end = self.in_key_order().span(where.key_prefix)
            within = np.zeros(len(mask), np.bool_)
            within[view(self._keys.positions)[start:end]] = True
            mask = mask & within
        return mask

    def in_key_order(self) -> KeyOrder:
        all(self._fill(self._keys))
        return self._keys

    def _at(self, path: tuple[str, ...]) -> _Values:
        values = self._values.setdefault(path, _Values(path))
        self._values.move_to_end(path)
        if len(self._values) > MAX_PATHS:
            self._values.popitem(last=False)
        return values

    def _fill(self, *columns: _Values | KeyOrder) -> Iterator[bool]:
        """Pauses after each position."""
        while columns and (position := min(c.size for c in columns)) < len(self._table):
            memory = self._read(self._table.columns.content_row[position])
            for column in columns:
                if column.size == position:
                    column.add(memory)
            yield True
