"""Both engines have the same tables, take whatever can be stored, and run the docs' examples."""

import csv
import io
import json
import os
import pty
import subprocess

import pytest

from bench.harness.deployment import LOREDB, clean_environment, free_port
from loredb.model.limits import MAX_TIME, MIN_TIME
from loredb_client import Client
from loredb_transfer.sql.embedded import answered
from loredb_transfer.sql.source import Source
from tests.support import ROOT, Wire, eventually, loredb, wait_for_model
from tests.system.docs.running import blocks_of

PAGE = (ROOT / "docs" / "sql.md").read_text()


def psql(url, statement):
    command = ["psql", url, "--csv", "--quiet", "--no-psqlrc", "--set=ON_ERROR_STOP=1"]
    script = f"SET search_path = loredb, public; {statement}"
    done = subprocess.run(command, input=script, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return list(csv.reader(io.StringIO(done.stdout)))


def embedded(client, statement):
    with answered(Source(client, None, include_private=False), statement) as (columns, rows, _):
        return [dict(zip(columns, row, strict=True)) for row in rows]


def test_the_examples_give_the_same_rows_in_psql_and_in_the_command(new_team, new_mirror):
    server = new_team(embedder="Xenova/all-MiniLM-L6-v2")
    mirror = new_mirror(server).start()
    ann = Client(port=server.port, token="ann", namespace="acme/api")
    ann.remember("Deploys go out on Tuesdays, by scripts/deploy.sh", tags=["release"])
    ann.remember("The cat sleeps on the warm printer")
    old = ann.remember("The queue is RabbitMQ", tags=["queue", "release"])
    ann.remember("The queue is Kafka", supersedes=[old.id])
    support = [{"user": "ann", "session": "s1", "time": 1000}]
    ann.remember("We ship a release each Tuesday", metadata={"note": {"support": support}})
    ann.put_document("customers", "acme", {"plan": "gold"})
    ann.append_message("chat", {"text": "hello"})
    ann.call("curate")
    wait_for_model(server, "root")
    mirror.says("following")
    eventually(lambda: len(mirror.query("SELECT DISTINCT memory_id FROM vectors")) == 6)

    for example in blocks_of(PAGE, "sql"):
        rows = psql(mirror.url, example)
        done = loredb("sql", "--all", "--format=csv", "-", stdin=example, **mirror.environment)
        assert list(csv.reader(io.StringIO(done.stdout))) == rows, done.stderr
        assert len(rows) > 1, example
    assert rows[1][1] == "We ship a release each Tuesday"  # which is nearest to the first
    for example in blocks_of(PAGE, "pgsql"):
        psql(mirror.url, example)

    server.stop()
    server.environment["LOREDB_EMBEDDER"] = "none"
    server.start()
    eventually(lambda: not mirror.query("TABLE vectors"))


def test_the_docs_name_the_columns_that_both_engines_have(new_team, new_mirror):
    server = new_team()
    mirror = new_mirror(server)
    mirror.catch_up()
    statement = """SELECT table_name, column_name FROM information_schema.columns
        WHERE table_schema IN ('loredb', 'main') AND table_name <> 'mirror'
        ORDER BY table_name, ordinal_position"""
    columns = mirror.query(statement)
    assert embedded(Client(port=server.port, token="reader"), statement) == columns
    names = {name for column in columns for name in column.values()}
    own = {"namespace_id", "removed"}
    assert {name for name in names if f"`{name}`" not in PAGE} == own


def test_whatever_a_writer_can_store_is_copied(new_team, new_mirror):
    server = new_team()
    root = Wire(server.port, token="root", agent_id="acme/api")
    text = "nul \0, written out \\u0000, both \\\0, '); DROP TABLE versions; -- $1 %s 🦦"
    misfits = [7, {"time": "x"}, {"time": 2**63, "user": {"a": 1}, "session": "\0"}]
    metadata = {"k\0": [2**64 - 1, 1e308, "\0"], "note": {"support": misfits}}
    root.put(text, metadata=metadata, occurred_at=MIN_TIME, ended_at=MAX_TIME, tags=['{"a",b}'])
    deep = "[" * 900 + "]" * 900
    for number, data in enumerate(["no JSON", '{"a":1e-999999}', '"\\ud800"', '"\\u0000"', deep]):
        root.put(data, collection="documents/odd", key=str(number))
    root.put("short-lived", ttl_ms=1)
    mirror = new_mirror(server)
    mirror.catch_up()

    client = Client(port=server.port, token="reader")
    for ask in (mirror.query, lambda statement: embedded(client, statement)):
        assert ask("SELECT data, tags FROM memories WHERE collection = ''") == [
            {"data": text.replace("\0", "\ufffd"), "tags": ['{"a",b}']}
        ]
        (row,) = ask("SELECT metadata FROM memories WHERE id = 1")
        assert row["metadata"]["k\ufffd"][::2] == [2**64 - 1, "\ufffd"]
        assert ask("SELECT session_id FROM support WHERE said_at > now()") == [
            {"session_id": "\ufffd"}
        ]
        values = [each["value"] for each in ask("SELECT value FROM documents ORDER BY key")]
        assert values == [None, {"a": 0}, None, "\ufffd", None]


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("DELETE FROM versions", "must be one SELECT"),
        ("SELECT 1; SELECT 2", "must be one SELECT"),
        ("SELECT text FROM memories", '"text" not found'),
        ("SELECT * FROM read_text('{file}')", "disabled"),
    ],
)
def test_a_wrong_query_is_refused_before_anything_is_copied(statement, said, tmp_path):
    file = tmp_path / "file"
    file.write_text("contents")
    done = loredb("sql", "-n", "any", statement.format(file=file), LOREDB_PORT=free_port())
    assert done.returncode == 1
    assert said in done.stderr


