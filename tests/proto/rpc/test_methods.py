"""Every RPC declares the options that the server's tables are derived from."""

import pytest

from loredb.internal.routing_pb2 import ROUTING_CUSTOM
from loredb.rpc.interfaces import MemoryService, StorageService
from loredb.rpc.methods import MEMORY, PUBLIC, STORAGE
from loredb.v1.record_pb2 import SCOPE_RW
from loredb_query.routing.router import Router


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_rpc_declares_its_scope(name):
    method = PUBLIC[name]
    assert method.scope, "give it a `scope` option"
    assert not method.storage.ListFields(), "`storage` options belong in storage.proto"
    if method.gateway.removal or method.gateway.spans_namespaces:
        assert method.strict, "a call that destroys data is read strictly"
    if method.gateway.removal or method.gateway.bulk:
        assert method.scope == SCOPE_RW
    assert not (method.strict and method.gateway.lenient)


@pytest.mark.parametrize("name", STORAGE)
def test_a_storage_rpc_declares_where_it_goes(name):
    method = STORAGE[name]
    assert method.storage.routing, "give it a `routing`: see options.proto"
    assert method.storage.on_replica, "give it an `on_replica`: see options.proto"
    assert not method.gateway.ListFields(), "`gateway` options belong on public RPCs"
    if name in vars(Router):
        assert method.storage.routing == ROUTING_CUSTOM


@pytest.mark.parametrize("name", sorted(PUBLIC.keys() & STORAGE.keys()))
def test_a_call_that_passes_through_takes_as_long_at_each_step(name):
    outer, inner = PUBLIC[name].call, STORAGE[name].call
    assert (outer.long_running, outer.long_poll) == (inner.long_running, inner.long_poll)


@pytest.mark.parametrize(("role", "table"), [(MemoryService, MEMORY), (StorageService, STORAGE)])
def test_an_interface_has_a_method_for_each_rpc(role, table):
    assert {name for name in dir(role) if not name.startswith("_")} == set(table)
