"""`loredb import` and `loredb export`, as a user runs them."""

import csv
import json
import sqlite3
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.harness.deployment import LOREDB
from bench.harness.host import user_environment
from loredb_client import Client, LoreError
from loredb_transfer import exporting
from loredb_transfer.importing.importer import Importer
from loredb_transfer.importing.servers import import_export
from tests.support import Wire, assistant, git, loredb, user, wait_for_model

MARCH_4 = 1_772_582_400_000  # of 2026
CLEAN = 'text,tags,date,importance\nCafé opens early,"a,b",2026-03-04,0.5\nSecond,,2026-03-25,\n'


@pytest.fixture
def run(team, project, tmp_path):
    """Gives the JSON that a command prints."""

    def loredb(*arguments, namespace=project):
        environment = user_environment(
            tmp_path, {"port": team.port, "token": "root", "namespace": namespace}
        )
        done = subprocess.run(
            [*LOREDB, *map(str, arguments), "--json"],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
        )
        reply = json.loads(done.stdout)
        assert done.returncode != reply["ok"], done.stderr
        return reply

    return loredb


@pytest.fixture
def client(team, project):
    return Client(port=team.port, token="root", namespace=project)


def counts(reply):
    return {name: n for name, n in reply.items() if type(n) is int and n}


def test_a_repository_gives_its_reasons_and_docs_and_later_only_what_is_new(
    run, client, team, tmp_path
):
    git(repo := tmp_path / "repo", "init")
    (repo / "db.py").write_text("pool = 4\n")
    (repo / "CLAUDE.md").write_text(
        "# Rules\n## Tests\nUse pytest.\n```sh\n# no heading\n```\n## Keys\npassword: hunter2\n"
    )
    git(repo, "add", ".")
    git(repo, "commit", "-m", "wip")
    (repo / "db.py").write_text("pool = 2\n")
    git(
        repo,
        "commit",
        "-am",
        "Shrink the pool\n\nThe proxy drops idle\nconnections beyond two.\n\nSigned-off-by: x",
    )
    assert counts(run("import", repo, "--dry-run")) == {"added": 3, "skipped": 1}
    assert client.count() == 0
    run("import", repo)
    wait_for_model(team, "root")
    best = client.recall("why do we keep so few database connections?").records[0]
    assert (best.data, best.tags) == (
        "Shrink the pool\nThe proxy drops idle connections beyond two.",
        ["db.py"],
    )
    assert [each.data for each in client.search(type="semantic")] == [
        "Rules › Tests\nUse pytest.\n```sh\n# no heading\n```",
        "Rules › Keys\npassword: [redacted]",
    ]

    git(repo, "revert", "--no-edit", "HEAD")
    (repo / "CLAUDE.md").write_text("# Rules\n## Tests\nUse unittest.\n")
    assert counts(run("import", repo)) == {
        "added": 1,
        "changed": 1,
        "unchanged": 1,
        "ended": 1,
        "skipped": 1,
    }
    assert [
        each.data[:6] for each in client.traverse(best.id, direction="in", kinds=["reverts"])
    ] == ["Shrink", "Revert"]
    context = client.recall("rules for tests and keys", type="semantic").context
    assert ("unittest" in context, "pytest" in context, "password" in context) == (
        True,
        False,
        False,
    )
    assert counts(run("import", repo)) == {"unchanged": 3, "skipped": 1}


def test_a_moved_file_ends_and_an_older_clone_undoes_nothing(run, client, tmp_path, monkeypatch):
    git(repo := tmp_path / "repo", "init")
    (repo / "CLAUDE.md").write_text("# Limits\n" + "Keep it small.\n" * 9 + "Max 10")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "one")
    git(tmp_path, "clone", repo, "older")
    run("import", repo)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
    (repo / "CLAUDE.md").write_text("# Limits\n" + "Keep it small.\n" * 9 + "Max 50")
    git(repo, "commit", "-am", "two")
    (repo / "scratch.md").write_text("untracked")
    run("import", repo)
    assert "pull first" in run("import", "older")["faults"][0]
    git(repo, "mv", "CLAUDE.md", "AGENTS.md")
    git(repo, "commit", "-m", "three")
    assert counts(run("import", repo)) == {"added": 1, "ended": 1, "skipped": 3}
    assert [each.data[-6:] for each in client.search() if not each.ended_at] == ["Max 50"]


def test_look_alike_rows_and_odd_dates_are_not_misread(run, client, tmp_path):
    dates = "Wed 04/03/2026", "04.03.2026", "2026-03-04 02:00 GMT+2", "00:00 4-3-2026"
    rows = [f"Renewed é,{n},{date}".encode() for n, date in enumerate(dates)]
    (tmp_path / "t.csv").write_bytes(b"\n".join([b"text,customer,date", *rows, b"\xc3,,"]))
    (tmp_path / "t.json").write_text('{"text":"outer","sessionId":"s","more":[{"text":"inner"}]}')
    assert run("import", "t.csv", "t.json", "--date-order", "dmy")["faults"][0].startswith(
        "t.csv:6"
    )
    found = [(each.data, each.occurred_at) for each in client.search()]
    assert found == [("Renewed é", MARCH_4)] * 4 + [("outer", None)]


def test_past_sessions_are_captured_as_the_hook_would(run, start, stored):
    (session := start("root")).say(
        user("We decided to use SQS for exports."), assistant("Understood.")
    )
    assert counts(run("import", session.transcript, "--dry-run")) == {"added": 2}
    assert stored() == []
    assert counts(run("import", session.transcript)) == {"added": 2}
    session.fire("Stop")
    assert counts(run("import", session.transcript)) == {"unchanged": 2}
    assert stored("bob") == ["We decided to use SQS for exports."]


