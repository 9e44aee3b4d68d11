"""Whatever is written, erased and killed meanwhile, a mirror ends up equal to an export."""

import json
import random
from datetime import timedelta

import pytest

from tests.support import Wire, eventually, loredb
from tests.system.sql.mirroring import EPOCH, exported, mirrored

NAMESPACES = ("acme/api", "acme/web", "elsewhere")
ROUNDS = 6
STEPS_A_ROUND = 130


class Team:
    """Two users and an admin, who make random requests. Some are refused, as they should be."""

    def __init__(self, port, seed):
        self.random = random.Random(seed)
        self.wires = {user: Wire(port, token=user) for user in ("ann", "bob", "root")}
        self.made = []  # each memory's id, namespace and author
        self.texts = 0
        self.succeeded = set()

    def step(self):
        weights = {
            self.insert: 8,
            self.keyed_insert: 4,
            self.edit: 4,
            self.flip_visibility: 4,
            self.relate: 6,
            self.unrelate: 1,
            self.delete: 2,
            self.undo: 1,
            self.erase: 2,
            self.curate: 0.3,
        }
        (action,) = self.random.choices(list(weights), weights.values())
        if len(self.made) < 5:
            action = self.insert
        if action()["ok"]:
            self.succeeded.add(action.__name__)

    def text(self):
        self.texts += 1
        return f"Fact <{self.texts}> is about src/file{self.random.randrange(12)}.py"

    def insert(self, **fields):
        choose = self.random.choice
        namespace = choose(NAMESPACES)
        user = choose(["ann", "bob"])
        fields |= {
            "type": "semantic",
            "data": self.text(),
            "tags": self.random.sample(["a", "b", "c"], self.random.randrange(3)),
            "visibility": choose(["shared", "shared", "private"]),
            "metadata": choose([None, {"tries": [1, 2.5]}]),
            "importance": choose([None, 0.25]),
            "embedding": choose([None, [self.texts, 0, 0, 1]]),
        }
        reply = self.wires[user].send("insert", agent_id=namespace, **fields)
        if reply["ok"] and "collection" not in fields:
            self.made.append((reply["record"]["id"], namespace, user))
        return reply

    def keyed_insert(self):
        choose = self.random.choice
        more = choose([{"trim_history": True}, {"occurred_at": self.texts}, {"collection": "own"}])
        return self.insert(key=choose("xy"), **more)

    def on_a_memory(self, operation, **fields):
        memory_id, namespace, author = self.random.choice(self.made[-40:])
        return self.wires[author].send(operation, agent_id=namespace, id=memory_id, **fields)

    def edit(self):
        trims = self.random.random() < 0.3
        return self.on_a_memory("update", data=self.text(), trim_history=trims)

    def flip_visibility(self):
        return self.on_a_memory("update", visibility=self.random.choice(["shared", "private"]))

    def relate(self, **fields):
        source, namespace, author = self.random.choice(self.made[-20:])
        target = self.random.choice([each for each, home, _ in self.made if home == namespace][-4:])
        fields["kind"] = self.random.choice(["", "supersedes", "derived_from"])
        wire = self.wires[author]
        return wire.send("relate", agent_id=namespace, from_id=source, to_id=target, **fields)

    def unrelate(self):
        return self.relate(remove=True)

    def delete(self):
        return self.on_a_memory("delete")

    def undo(self):
        return self.on_a_memory("undo")

    def erase(self):
        return self.on_a_memory("erase")

    def curate(self):
        return self.wires["root"].send("curate", agent_id=self.random.choice(NAMESPACES))


