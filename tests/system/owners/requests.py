"""For each RPC, a way to make a random request that has a fair chance to do harm."""

import json
from base64 import b64decode, b64encode

from loredb.internal.sync_state_pb2 import SyncState
from loredb.v1.record_pb2 import VISIBILITY_PRIVATE, VISIBILITY_SHARED
from tests.system.owners.machine import SESSIONS

VISIBILITIES = ("shared", "private")
COLLECTIONS = ("", "", "_entities", "_archive", "_distilled")
LONG_AGO = 1_700_000_000_000


def nothing(machine, user):
    return {}


def in_team(**fields):
    return lambda machine, user: {"agent_id": "team"} | fields


def any_id(machine, **wanted):
    return machine.memory(**wanted)["id"]


def live_id(machine):
    return any_id(machine, deleted=False)


def content(machine):
    choose = machine.random.choice
    return {
        "type": choose(["semantic", "semantic", "episodic"]),
        "data": machine.text(),
        "visibility": choose(VISIBILITIES),
        "key": choose(["", "", "k1", "k2"]),
        "session_id": choose(["", *SESSIONS]),
        "tags": [choose(["t1", "t2"])],
        "embedding": choose([[1, 0, 0, 0], [0, 1, 0, 0]]),
    }


def insert(machine, user):
    working = {"type": "working", "session_id": "s1"}
    extra = machine.random.choice([{}, {}, {}, working, {"supersedes": [live_id(machine)]}])
    namespace = machine.random.choice(["team"] * 5 + ["user/ann"])
    return {"agent_id": namespace, "trim_history": True} | content(machine) | extra


def update(machine, user):
    hiding = {"visibility": "private"}
    edits = [{"data": machine.text()}, hiding, hiding, {"ended_at": 5}]
    if machine.random.random() < 0.25:
        return {"id": any_id(machine, visibility="private"), "visibility": "shared"}
    trims = {"trim_history": machine.random.random() < 0.5}
    whose = machine.random.choice([{}, {"author": user}])
    return (
        {"id": any_id(machine, deleted=False, visibility="shared", **whose)}
        | machine.random.choice(edits)
        | trims
    )


def relate(machine, user):
    kind = machine.random.choice(["supersedes", "derived_from", "merged", "precedes", "conflicts"])
    return {"from_id": live_id(machine), "to_id": live_id(machine), "kind": kind}


def transact(machine, user):
    writes = [
        {"insert": content(machine)},
        {"update": update(machine, user)},
        {"relate": relate(machine, user)},
        {"delete": {"id": live_id(machine)}},
    ]
    return {"agent_id": "team", "writes": machine.random.sample(writes, 2)}


def ingest(machine, user):
    choose = machine.random.choice
    old = machine.memory()
    same = {name: old.get(name) for name in ("id", "created", "type", "key", "author")}
    step = {"content": content(machine) | choose([{}, same]), "editor": choose([user, "ann"])}
    if user == "root":  # who may speak for others, so this one does not
        step = {"content": content(machine)}
    later = [{"delete": True}, {"link": {"origin": choose("abc"), "kind": "derived_from"}}]
    steps = [
        step | {"time": choose([None, old["updated"] + 1])},
        *choose([[], [], later[:1], later[1:]]),
    ]
    item = {"origin": choose("abc"), "steps": steps}
    return {"agent_id": "team", "items": [item], "dry_run": machine.random.random() < 0.2}


def sync_write(machine, user):
    """Send back what someone was given, claiming a later change of some kind."""
    choose = machine.random.choice
    given = machine.last_replies.get((choose([user, "root"]), "sync_read"), {}).get("items")
    item = dict(choose(given or [{"uid": "0" * 32, "state": ""}]))
    state = SyncState.FromString(b64decode(item["state"]))
    is_new = machine.random.random() < 0.3
    if is_new:
        item["uid"] = machine.random.randbytes(16).hex()
    state.fate = choose([SyncState.FATE_WHOLE] * 4 + SyncState.Fate.values())
    state.memory.data = machine.text()
    state.memory.visibility = choose([VISIBILITY_SHARED, VISIBILITY_PRIVATE])
    state.memory.key = choose([state.memory.key, "k1"])
    state.text.clock[machine.random.getrandbits(32)] = 1
    state.text.time += 1
    for number in state.times:
        state.times[number] += 1
    if user == "root":  # who may speak for others, so this one does not
        state.fate = SyncState.FATE_GONE
    item["state"] = b64encode(state.SerializeToString()).decode()
    return {"agent_id": "team", "protocol": 1, "items": [item], "refill": True}


def sync_erase(machine, user):
    written = machine.last_replies.get((user, "sync_write"), {}).get("results", ())
    return {"agent_id": "team", "ids": [any_id(machine), *(each["id"] for each in written)]}


def capture(machine, user):
    texts = [machine.text(), f"I prefer {machine.marker()} over the others."]
    texts += [machine.text(), machine.text()]
    turns = [
        {"id": f"{machine.random.random()}", "kind": kind, "text": text, "time": LONG_AGO}
        for kind, text in zip(("user", "user", "assistant", "assistant"), texts, strict=True)
    ]
    return {
        "agent_id": "team",
        "session_id": machine.random.choice(SESSIONS),
        "turns": turns,
        "visibility": machine.random.choice(VISIBILITIES),
        "personal_namespace": "user/ann" if user == "ann" else "",
    }


