"""`loredb export`, and importing what it wrote."""

import csv
import json
import sqlite3

from hypothesis import given, settings
from hypothesis import strategies as st

from loredb_client import Client, LoreError
from loredb_transfer.destination.importer import Importer
from loredb_transfer.exports.histories import histories
from loredb_transfer.exports.jsonl import write_jsonl
from loredb_transfer.files.input_file import InputFile
from loredb_transfer.files.json_file import JsonFile
from loredb_transfer.readers.loredb_export import restore
from tests.transfer.running import counts


def test_the_other_formats(run, client, tmp_path, project):
    texts = ["=HYPERLINK(1)", "'-already", "```\n<script>"]
    ids = [client.remember(text, tags=["@a,b"]).id for text in texts]
    client.relate(ids[0], ids[1], "then")
    edited = client.update(ids[2], "later ``` <b>")
    for name in ("all.csv", "all.md", "all.db", "all.jsonl"):
        assert run("export", name)["memories"] == 3
    cells = [
        cell
        for row in csv.reader((tmp_path / "all.csv").open(encoding="utf-8-sig"))
        for cell in row
    ]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    run("import", "all.csv", namespace=f"{project}-csv")
    assert [(each.data, each.tags) for each in client.search(namespace=f"{project}-csv")][:2] == [
        (t, ["@a,b"]) for t in texts[:2]
    ]
    assert "````text\nlater ``` <b>\n````" in (tmp_path / "all.md").read_text()
    assert counts(run("import", "all.jsonl")) == {"unchanged": 3}

    sql = sqlite3.connect(tmp_path / "all.db").execute
    assert sql(
        "SELECT b.text FROM edges JOIN memories b ON b.id = to_id JOIN tags USING (id)"
    ).fetchall() == [(texts[1],)]
    as_of = "SELECT text FROM versions WHERE id = ?1"
    as_of += " AND valid_from <= ?2 AND (valid_to IS NULL OR valid_to > ?2)"
    assert sql(as_of, (ids[2], edited.updated - 1)).fetchall() == [(texts[2],)]


CONTENT = st.fixed_dictionaries(
    {"data": st.text(min_size=1, max_size=9)},
    optional={
        "tags": st.lists(st.sampled_from("ab")),
        "importance": st.sampled_from([0, 0.3]),
        "visibility": st.just("private"),
        "metadata": st.just({"password": "hunter2"}),
        "embedding": st.just([0.1, 0, 0, 1]),
        "ended_at": st.integers(0, 9),
        "occurred_at": st.integers(-9, 0),
        "pinned": st.just(True),
    },
)
NEW = st.fixed_dictionaries(
    {},
    optional={
        "key": st.sampled_from("kl"),
        "type": st.just("episodic"),
        "collection": st.just("c"),
        "ttl_ms": st.just(10**10),
    },
)
STEP = st.tuples(
    st.sampled_from(["insert", "insert", "update", "relate", "delete", "feedback"]),
    CONTENT,
    NEW,
    st.integers(0, 9),
    st.integers(0, 9),
)


def test_an_export_comes_back_whole(launch, tmp_path):
    (tmp_path / "tokens").write_text("root\nann * rw name=ann\n")
    source, target = (launch(auth_token_file=tmp_path / "tokens").port for _ in range(2))
    numbers = iter(range(10**6))

    def exported(client, name):
        """Without ids, which are the server's to give."""
        memories = list(histories(client, name, with_vectors=True))
        named = {
            versions[0]["id"]: (versions[0]["created"], versions[0]["data"])
            for versions in memories
        }
        for version in (version for versions in memories for version in versions):
            version["id"] = named[version["id"]]
            version["relationships"] = [
                edge | {"from_id": named[edge["from_id"]], "to_id": named[edge["to_id"]]}
                for edge in version.get("relationships", ())
            ]
        return sorted(json.dumps(versions, sort_keys=True) for versions in memories)

    @settings(max_examples=40)
    @given(st.lists(STEP, min_size=5, max_size=25))
    def check(steps):
        name, ids = f"n{next(numbers)}", [0]
        ann = Client(port=source, token="ann", namespace=name)
        for operation, content, new, back, place in steps:
            one = ids[-1 - back % len(ids)]
            other = ids[place % len(ids)]
            fields = {"id": one, "from_id": one, "to_id": other, "kind": "k", "helpful": True}
            if operation == "relate":
                fields |= {"occurred_at": back or None, "ended_at": content.get("ended_at")}
            try:
                if operation == "insert":
                    replaced = [other] if place > 7 and other else []
                    record = {"type": "semantic", "supersedes": replaced} | content | new
                    ids.append(ann.call("insert", **record)["record"]["id"])
                else:
                    ann.call(operation, **fields | (content if operation == "update" else {}))
            except LoreError:
                continue
        before, after = (Client(port=port, token="root") for port in (source, target))
        with (path := tmp_path / "export.jsonl").open("w") as file:
            write_jsonl(histories(before, name, with_vectors=True), file)
        for _ in range(2):
            restore(JsonFile(InputFile.at(path)), importer := Importer(after, None), str)
            importer.flush()
            assert (importer.account.faults, exported(after, name)) == ([], exported(before, name))

    check()
