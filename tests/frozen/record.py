"""Freezes this version, in a folder named after it: `make freeze`."""

import json
import shutil
import tarfile
import tempfile
from pathlib import Path

import httpx
from langgraph.checkpoint.base import empty_checkpoint

from bench.harness.deployment import Deployment
from loredb import __version__
from loredb_client import Client
from loredb_client.langgraph import LoreSaver, LoreStore
from tests.frozen.recording import KEY, SETTINGS
from tests.frozen.surface import surface
from tests.support import Wire, loredb, wait_for_model

MARCH, APRIL, MAY = 1_741_000_000_000, 1_743_700_000_000, 1_746_300_000_000
CENTURY_MS = 3_000_000_000_000
TURNS = [{"id": "t1", "kind": "user", "text": "From now on, always lint before you commit."}]
CORRECTION = "No. A k8s deploy on a Friday ruined our weekend."
PEER = {"user": "web", "link": "frozen"}
STEPS = [{"time": MARCH, "content": {"type": "episodic", "data": "Imported"}}]


def ask(operation, token="web", **fields):
    return {"operation": operation, "token": token, "agent_id": "shop"} | fields


def admin(operation, **fields):
    return {"operation": operation, "token": "root"} | fields


def put(data, **fields):
    return ask("insert", **{"type": "semantic", "data": data} | fields)


# Ids count from 1, so the order matters.
WRITES = [
    *(admin("token_add", namespace="shop", name=n, new_token=n) for n in ("web", "pay", "gone")),
    admin("token_revoke", id="283bb9deef02"),
    put("Orders live in Postgres", tags=["db"], importance=0.9, embedding=[1, 0, 0, 0]),
    put("Grüße, 世界\x00", type="episodic", session_id="s", source="a.md", metadata={"n": [1]}),
    put("The lead works at A", key="employer", occurred_at=MARCH, confidence=0.5),
    put("The lead works at B", key="employer", occurred_at=MAY),
    put("Only for me", visibility="private", ttl_ms=CENTURY_MS, pinned=True),
    ask("insert", records=[{"type": "procedural", "data": text} for text in ("Drop", "Erase")]),
    ask("update", id=1, data="Orders live in Postgres 16", expected_version=1),
    ask("relate", from_id=1, to_id=2, kind="about", occurred_at=MARCH),
    ask("delete", id=6),
    ask("undo", id=6),
    ask("delete", type="procedural", tags=["none"]),
    ask("delete", id=6),
    ask("erase", id=7),
    put("A note", type="working", session_id="s"),
    ask("list_working", session_id="s"),
    ask("promote", session_id="s", working_id=1),
    put("The timeout in api/main.py is 30 seconds"),
    put("The timeout in api/main.py is 45 seconds"),
    ask("relate", from_id=10, to_id=9, kind="conflicts"),
    put("We ship on Tuesdays", embeddings=[[0, 1, 0, 0], [0, 0, 1, 0]]),
    put("We ship on Tuesdays."),
    ask("capture", session_id="monday", turns=TURNS),
    ask("ingest", items=[{"origin": "old/1", "steps": STEPS}]),
    ask("feedback", id=1, helpful=True),
    ask(
        "transact",
        conditions=[{"collection": "jobs", "key": "job/7", "version": 0}],
        writes=[
            {"insert": {"type": "semantic", "collection": "jobs", "key": "job/7", "data": "x"}}
        ],
    ),
    ask("curate"),
    ask("resolve", id=10, other_id=9, keep_both=True),
    ask("undo", id=10),
    ask("consolidate"),
    ask("forget", dry_run=True),
    put("Elsewhere", token="root", agent_id="old"),
    admin("namespace_rename", old_name="old", new_name="new"),
    admin("purge", namespace="new"),
]
READS = [
    admin("ping"),
    ask("whoami"),
    admin("token_list"),
    admin("namespace_list"),
    ask("export", history=True),
    ask("export", token="pay"),
    ask("get", key="employer", valid_at=APRIL),
    ask("history", id=6),
    ask("count", tags=["db"]),
    ask("search", query="postgres", track_usage=False, explain=True),
    ask("search", embedding=[0, 0, 1, 0], top_k=1, track_usage=False),
    ask("recall", query="orders", track_usage=False, top_k=1),
    ask("briefing", track_usage=False, budget_tokens=0),
    ask("traverse", id=2, direction="in"),
    ask("list_memories", collection="jobs", key_prefix="job/"),
    ask("list_memories", collection="_archive"),
    ask("changes", since=0),
    ask("conflicts"),
    ask("capture", session_id="monday", turns=TURNS, dry_run=True),
    ask("ingest", items=[{"origin": "old/1", "steps": STEPS}], dry_run=True),
    ask("get", id=7),
    ask("get", id=5, token="pay"),
    ask("count", token="gone"),
    ask("update", id=2, data="Rewritten"),
    ask("update", id=1, data="Stale", expected_version=1),
    ask("insert", type="semantic", request_id="r1"),
    ask("stats"),
]
OTHERS = [
    ask("wiki"),
    ask("report"),
    ask("predicates"),
    admin("audit", limit=2),
    admin("cluster_status"),
    admin("stats"),
    admin("snapshot", name="frozen"),
]

