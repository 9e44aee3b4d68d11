"""Moving in from other memory products, and from Jira."""

import json
import sqlite3

from loredb_client import Client
from tests.support import git
from tests.transfer.running import MARCH_4, counts, current, notes, reasons, write


def test_mem0(run, client, tmp_path):
    first = {"id": "a", "memory": "Prefers tabs", "user_id": "u1", "categories": ["style"]}
    first |= {"created_at": "2026-03-03T16:00:00-08:00", "metadata": None}
    replaced = {"id": "b", "memory": "Uses Vim", "replaced_by": "c", "updated_at": "2026-01-01"}
    expired = {"id": "d", "memory": "On leave", "expiration_date": "2020-01-01"}
    write(tmp_path, {"a.json": json.dumps({"results": [first, replaced, expired, {"id": "e"}]})})
    assert counts(run("import", "a.json", rehearsed=True)) == {
        "added": 2,
        "skipped": 1,
        "refused": 1,
    }
    (memory,) = current(client).values()
    assert (memory.occurred_at, memory.metadata["user_id"], memory.tags) == (
        MARCH_4,
        "u1",
        ["style"],
    )
    write(tmp_path, {"b.json": json.dumps([first | {"memory": "Prefers spaces"}])})
    assert counts(run("import", "b.json")) == {"changed": 1}


def test_the_mcp_memory_server(run, client, tmp_path):
    lines = [
        '{"type":"relation","from":"billing","to":"db","relationType":"depends_on"}',
        '{"type":"entity","name":"billing","entityType":"service","observations":["Runs on 8081"]}'
        '{"type":"entity","name":"db","entityType":"store","observations":null}',
        '{"type":"entity","name":"cut',
        '{"type":"entity","entityType":"service","observations":["Nameless"]}',
        '{"type":"relation","from":"billing","to":"unknown","relationType":"calls"}',
    ]
    write(tmp_path, {"memory.json": "\n".join(lines)})
    reply = run("import", "memory.json", rehearsed=True)
    assert counts(reply) == {"added": 5, "refused": 2}
    assert [fault.split(": ")[0] for fault in reply["faults"]] == ["memory.json:3", "memory.json:4"]
    found = current(client)
    assert {
        "billing: Runs on 8081",
        "billing depends on db",
        "billing calls unknown",
    } < found.keys()
    walked = client.traverse(found["billing: Runs on 8081"].id, depth=2)
    assert [each.data for each in walked[1:]] == ["billing (service)", "db (store)"]


def test_claude_mem_by_project_from_its_open_database_or_its_export(run, team, project, tmp_path):
    common = {"memory_session_id": "s", "project": "shop", "created_at_epoch": MARCH_4}
    observations = [
        common | {"id": 1, "type": "decision", "title": "Use SQS", "facts": '["It retries"]'},
        common | {"id": 2, "type": "sensitive", "title": "Layoffs in May", "facts": None},
        common
        | {"id": 3, "type": "bugfix", "title": "Fixed RSS", "facts": "[]", "project": "blog"},
    ]
    summaries = [common | {"id": 1, "request": "Speed up exports", "learned": "Add an index"}]
    database = sqlite3.connect(tmp_path / "claude-mem.db")
    database.execute("PRAGMA journal_mode = WAL")
    for table, rows in (("observations", observations), ("session_summaries", summaries)):
        database.execute(f"CREATE TABLE {table} ({', '.join(rows[0])})")
        places = ", ".join(f":{name}" for name in rows[0])
        database.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
    database.commit()
    git(shop := tmp_path / "shop", "init")
    write(shop, {".loredb.toml": f'namespace = "{project}"'})
    here = {"cwd": shop, "namespace": None, "token": "ann"}

    reply = run("import", "../claude-mem.db", rehearsed=True, **here)
    assert counts(reply) == {"added": 3, "skipped": 1}
    assert "--rename blog=NAMESPACE" in next(iter(reasons(reply, "skipped")))
    bob = Client(port=team.port, token="bob", namespace=project)
    assert {text: each.occurred_at for text, each in current(bob).items()} == {
        "Use SQS\n- It retries": MARCH_4,
        "Request: Speed up exports\nLearned: Add an index": MARCH_4,
    }
    export = {"exportedAt": "2026", "observations": observations, "summaries": summaries}
    write(tmp_path, {"export.json": json.dumps(export)})
    reply = run("import", "../export.json", "--rename", f"blog={project}-blog", **here)
    assert counts(reply) == {"added": 1, "unchanged": 3}
    assert list(current(bob, namespace=f"{project}-blog")) == ["Fixed RSS"]