def test_tables_as_people_save_them_are_the_same_table(run, client, tmp_path):
    european = "Our notes;;;\r\n\r\n Content ;TAGS;Created At;Importance\r\n"
    european += "Café opens early;a, b;04/03/2026;0,5\r\n;;;\r\nSecond;;25/03/2026;"
    entries = [
        {
            "Data": "Café opens early",
            "tags": ["a", "b"],
            "date": "March 4, 2026",
            "importance": "50%",
        },
        {"text": "Second", "date": 1_774_396_800},
    ]
    files = {
        "a.csv": CLEAN.encode(),
        "b.CSV": CLEAN.encode("utf-8-sig"),
        "c.tsv": CLEAN.replace(",", "\t").replace("a\tb", "a;b").encode("utf-16"),
        "d.csv": european.encode("cp1252"),
        "e.json": json.dumps({"notes": entries}, indent=1).encode(),
        "f.jsonl": "\n\n".join(map(json.dumps, entries)).encode(),
    }
    for name, raw in files.items():
        (tmp_path / name).write_bytes(raw)
    assert counts(run("import", *files)) == {"added": 2, "unchanged": 10}
    first = client.search()[0]
    assert (first.data, first.tags, first.occurred_at, first.importance) == (
        "Café opens early",
        ["a", "b"],
        MARCH_4,
        0.5,
    )


def test_bad_rows_are_named_and_the_rest_go_in(run, client, tmp_path):
    rows = [
        "text,date,importance",
        "fine,2026-03-04,",
        "unclear,04/03/2026,",
        "heavy,,7",
        "a,b,c,d",
        "vague,March,",
        '"cut',
    ]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    (tmp_path / "t.jsonl").write_text('{"text":"typed","type":"odd"}\n{"note":1}\n{"text":"cu')
    reply = run("import", "t.csv", "t.jsonl", "missing.md")
    faults = dict(fault.split(": ", 1) for fault in reply["faults"])
    causes = {
        "t.csv:3": "--date-order",
        "t.csv:4": "importance",
        "t.csv:5": "4 cells",
        "t.csv:6": "day, month and year",
        "t.csv:7": "cut off",
    }
    causes |= {
        "t.jsonl:1": "type",
        "t.jsonl:2": "no text",
        "t.jsonl:3": "cut off",
        "missing.md": "no such file",
    }
    assert {place: cause for place, cause in causes.items() if cause in faults[place]} == causes
    assert counts(reply) == {"added": 1, "refused": 9}
    assert run("import", "t.csv", "--date-order", "dmy")["added"] == 1
    assert [each.occurred_at for each in client.search()] == [MARCH_4] * 2


def test_a_live_server_is_moved_with_its_times_vectors_and_links(
    run, launch, client, tmp_path, project
):
    """LoreDB stands in for AegisDB here: only their common operations are used."""
    old = Wire(port := launch(embedding_dim=384).port, agent_id="old")
    old.ok("delete", id=old.put("gone"))
    first, second = old.put("first", embedding=[1] + [0] * 383), old.put("second", type="episodic")
    old.ok("relate", from_id=first, to_id=second, kind="then")
    command = "import", "--from-aegisdb", f"localhost:{port}", "--rename", f"old={project}"
    assert counts(run(*command)) == {"added": 2}
    assert counts(run(*command, "--only", "old")) == {"unchanged": 2}
    assert "is also the server" in loredb(*command, "--port", port).stderr
    ids = {
        int(row["old_id"]): int(row["id"])
        for row in csv.DictReader((tmp_path / "aegisdb-ids.csv").open())
    }
    moved = client.get(ids[first], include_embeddings=True)
    assert (moved.created, moved.embeddings[0][0]) == (old.get(first)["created"], 1)
    assert [each.data for each in client.traverse(moved.id, kinds=["then"])] == ["first", "second"]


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
        memories = list(exporting.histories(client, name, with_vectors=True))
        named = {
            versions[0]["id"]: (versions[0]["created"], versions[0]["data"])
            for versions in memories
        }
        for version in (version for versions in memories for version in versions):
            version["id"] = named[version["id"]]
            version["relationships"] = [
                (named[e["to_id"]], e["kind"]) for e in version.get("relationships", ())
            ]
        return sorted(json.dumps(versions, sort_keys=True) for versions in memories)

    @settings(max_examples=40)
    @given(st.lists(STEP, min_size=5, max_size=25))
    def check(steps):
        name, ids = f"n{next(numbers)}", [0]
        ann = Client(port=source, token="ann", namespace=name)
        for operation, content, new, one, other in steps:
            one, other = ids[-1 - one % len(ids)], ids[other % len(ids)]
            fields = {"id": one, "from_id": one, "to_id": other, "kind": "k", "helpful": True}
            try:
                if operation == "insert":
                    ids.append(ann.remember(**content | new).id)
                else:
                    ann.call(operation, **fields | (content if operation == "update" else {}))
            except LoreError:
                continue
        before, after = (Client(port=port, token="root") for port in (source, target))
        with (path := tmp_path / "export.jsonl").open("w") as file:
            exporting.write_jsonl(exporting.histories(before, name, with_vectors=True), file)
        for _ in range(2):
            import_export(path, importer := Importer(after, None), None, {})
            importer.flush()
            assert (importer.faults, exported(after, name)) == ([], exported(before, name))

    check()