@pytest.mark.parametrize(
    ("seed", "wiring", "token", "flags"),
    [(1, "serve", "root", []), (2, "apart", "bob", ["--private"])],
)
def test_the_tables_equal_an_export(new_team, new_mirror, seed, wiring, token, flags):
    server = new_team(wiring)
    team = Team(server.port, seed)
    root = team.wires["root"]
    mirror = new_mirror(server, *flags, token=token)
    # Without --private, an admin's mirror has what a user sees who has written nothing.
    viewer = token if flags else root.ok("token_add", namespace="*", scope="ro", name="x")["token"]

    for round_number in range(ROUNDS):
        mirror.start()
        if round_number % 2:  # in the others, it starts or takes its snapshot amid the writes
            mirror.says("following")
        killed_at = team.random.randrange(STEPS_A_ROUND // 2, STEPS_A_ROUND)
        for step in range(STEPS_A_ROUND):
            team.step()
            if step == killed_at:
                mirror.kill()
        if round_number == 0:
            root.ok("namespace_rename", old_name="elsewhere", new_name="acme/moved")
        if round_number == 2:
            root.ok("purge", agent_id="acme/web")
    assert len(team.succeeded) == 10

    mirror.catch_up()
    expected = exported(server, viewer)
    assert mirrored(mirror) == expected
    assert any(each["collection"] == "_entities" and each["edges"] for each in expected.values())

    everything = mirror.everything()
    kept = str(expected)
    gone = [mark for number in range(team.texts) if (mark := f"<{number + 1}>") not in kept]
    assert len(gone) > 50
    assert [mark for mark in gone if mark in everything] == []

    ids = {memory_id for memory_id, _ in expected}
    edges = mirror.query("SELECT from_id, to_id FROM edge_changes")
    assert {end for edge in edges for end in edge.values()} <= ids
    reader = Wire(server.port, token=viewer)
    check_the_present(mirror, reader)
    times = sorted(version["updated"] for version in expected.values())
    for time in team.random.sample(times, 12):
        check_as_of(mirror, reader, time)
        check_as_of(mirror, reader, time - 1)

    statement = "SELECT id, version, data FROM versions ORDER BY id, version"
    done = loredb("sql", "--all", "--json", *flags, statement, **mirror.environment)
    rows = [[*place, version["data"]] for place, version in sorted(expected.items())]
    assert json.loads(done.stdout)["rows"] == rows


def check_the_present(mirror, reader):
    live = reader.ok("list_memories", limit=1000, include_embeddings=True)["records"]
    of_default = "JOIN memories ON id = memory_id WHERE collection = ''"
    tags = mirror.query(f"SELECT id, tag FROM tags {of_default}")
    assert {(row["id"], row["tag"]) for row in tags} == {
        (record["id"], tag) for record in live for tag in record["tags"]
    }
    vectors = mirror.query(f"SELECT id, embedding::real[] FROM vectors {of_default}")
    records = [reader.get(record["id"], include_embeddings=True) for record in live]
    assert {row["id"]: row["embedding"] for row in vectors} == {
        record["id"]: record["embedding"] for record in records if "embedding" in record
    }
    assert not mirror.query(
        "SELECT 1 FROM vectors WHERE memory_id NOT IN (SELECT id FROM memories)"
    )

    ids = {record["id"] for record in live}
    edges = mirror.query("SELECT * FROM edges WHERE from_id = ANY(%s)", list(ids))
    assert {(edge["from_id"], edge["to_id"], edge["kind"]) for edge in edges} == {
        (edge["from_id"], edge["to_id"], edge.get("kind", ""))
        for record in records
        for edge in record.get("relationships", ())
        if edge["to_id"] in ids
    }


def check_as_of(mirror, reader, time):
    moment = EPOCH + timedelta(milliseconds=time)
    rows = mirror.query("SELECT id, data FROM memories_as_of(%s) WHERE collection = ''", moment)
    records = reader.ok("list_memories", as_of=time, limit=1000)["records"]
    assert {row["id"]: row["data"] for row in rows} == {r["id"]: r["data"] for r in records}


def test_an_imported_link_arrives_with_the_memory_that_it_leads_to(new_team, new_mirror):
    server = new_team()
    ann = Wire(server.port, token="ann", agent_id="acme/api")
    content = {"content": {"type": "semantic", "data": "text"}}
    mirror = new_mirror(server)
    ann.ok("ingest", items=[{"origin": "a", "steps": [content, {"link": {"origin": "b"}}]}])
    mirror.catch_up()
    ann.ok("ingest", items=[{"origin": "b", "steps": [content]}])
    mirror.catch_up()
    assert len(mirror.query("TABLE edges")) == 1
    assert mirrored(mirror) == exported(server, "reader")


def test_readers_see_only_whole_commits_and_whole_snapshots(new_team, new_mirror):
    server = new_team()
    root = Wire(server.port, token="root", agent_id="acme/api")
    large = [{"data": "long " * 400}] * 1000  # which takes several responses
    root.put_many(large)
    mirror = new_mirror(server)
    mirror.catch_up()
    mirror.query("CREATE VIEW public.mine AS SELECT id, namespace FROM memories")
    mirror.query("GRANT SELECT ON memories TO PUBLIC")
    mirror.start().says("following")

    states = set()

    def shows(namespace, count):
        rows = mirror.query("SELECT namespace, count(*) FROM mine GROUP BY 1")
        state = tuple(tuple(row.values()) for row in rows)
        states.add(state)
        return state == ((namespace, count),)

    root.put_many(large)
    eventually(lambda: shows("acme/api", 2000))
    root.ok("namespace_rename", old_name="acme/api", new_name="acme/new")
    eventually(lambda: shows("acme/new", 2000))
    assert states <= {(("acme/api", 1000),), (("acme/api", 2000),), (("acme/new", 2000),)}
    assert mirror.query("SELECT has_table_privilege('public', 'memories', 'SELECT') AS may")[0][
        "may"
    ]