def test_the_command_prints_a_table_csv_or_json(launch):
    server = launch()
    wire = Wire(server.port, agent_id="shop")
    wire.put("=1+1 \x1b[2J", tags=["a"])
    wire.put("mine", visibility="private")
    wire.put("other", agent_id="other")

    def printed(*arguments):
        done = loredb("sql", "-n", "shop", *arguments, LOREDB_PORT=server.port)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    statement = "SELECT -id AS id, data, tags, key FROM memories ORDER BY 1 DESC"
    assert printed(statement).split()[4:] == ["-1", "=1+1", "\\x1b[2J", '["a"]']
    assert printed(statement, "--format=csv").splitlines()[1] == '-1,\'=1+1 \x1b[2J,"[""a""]",'
    assert json.loads(printed(statement, "--json", "--private")) == {
        "ok": True,
        "columns": ["id", "data", "tags", "key"],
        "rows": [[-1, "=1+1 \x1b[2J", ["a"], None], [-2, "mine", [], None]],
    }
    assert "the first 1,000 rows" in printed("SELECT * FROM range(1001)")


@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_no_format_lets_text_drive_a_terminal(launch, format):
    server = launch()
    Wire(server.port, agent_id="shop").put("before \x9b2J \u202e after")
    screen, terminal = pty.openpty()
    command = [*LOREDB, "sql", "-n", "shop", f"--format={format}", "SELECT data FROM memories"]
    environment = clean_environment({"LOREDB_PORT": str(server.port)})
    subprocess.run(command, stdout=terminal, env=environment, check=True)
    assert "before \\x9b2J \\u202e after" in os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)


def test_the_command_says_when_the_model_has_not_made_its_vectors(launch, tmp_path):
    server = launch(embedder=tmp_path)  # a folder with no model in it
    Wire(server.port, agent_id="shop").put("text")
    for table, is_said in (("vectors", True), ("memories", False)):
        done = loredb("sql", "-n", "shop", f"SELECT 1 FROM {table}", LOREDB_PORT=server.port)
        assert done.returncode == 0
        assert ("some vectors are missing" in done.stderr) == is_said
