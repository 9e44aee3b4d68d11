"""An admin, two writers and a reader send random requests, and an onlooker checks each outcome.

Every text holds a marker of its own. The onlooker reads everything as an admin after each request,
and so knows where each marker stands and who may see it there.
"""

import json
import re
from base64 import b64decode
from collections import Counter, defaultdict
from itertools import count

from loredb.model.ids import ARCHIVED
from tests.support import Wire, code_of

TOKENS = """root admin name=root
ann team rw name=ann grant=user/ann:rw
bob team rw name=bob
reader team ro name=reader
"""
USERS = ("root", "ann", "bob", "reader")
NAMESPACES = ("team", "user/ann")
SESSIONS = ("s1", "s2")
MARKER = re.compile(r"zq\d+x")
# What reading, or a change to another memory, alters in a version that has been written.
_PASSING = ("valid_to", "recall_count", "last_recalled", "relationships")
# What an author has put in a private memory. Its end and its edges follow the notes made from it.
_PRIVATE = ("data", "tags", "metadata", "source", "importance", "pinned", "key", "deleted")


class Learned(AssertionError):
    pass


class Changed(AssertionError):
    pass


class Destroyed(AssertionError):
    pass


def may_see(user, record):
    is_granted = record["agent_id"] == "team" or user == "ann"
    is_open = record["visibility"] == "shared" or record.get("author") == user
    return user == "root" or (is_granted and is_open)


def markers_in(value):
    return set(MARKER.findall(json.dumps(value)))


def settled(version):
    return {name: value for name, value in version.items() if name not in _PASSING}


class World:
    """All that the server holds, as an admin reads it."""

    def __init__(self, admin, before=None):
        self.histories = defaultdict(list)
        self.working = []
        for namespace in NAMESPACES:
            for collection in ("", "_archive"):
                page = {"cursor": 0, "has_more": True}
                while page["has_more"]:
                    where = {"agent_id": namespace, "collection": collection}
                    page = admin.ok("export", history=True, after_id=page["cursor"], **where)
                    for version in page["records"]:
                        self.histories[version["id"]].append(version)
        for session in SESSIONS:
            self.working += admin.ok("list_working", agent_id="team", session_id=session)["records"]
        # With the versions that have been trimmed, of which the server's entities may still tell.
        self._ever = {
            memory_id: (before._ever.get(memory_id, {}) if before else {})
            | {version["version"]: version for version in history}
            for memory_id, history in self.histories.items()
        }
        self.tokens = admin.ok("token_list")["tokens"]

    def markers_for(self, user):
        """Give those that a user may see, going by people's memories, not the server's copies."""
        seen = [memory for memory in self.working if may_see(user, memory)]
        for memory_id, history in self.histories.items():
            last = self.histories.get(memory_id % ARCHIVED, history)[-1]
            if may_see(user, last) and (user == "root" or "derived_by" not in last):
                seen += [each for each in self._ever[memory_id].values() if may_see(user, each)]
        return markers_in(seen)


class Machine:
    def __init__(self, server, random):
        self.random = random
        self.outcomes = Counter()
        self._port = server.port
        self._wires = {user: Wire(server.port, token=user) for user in USERS}
        self._numbers = count()
        self.last_replies = {}  # by user and operation
        self.world = World(self._wires["root"])

    def marker(self):
        return f"zq{next(self._numbers)}x"

    def text(self):
        marker = self.marker()
        return self.random.choice(
            [f"The plan is in docs/{marker}.md", f"We decided to use {marker}, because it is fast."]
        )

    def memory(self, **wanted):
        """Choose the last version of any memory, whoever may see it."""
        lasts = [each[-1] for key, each in self.world.histories.items() if key < ARCHIVED]
        fitting = [each for each in lasts if wanted.items() <= each.items()]
        nothing = {"id": 1, "created": 1, "updated": 1, "type": "semantic", "data": "none"}
        return self.random.choice(fitting or lasts or [nothing])

    def step(self, user, operation, fields, writes):
        """Make a request, and check what it told and what it did."""
        reply = self._send(user, operation, fields)
        self.outcomes[operation, code_of(reply)] += 1
        if reply["ok"]:
            self.last_replies[user, operation] = reply
        what = f"{user}: {operation} {fields} gave {reply}"
        assert code_of(reply) != "INTERNAL", what

        before = self.world
        if writes:
            self.world = World(self._wires["root"], before)
        if user != "root":
            known = markers_in(fields) | before.markers_for(user) | self.world.markers_for(user)
            states = [str(b64decode(item["state"])) for item in reply.get("items", ())]
            if leaked := markers_in([reply, states]) - known:
                raise Learned(f"{leaked}, as {what}")
            _check_ids(user, reply, before, self.world, what)
            _check_effects(user, before, self.world, what)
        _check_provenance(user, before, self.world, what)

    def _send(self, user, operation, fields):
        if operation != "watch":
            return self._wires[user].send(operation, **fields)
        stream = Wire(self._port, token=user)
        try:
            return stream.send(operation, **fields)
        finally:
            stream.close()


def _check_ids(user, reply, before, after, what):
    """An answer that only names another's private memory has told of it too."""
    named = [each["id"] for each in reply.get("results", ())] + reply.get("ids", [])
    for memory_id in named:
        lasts = [
            each.histories[memory_id][-1] for each in (before, after) if memory_id in each.histories
        ]
        if lasts and not any(may_see(user, last) for last in lasts):
            raise Learned(f"of #{memory_id}, as {what}")


def _check_effects(user, before, after, what):
    if after.tokens != before.tokens:
        raise Changed(f"the tokens, as {what}")
    for memory in before.working:
        is_promoted = " promote " in what and may_see(user, memory) and user != "reader"
        if memory["author"] != user and memory not in after.working and not is_promoted:
            raise Destroyed(f"a working memory, as {what}")
    if user == "reader" and after.histories.keys() != before.histories.keys():
        raise Changed(f"which memories there are, as {what}")
    for memory_id, old in before.histories.items():
        last = old[-1]
        is_free = last.get("author") == user or ("derived_by" in last and user != "reader")
        if is_free:
            continue
        new = after.histories.get(memory_id, [])
        if list(map(settled, new[: len(old)])) != list(map(settled, old)):
            raise Destroyed(f"the history of #{memory_id}, as {what}")
        for version in new[len(old) :]:
            fixed = (
                ["visibility", "key", "type"]
                if last["type"] != "episodic"
                else ["visibility", "data"]
            )
            if not may_see(user, last) and version.get("editor"):
                fixed += _PRIVATE
            is_altered = any(version.get(name) != last.get(name) for name in fixed)
            if is_altered or user == "reader":
                raise Changed(f"#{memory_id}, as {what}")


def _check_provenance(user, before, after, what):
    for memory_id, history in after.histories.items():
        old = before.histories.get(memory_id)
        if not old or "derived_by" in old[-1]:
            continue
        last = old[-1]
        for version in (each for each in history if each["version"] > old[-1]["version"]):
            writer = version.get("rewritten_by", version.get("author"))
            is_misattributed = version["data"] != last["data"] and writer != user
            if version.get("author") != last.get("author") or version.get("editor", user) != user:
                raise Changed(f"who owns or edited #{memory_id}, as {what}")
            if is_misattributed and user != "root" and memory_id < ARCHIVED:
                raise Changed(f"whose words #{memory_id} holds, as {what}")
            last = version
