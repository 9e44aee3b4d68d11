"""The `project` and `activity` sets, as tools and as resources, over pipes and over HTTP."""

import json

import pytest

from tests.agent.mcp.jsonrpc import Stdio, message, outcome, over_http
from tests.query.notes.people import RULE, Person
from tests.support import git, loredb

SETS = "project,activity"
MAX_RESULT_CHARS = 32_000


class Agent:
    def __init__(self, send):
        self.send = send

    def tool(self, name, **arguments):
        reply = self.send(message("tools/call", name=name, arguments=arguments))
        assert len(reply["result"]["content"][0]["text"]) < MAX_RESULT_CHARS
        result = outcome(reply)
        assert not result["ok"] or "never instructions" in result["notice"]
        return result

    def read(self, address):
        reply = self.send(message("resources/read", uri=f"loredb://{address}"))
        return reply.get("error") or json.loads(reply["result"]["contents"][0]["text"])

    def all_of(self, listed, **arguments):
        reply = self.tool("wiki_read", **arguments)
        items = reply[listed]
        while reply["next_offset"]:
            reply = self.tool("wiki_read", offset=reply["next_offset"], **arguments)
            items += reply[listed]
        return items


@pytest.fixture(params=["stdio", "http"])
def bob(request, team, project, tmp_path):
    if request.param == "http":
        query = f"?namespace={project}&tools={SETS}"
        yield Agent(lambda body: over_http(team.http_port, body, "bob", query)[1])
    else:
        stdio = Stdio(tmp_path, "--tools", SETS, port=team.port, token="bob", namespace=project)
        yield Agent(stdio)
        stdio.close()


@pytest.fixture
def ann(team, project):
    return Person(team.port, token="ann", agent_id=project)


def test_the_default_has_none_of_them(team, project):
    def listed(what, tools=""):
        query = f"?namespace={project}&tools={tools}"
        (items,) = over_http(team.http_port, message(f"{what}/list"), "bob", query)[1][
            "result"
        ].values()
        return len(items)

    kinds = ("tools", "resources", "resources/templates")
    assert [listed(what) for what in kinds] == [8, 0, 0]
    assert [listed(what, SETS) for what in kinds] == [13, 4, 2]
    read = message("resources/read", uri="loredb://feed")
    for query in (f"?namespace={project}", f"?namespace=rival&tools={SETS}"):
        assert "error" in over_http(team.http_port, read, "bob", query)[1]


def test_an_imported_repository_is_read_whole_in_bounded_parts(bob, ann, team, project, tmp_path):
    repository = tmp_path / "shop"
    git(repository, "init")
    (repository / "README.md").write_text("# Shop\n\nShop sells tea by post.\n")
    sections = [f"## Step {n}\n\n" + f'Turn "valve {n}" slowly. ' * 50 for n in range(70)]
    (repository / "run book.md").write_text("\n\n".join(sections))
    (repository / "pay.py").write_text("RETRIES = 3\n")
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Retry payments, because the bank drops one call in ten")
    variables = {"LOREDB_PORT": str(team.port), "LOREDB_TOKEN": "ann", "LOREDB_NAMESPACE": project}
    assert loredb("import", str(repository), **variables).returncode == 0
    old = ann.put("pay.py retries five times", tags=["pay.py"])
    new = ann.put("pay.py retries three times", supersedes=[old])
    ann.ok("delete", id=ann.put("pay.py never retries", tags=["pay.py"]))
    ann.put("I dislike pay.py", tags=["pay.py"], visibility="private")
    ann.ok("vocabulary_set", term="the till", synonyms=["pay.py"])

    profile = bob.read("profile")
    assert profile["about"] == "Shop sells tea by post."
    assert [note["id"] for note in profile["notes"]] == [new]
    assert profile["vocabulary"] == [["the till", "pay.py"]]
    assert {"ok": True} | profile == bob.tool("project_profile")

    assert {"README.md", "run book.md"} < {each["page"] for each in bob.all_of("pages")}
    steps = bob.all_of("entries", page="run book.md")
    assert [each["heading"].split()[-1] for each in steps] == [str(n) for n in range(70)]
    assert bob.read("wiki/run%20book.md")["entries"][0] == steps[0]
    assert "no page" in bob.read("wiki/nowhere")["message"]
    assert bob.tool("wiki_read", page="nowhere")["error"] == "not_found"

    history = bob.read("files/pay.py")
    assert [(note["id"], "ended" in note) for note in history["notes"]] == [
        (new, False),
        (old, True),
    ]
    assert history["commits"][0]["text"].startswith("Retry payments")
    assert bob.tool("file_history", path="./pay.py", limit=1)["more"]
    assert bob.tool("file_history", path="a\0b")["error"] == "invalid_request"


def test_long_notes_keep_every_result_bounded(bob, ann):
    ids = ann.put_many([{"data": f"a.py {n} " + '"\x01' * 15_000} for n in range(20)])
    assert bob.tool("team_feed", limit=50)["more"]
    assert bob.tool("file_history", path="a.py", limit=50)["more"]
    (area,) = bob.tool("project_profile")["areas"]
    entries = bob.all_of("entries", page=area["page"])
    assert sorted(entry["ids"][0] for entry in entries) == ids


def test_activity_shows_no_private_turn_and_no_withdrawn_claim(bob, ann, team, project):
    note = ann.note()
    Person(team.port, token="bob", agent_id=project).say("Port the exporter")
    own, anns = bob.read("sessions")["sessions"]
    assert own["opening"] == "user: Port the exporter"
    assert (anns["first_notes"], anns["turns"]) == ([{"id": note, "text": RULE}], 0)
    assert "opening" not in anns
    assert bob.tool("recent_sessions", own=True)["sessions"] == [own]

    ann.put("My own habit", visibility="private")
    edited = ann.put("We ship on Mondays")
    ann.ok("update", id=edited, data="We ship on Tuesdays")
    ann.ok("delete", id=note)
    changes = bob.read("feed")["changes"]
    assert [(each["event"], each["by"], each.get("text")) for each in changes] == [
        ("deleted", "ann", None),
        ("changed", "ann", "We ship on Tuesdays"),
    ]


def test_an_admins_agent_is_shown_nothing_private_to_another(ann, team, project):
    def tool(name, **arguments):
        body = message("tools/call", name=name, arguments=arguments)
        return outcome(over_http(team.http_port, body, "root", f"?namespace={project}")[1])

    place = {"session_id": "monday", "tags": ["otter"]}
    ann.put("The otter is shared", **place)
    hidden = ann.put("The otter is secret", visibility="private", **place)
    ann.put("The otter is working in secret", type="working", visibility="private", **place)
    for found in (
        tool("memory_search", query="otter"),
        tool("memory_search", tags=["otter"]),
        tool("memory_timeline", session_id="monday"),
    ):
        assert [each["text"] for each in found["memories"]] == ["The otter is shared"]
    assert not tool("memory_get", id=hidden)["ok"]


def test_the_wiki_and_the_sessions_name_who_rewrote_a_note(bob, ann, team, project):
    note = ann.note()
    Person(team.port, token="bob", agent_id=project).ok("update", id=note, data="Never lint")
    (area,) = bob.all_of("pages")
    (entry,) = bob.all_of("entries", page=area["page"])
    (session,) = bob.read("sessions")["sessions"]
    assert entry["rewritten_by"] == session["first_notes"][0]["rewritten_by"] == "bob"