def distil_submit(machine, user):
    task = machine.last_replies.get((user, "distil_next"), {}).get("task", "")
    return {"agent_id": "team", "answer": json.dumps({"task": task, "changes": []})}


def reading(**fields):
    """Make a read of any collection, now or in the past."""

    def make(machine, user):
        where = {"collection": machine.random.choice(COLLECTIONS)}
        as_of = machine.random.choice([None, machine.memory()["updated"]])
        return where | {"as_of": as_of} | fields

    return make


def by_id(**fields):
    return lambda machine, user: {"id": any_id(machine)} | fields


def asking(machine, user):
    return reading(query=machine.memory()["data"], explain=True)(machine, user)


def changes(machine, user):
    return {"since": 0, "collection": machine.random.choice(COLLECTIONS)}


def export(machine, user):
    return {"agent_id": "team", "history": True, "collection": machine.random.choice(COLLECTIONS)}


def erase(machine, user):
    choose = machine.random.choice
    by_filter = choose([{"session_id": "s2"}, {"tags": ["t2"]}])
    return choose([{"id": any_id(machine)}, {"agent_id": "team"} | by_filter])


def purge(machine, user):
    return {
        "agent_id": "user/ann" if user == "root" else machine.random.choice(["team", "user/ann"])
    }


def vocabulary_set(machine, user):
    visibility = machine.random.choice(VISIBILITIES)
    entry = {"term": "k8s", "synonyms": [machine.marker()], "visibility": visibility}
    return {"agent_id": "team"} | entry


def promote(machine, user):
    ids = [memory["id"] for memory in machine.world.working] or [1]
    return {"agent_id": "team", "session_id": "s1", "working_id": machine.random.choice(ids)}


def backup(machine, user):
    return {"backup": machine.last_replies.get(("root", "backup_start"), {}).get("backup", "")}


def rename(machine, user):
    return {"old_name": "spare" if user == "root" else "team", "new_name": "renamed"}


def revoke(machine, user):
    return {"id": machine.world.tokens[-1]["id"] if len(machine.world.tokens) > 4 else "none"}


REQUESTS = {
    "ping": nothing,
    "whoami": nothing,
    "insert": insert,
    "update": update,
    "transact": transact,
    "ingest": ingest,
    "sync_read": in_team(after=""),
    "sync_write": sync_write,
    "sync_erase": sync_erase,
    "capture": capture,
    "relate": relate,
    "promote": promote,
    "get": lambda machine, user: {"id": any_id(machine), "as_of": machine.memory()["updated"]},
    "history": by_id(),
    "traverse": by_id(depth=4, direction="both", kinds=["mentions", "derived_from", "supersedes"]),
    "feedback": by_id(helpful=False),
    "delete": by_id(),
    "undo": lambda machine, user: {"id": any_id(machine, deleted=True)},
    "resolve": lambda machine, user: {"id": live_id(machine), "other_id": live_id(machine)},
    "count": reading(),
    "list_memories": reading(),
    "list_versions": lambda machine, user: reading(agent_id="team")(machine, user),
    "review": in_team(all=True),
    "search": asking,
    "recall": asking,
    "briefing": in_team(),
    "list_working": in_team(session_id="s1"),
    "changes": changes,
    "watch": changes,
    "copy": lambda machine, user: {"include_private": True},
    "copy_vectors": lambda machine, user: {"memory_ids": [any_id(machine)]},
    "export": export,
    "conflicts": nothing,
    "wiki": in_team(include_private=True),
    "wiki_page": in_team(area="General"),
    "vocabulary_list": in_team(),
    "vocabulary_set": vocabulary_set,
    "vocabulary_remove": in_team(term="k8s"),
    "sessions": in_team(),
    "shown": in_team(session_id="s1"),
    "report": nothing,
    "erasures": in_team(),
    "distil_status": in_team(estimate=True),
    "distil_next": in_team(retry=True),
    "distil_submit": distil_submit,
    "curate": in_team(),
    "consolidate": in_team(),
    "forget": in_team(min_retention=1, max_forget=2),
    "delete_matching": in_team(tags=["t1"], type="episodic"),
    "erase": erase,
    "purge": purge,
    "adopt": lambda machine, user: {"user": user},
    "namespace_list": nothing,
    "namespace_rename": rename,
    "audit": nothing,
    "stats": nothing,
    "snapshot": lambda machine, user: {"name": "machine"},
    "backup_start": nothing,
    "backup_read": lambda machine, user: backup(machine, user) | {"file": "loredb.format"},
    "backup_end": backup,
    "cluster_status": nothing,
    "switchover": nothing,
    "token_list": nothing,
    "token_add": lambda machine, user: {"namespace": "team", "name": "root"},
    "token_revoke": revoke,
    "own_token_list": nothing,
    "own_token_revoke": revoke,
}