# Of what only the data directories hold, as its writes depend on their replies.
STORED_READS = [
    ask("vocabulary_list"),
    ask("search", query="kubernetes", track_usage=False),
    ask("review"),
    ask("sessions"),
    ask("shown", session_id="friday"),
    ask("erasures"),
    ask("list_versions", deleted=True),
    ask("sync_read", peer=PEER, after=""),
]


def record(path, server, requests):
    wire = Wire(server.port)
    with path.open("w") as file:
        for request in requests:
            reply = wire.raw(json.dumps(request).encode() + b"\n")
            reply |= {"snapshot": "a path"} if "snapshot" in reply else {}
            print(json.dumps({"request": request, "reply": reply}), file=file)


def store_through_the_client(client):
    client.put_document("services", "billing", {"team": "pay"})
    client.append_message("deploys", {"service": "billing"})
    LoreStore(client).put(("drafts",), "plan", {"text": "ship it"})
    checkpoint = empty_checkpoint() | {"channel_values": {"trail": ["drafted"]}}
    LoreSaver(client).put({"configurable": {"thread_id": "7"}}, checkpoint, {}, {})


def distil_and_sync(wire):
    turns = [{"id": "t2", "kind": "user", "text": CORRECTION}]
    updated = wire.get(1)["updated"]
    shown = {"time": MAY, "occasion": "prompt", "memories": [{"id": 1, "updated": updated}]}
    wire.ok("capture", session_id="friday", turns=turns, injections=[shown])
    note = {"do": "add", "kind": "rule", "text": "Never deploy to k8s on a Friday."}
    note |= {"when": "deploying", "area": "Releases", "quotes": [CORRECTION], "general": True}
    task = wire.ok("distil_next", ended_session_id="friday", idle_ms=86_400_000)["task"]
    answer = json.dumps({"task": task, "changes": [note]})
    assert wire.ok("distil_submit", answer=answer)["added"]
    wire.ok("vocabulary_set", term="k8s", synonyms=["kubernetes"])
    wire.ok("sync_read", peer=PEER, after="")  # which gives each memory its sync record


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if Path(member.name).name.startswith("LOG") else member  # it names the machine


def freeze(release, scratch):
    with Deployment(scratch / "wire", "serve", embedder="none", **SETTINGS).running() as server:
        record(release / "exchanges.jsonl", server, WRITES + READS + OTHERS)
        names = surface(httpx.get(f"http://127.0.0.1:{server.http_port}/metrics").text)
        (release / "surface.txt").write_text("".join(f"{each}\n" for each in sorted(set(names))))
        export = "export", release / "export.jsonl", "--namespace=shop"
        loredb(*export, LOREDB_PORT=server.port, LOREDB_TOKEN="root").check_returncode()

    (key := scratch / "key").write_text(KEY)
    for name, flags in (("plain", []), ("encrypted", [f"--encryption-key-file={key}"])):
        with Deployment(scratch / name, "serve", **SETTINGS).running(*flags) as server:
            wait_for_model(server, "root")
            record(scratch / "unused", server, WRITES)
            store_through_the_client(Client(port=server.port, token="web", namespace="shop"))
            distil_and_sync(Wire(server.port, token="web", agent_id="shop"))
            wait_for_model(server, "root")
            record(release / f"{name}.jsonl", server, READS + STORED_READS)
            Wire(server.port, token="root").ok("snapshot", name="frozen")
            server.stop()
        shutil.move(server.data_dir / "snapshots/frozen", scratch / name / "snapshot")
        with tarfile.open(release / f"{name}.tar.gz", "w:gz") as archive:
            for folder in ("data", "snapshot"):
                archive.add(scratch / name / folder, folder, filter=anonymous)


if __name__ == "__main__":
    (release := Path(__file__).with_name(__version__)).mkdir()  # never over a released one
    with tempfile.TemporaryDirectory() as scratch:
        freeze(release, Path(scratch))
    print(release)
