"""Working memory stays within its bounds."""

import pytest

from loredb.model.limits import MIB


@pytest.mark.parametrize("field", ["data", "indexed_text"])
def test_working_memory_is_capped_in_bytes_whichever_field_holds_them(open_store, field):
    store = open_store()
    store.insert(*[{"type": "MEMORY_TYPE_WORKING", "session_id": "s", field: "x" * MIB}] * 40)
    assert store.stats().indexes.working == 31
