"""Random operations on the storage node and on plain lists must give the same answers."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as some
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from loredb.internal import storage_pb2 as st
from loredb.model.access import ANYONE, Caller, Grant
from loredb.model.errors import Code, LoreError
from loredb.v1 import memory_pb2 as api
from loredb.v1 import record_pb2 as rec
from tests.storage.harness import Store

NAMESPACES = ["a", "b"]
WORDS = ["red", "green", "blue"]
USERS = [Caller(name, grants=(Grant("*", writable=True),)) for name in ("ann", "bob")]

users = some.sampled_from(USERS)
namespaces = some.sampled_from(NAMESPACES)
texts = some.lists(some.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
vectors = some.none() | some.tuples(*[some.integers(-2, 2)] * 4)
picks = some.integers(0, 1000)


@dataclass(frozen=True)
class Version:
    namespace: str
    data: str
    updated: int
    vector: tuple | None
    tags: tuple
    author: str
    owner: str | None
    key: str
    expires: float
    edges: tuple = ()
    deleted: bool = False

    def live(self, time):
        return not self.deleted and time < self.expires

    def seen_by(self, caller):
        return caller.admin or self.owner in (None, caller.user)


class StorageAgainstAModel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.store = Store(self.folder, checkpoint_min_rows=1, ann_threshold=2)
        self.model: dict[int, list[Version]] = {}
        self.last_id = 0

    def teardown(self):
        self.store.close()
        shutil.rmtree(self.folder)

    def pick(self, number):
        return sorted(self.model)[number % len(self.model)]

    def reachable(self, memory_id, caller):
        latest = self.model[memory_id][-1]
        return latest.live(self.store.now) and latest.seen_by(caller)

    def mutate(self, caller, allowed, **mutation):
        self.store.now += 10
        if allowed():
            self.store.write(mutation, caller=caller)
            return True
        with pytest.raises(LoreError) as refusal:
            self.store.write({"insert": {"type": 3, "data": "red"}}, mutation, caller=caller)
        assert refusal.value.code is Code.NOT_FOUND
        return False

    def add_version(self, memory_id, **changes):
        versions = self.model[memory_id]
        versions.append(replace(versions[-1], updated=self.store.now, **changes))

    @rule(
        caller=users,
        namespace=namespaces,
        data=texts,
        vector=vectors,
        tags=some.lists(some.sampled_from("xy"), max_size=2),
        private=some.booleans(),
        key=some.sampled_from(["", "", "k"]),
        ttl_ms=some.sampled_from([0, 0, 45]),
    )
    def insert(self, caller, namespace, data, vector, tags, private, key, ttl_ms):
        self.store.now += 10
        memory = rec.Memory(
            type=3, namespace=namespace, data=data, tags=tags, key=key, ttl_ms=ttl_ms
        )
        memory.visibility = rec.VISIBILITY_PRIVATE if private else rec.VISIBILITY_SHARED
        if vector:
            memory.embeddings.add(values=vector)
        (stored,) = self.store.write({"insert": memory}, caller=caller).records

        now = self.store.now
        owner = caller.user if private else None
        expires = now + ttl_ms if ttl_ms else np.inf
        # If the key's holder was noted as expired in this very millisecond, this comes after that.
        assert stored.updated == now or (key and stored.updated == now + 1)
        self.store.now = stored.updated
        version = Version(
            namespace, data, stored.updated, vector, tuple(tags), caller.user, owner, key, expires
        )
        for memory_id, (*_, old) in reversed(self.model.items()):
            if key and (old.namespace, old.key, old.owner) == (namespace, key, owner):
                if not old.live(now) and old.author != caller.user:
                    break  # a key that another user has let go makes a new memory
                self.model[memory_id].append(replace(version, author=old.author, edges=old.edges))
                assert stored.id == memory_id
                return
        self.last_id += 1
        assert stored.id == self.last_id
        self.model[stored.id] = [version]

    @precondition(lambda self: self.model)
    @rule(caller=users, number=picks, data=texts, vector=vectors)
    def update(self, caller, number, data, vector):
        target = self.pick(number)
        update = {"id": target, "data": data, "embeddings": [{"values": vector}] if vector else []}
        if self.mutate(caller, lambda: self.reachable(target, caller), update=update):
            self.add_version(target, data=data, vector=vector or self.model[target][-1].vector)

    @precondition(lambda self: self.model)
    @rule(caller=users, number=picks)
    def delete(self, caller, number):
        target = self.pick(number)
        if self.mutate(caller, lambda: self.reachable(target, caller), delete={"id": target}):
            self.add_version(target, deleted=True)

    @precondition(lambda self: len(self.model) > 1)
    @rule(caller=users, one=picks, other=picks)
    def relate(self, caller, one, other):
        source, target = self.pick(one), self.pick(other)
        old = self.model[source][-1]
        if source == target or old.namespace != self.model[target][-1].namespace:
            return

        def allowed():
            return self.reachable(source, caller) and self.reachable(target, caller)

        done = self.mutate(caller, allowed, relate={"from_id": source, "to_id": target})
        if done and target not in old.edges:
            self.add_version(source, edges=(*old.edges, target))

    @rule(namespace=namespaces, chance=some.integers(0, 3))
    def purge(self, namespace, chance):
        if chance == 3:
            self.store.call("purge", api.PurgeRequest(namespace=namespace))
            self.model = {i: v for i, v in self.model.items() if v[0].namespace != namespace}

    @rule(checkpoints=some.sampled_from(["kept", "lost", "damaged"]))
    def reopen(self, checkpoints):
        def meanwhile():
            for path in self.folder.glob("*/*.index"):
                if checkpoints == "lost":
                    path.unlink()
                elif checkpoints == "damaged":
                    path.write_bytes(path.read_bytes()[:-5] + b"xxxxx")

        self.store.reopen(meanwhile)

    @rule(caller=users, namespace=namespaces, back=some.integers(0, 100))
    def look_back(self, caller, namespace, back):
        self.compare(caller, namespace, self.store.now - back)

    @invariant()
    def the_present_agrees(self):
        for caller in (ANYONE, USERS[0]):
            for namespace in NAMESPACES:
                self.compare(caller, namespace, None)

    def compare(self, caller, namespace, as_of):
        store = self.store
        time = as_of or store.now
        known = {
            i: [v for v in versions if v.updated <= time] for i, versions in self.model.items()
        }
        expected = {
            i: versions[-1]
            for i, versions in known.items()
            if versions and versions[-1].live(time) and versions[-1].seen_by(caller)
            if versions[-1].namespace == namespace
        }
        where = {"namespace": namespace, "filter": {"as_of": as_of}}
        listed = store.call("scan", st.ScanRequest(limit=1000, **where), caller)
        assert list(listed.ids) == sorted(expected)

        everything = range(1, self.last_id + 2)
        for address in ({"ids": everything, "namespace": namespace}, {"locators": listed.locators}):
            read = st.ReadRequest(as_of=as_of, include_embeddings=True, **address)
            records = store.call("read", read, caller).records
            assert [record.id for record in records] == sorted(expected)
            for record in records:
                version = expected[record.id]
                assert (record.data, record.updated) == (version.data, version.updated)
                given = [version.vector] if version.vector else []
                assert [tuple(v.values) for v in record.embeddings] == given
                edges = [i for i in version.edges if self.model[i][-1].seen_by(caller)]
                assert [edge.to_id for edge in record.relationships] == edges

        tagged = api.CountRequest(namespace=namespace, filter={"as_of": as_of, "tags": ["x"]})
        assert store.call("count", tagged, caller).count == sum(
            "x" in v.tags for v in expected.values()
        )
        by_word = store.candidates(caller, text="red", limit=1000, **where)
        assert set(by_word.ids) == {i for i, v in expected.items() if "red" in v.data.split()}
        by_vector = store.candidates(caller, vector={"values": [1, 0, 0, 0]}, limit=1000, **where)
        cosines = {
            i: v.vector[0] / (np.linalg.norm(v.vector) or 1)
            for i, v in expected.items()
            if v.vector
        }
        found = dict(zip(by_vector.ids, by_vector.similarities, strict=True))
        assert found == pytest.approx(cosines, abs=1e-6)


TestStorageAgainstAModel = StorageAgainstAModel.TestCase
TestStorageAgainstAModel.settings = settings(max_examples=40, stateful_step_count=40)