def test_agentmemory(run, client, tmp_path):
    old = {"id": "1", "title": "Use Redis", "content": "Use Redis for jobs", "isLatest": False}
    new = {"id": "2", "type": "architecture", "title": "Queue", "content": "Use SQS", "strength": 7}
    new |= {"isLatest": True, "supersedes": ["1"], "createdAt": "2026-03-04T00:00:00Z"}
    export = {
        "version": "0.9",
        "exportedAt": "2026-04-01",
        "observations": {"s": [{"type": "file_read", "title": "Read a file"}]},
        "memories": [old, new],
        "lessons": [
            {"content": "Pin the SDK", "confidence": 0.8},
            {"content": "No", "deleted": True},
        ],
        "proceduralMemories": [{"name": "Release", "steps": ["Tag", "Push"]}],
        "pagination": {"hasMore": True},
    }
    write(tmp_path, {"a.json": json.dumps(export, indent=2)})
    reply = run("import", "a.json", rehearsed=True)
    assert (counts(reply), len(reasons(reply, "note"))) == ({"added": 4, "skipped": 2}, 1)
    found = current(client)
    assert set(found) == {"Queue\nUse SQS", "Pin the SDK", "Release\n1. Tag\n2. Push"}
    _, replaced = client.traverse(found["Queue\nUse SQS"].id, kinds=["supersedes"])
    assert (replaced.data, replaced.ended_at) == ("Use Redis for jobs", MARCH_4)


def test_jira(run, client, tmp_path):
    header = "Summary,Issue key,Status,Created,Labels,Labels,Description,Comment,Comment\n"
    row = 'Exports time out,OPS-12345,{},04/Mar/26 12:00 AM,db,slow,"It scans,\nall of it",'
    row += "05/Mar/26 9:05 AM;dev1;Add an index; then retry,06/Mar/26 1:00 PM;dev2;Done\n"
    write(tmp_path, {"Jira.csv": (header + row.format("Open")).encode("utf-8-sig")})
    assert counts(run("import", "Jira.csv", token="ann")) == {"added": 1}
    write(tmp_path, {"Jira (1).csv": header + row.format("Closed")})
    assert counts(run("import", "Jira (1).csv", token="bob")) == {"refused": 1}
    assert counts(run("import", "Jira (1).csv", token="ann")) == {"changed": 1}
    issue = client.get(key="OPS-12345")
    assert (issue.tags, issue.occurred_at) == (["db", "slow"], MARCH_4)
    assert issue.data == (
        "OPS-12345: Exports time out\nClosed\nIt scans,\nall of it\n"
        "Comment (dev1, 05/Mar/26 9:05 AM): Add an index; then retry\n"
        "Comment (dev2, 06/Mar/26 1:00 PM): Done"
    )
    assert not notes(client)


def test_agentmemorys_other_projects_stay_out_and_stop_no_deletion(run, client, project, tmp_path):
    git(shop := tmp_path / "shop", "init")
    write(shop, {".loredb.toml": f'namespace = "{project}"'})
    export = {
        "exportedAt": "2026",
        "sessions": [{"id": "s", "project": "blog"}],
        "summaries": [{"sessionId": "s", "title": "Of the blog"}],
    }
    for is_deleted, expected in ((False, ["Pin the SDK"]), (True, [])):
        lessons = [{"content": "Pin the SDK", "project": "shop", "deleted": is_deleted}]
        write(tmp_path, {"a.json": json.dumps(export | {"lessons": lessons})})
        run("import", "../a.json", cwd=shop, namespace=None)
        assert list(current(client)) == expected
