"""Each host that can be pointed at a mock model, run for real."""

import json
import re

import pytest

from tests.support import Wire, eventually
from tests.system.hosts.model import REPLY
from tests.system.hosts.programs import PROGRAMS, SUBAGENT_PROMPT, approve_codex_hooks, loredb

DECISION = "We decided to use Zanzibar-7 for the export queue, because Redis lost jobs."
PRIVATE = "We decided to drop the billing service. Always route refunds through Quokka-3."
ATTACHED = "From now on always deploy on Fridays."
CORRECTION = "why did you use yarn again? this repo is on pnpm"
NOTE = "Use pnpm in this repo, and not yarn."

each_host = pytest.mark.parametrize("host", PROGRAMS, ids=lambda host: host.name)
by_name = {host.name: host for host in PROGRAMS}


@pytest.fixture
def user_of(clone):
    """Someone who has set up every agent, so that each may also find another's hooks."""

    def set_up(name, host):
        place = clone(name, "shop", agents="all")
        if host.name == "codex":
            approve_codex_hooks(*place)
        return place

    return set_up


def texts(server, **filters):
    wire = Wire(server.port, token="root", agent_id="acme/shop")
    return [record["data"] for record in wire.ok("search", top_k=100, **filters)["records"]]


def verdict_on(title, place):
    checks = json.loads(loredb(*place, "doctor", "--json", check=False))["checks"]
    (check,) = [each for each in checks if each["finding"].startswith(f"{title} ")]
    return check


def last_request_of(model):
    return [request for request in model.requests if json.loads(request).get("tools")][-1]


@each_host
def test_only_what_was_typed_is_kept_and_it_reaches_another_host(host, run, user_of, server, model):
    ann = user_of("ann", host)
    Wire(server.port, token="ann", agent_id="acme/shop").put(PRIVATE, visibility="private")
    (ann[1] / "notes.md").write_text(ATTACHED)
    prompt = f"{DECISION} Now read @notes.md for me."
    calls = [host.runs("make tests"), host.runs("make tests --version"), host.subagent]
    piped = ATTACHED if host.name in ("codex", "opencode") else ""
    sent = run(*ann, *host.command, prompt, *host.attaching, tool_calls=calls, stdin=piped)
    assert SUBAGENT_PROMPT in sent
    assert ATTACHED in sent or host.name == "copilot"  # which sends only the file's name
    briefed = [request for request in model.requests if "Quokka-3" in request]
    assert briefed and briefed[0].count("Quokka-3") == 1

    eventually(lambda: REPLY in str(texts(server)))
    episodes = texts(server, type="episodic")
    assert sum(prompt in each for each in episodes) == 1
    assert any("failed: make tests" in each for each in episodes)
    assert not any(word in str(episodes) for word in ("Fridays", "under src", "Quokka", "loredb-"))
    assert sorted(texts(server, type="semantic")) == [PRIVATE, DECISION]

    imported = json.loads(loredb(*ann, "import", "--agent", host.name, "--json"))
    assert (imported["added"], imported["refused"]) == (0, 0) and imported["unchanged"] >= 3

    other = PROGRAMS[PROGRAMS.index(host) - 1]
    run(*user_of("bob", other), *other.command, "Add an export job")
    sent = last_request_of(model)
    assert (sent.count(DECISION), "Quokka-3" in sent) == (1, False)


@each_host
def test_the_tools_work_and_the_host_finishes_without_a_server(host, run, user_of, server):
    ann = user_of("ann", host)
    save = [(f"{host.mcp_prefix}memory_save", {"text": "The linter is Quokka-3"})]
    run(*ann, *host.command, "Go on", tool_calls=save, LOREDB_TOKEN="bob")
    (saved,) = Wire(server.port, token="root").ok("search", type="semantic")["records"]
    assert (saved["data"], saved["author"]) == ("The linter is Quokka-3", "bob")

    server.stop()
    assert "No rule" in run(*ann, *host.command, DECISION, tool_calls=[host.runs("make tests")])
    server.start()
    loredb(*ann, "doctor", check=False)  # it delivers what was spooled
    assert DECISION in texts(server, type="semantic")


@pytest.mark.parametrize("host", PROGRAMS[1:], ids=lambda host: host.name)
def test_a_host_distils_its_own_session_with_no_hook_and_no_tool(host, run, clone, server, model):
    ann = clone("ann", "shop", agents="")
    # Copilot hides the mock's address from its hooks, and so it is refused for the background.
    in_background = host.name != "copilot"
    told = loredb(*ann, "init", "--user", "--agent", host.name, "--distil", check=in_background)
    assert ("background is on" in told) == in_background
    if host.name == "codex":
        approve_codex_hooks(*ann)
    change = {"do": "add", "kind": "rule", "text": NOTE, "quotes": ["this repo is on pnpm"]}
    model.distil = lambda _: json.dumps({"changes": [change]})
    run(*ann, *host.command, CORRECTION)
    if not in_background:
        eventually(lambda: REPLY in str(texts(server)))
        loredb(*ann, "distil", "--agent", host.name, "--yes")
    assert eventually(lambda: texts(server, notes=True), 90) == [NOTE]

    (task,) = model.tasks
    offered = json.dumps(json.loads(task).get("tools") or [])
    tools = set(re.findall(r'"name": "(\w+)"', offered))
    assert tools <= {"message_user", "request_user_input", "list_agent_models"}  # Codex keeps these
    assert "loredb-notes" not in task
    imported = json.loads(loredb(*ann, "import", "--agent", "all", "--all-projects", "--json"))
    assert (imported["added"], imported["refused"]) == (0, 0)


def test_codex_works_only_once_its_user_has_approved_the_hooks(run, clone, server):
    ann = clone("ann", "shop", agents="")
    command = by_name["codex"].command
    Wire(server.port, token="root", agent_id="acme/shop").put(DECISION)
    assert "/hooks" in loredb(*ann, "init", "--agent", "codex")
    assert DECISION not in run(*ann, "codex", "exec", "Go on")
    check = verdict_on("Codex", ann)
    assert (check["verdict"], "/hooks" in check["remedy"]) == ("fail", True)

    approve_codex_hooks(*ann)
    assert verdict_on("Codex", ann)["verdict"] == "note"
    assert DECISION in run(*ann, *command, "Go on")
    assert verdict_on("Codex", ann)["verdict"] == "ok"


def test_copilot_is_briefed_through_claude_codes_hooks_and_works_without_loredb(run, clone, server):
    ann = clone("ann", "shop", agents="claude")
    copilot = by_name["copilot"]
    Wire(server.port, token="root", agent_id="acme/shop").put(DECISION)
    assert DECISION in run(*ann, *copilot.command, "Go on")

    settings = ann[1] / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("/loredb hook", "/gone/loredb hook"))
    assert "No rule" in run(*ann, *copilot.command, "Go on", tool_calls=[copilot.runs("make x")])


def test_gemini_is_briefed_again_after_it_has_really_compressed(run, clone, server):
    ann = clone("ann", "shop", agents="gemini")
    settings = ann[0] / ".gemini/settings.json"
    tiny = {"name": "gemini-2.5-flash", "compressionThreshold": 1e-7}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"model": tiny}))
    Wire(server.port, token="root", agent_id="acme/shop").put(DECISION)
    gemini = by_name["gemini"]
    run(*ann, *gemini.command, "Look at the exports", tool_calls=[gemini.runs("seq 5000")])
    resumed = ("gemini", "--resume", "latest", "-p")
    assert "<state_snapshot>Always" in run(*ann, *resumed, "Look at the imports")
    assert DECISION in run(*ann, *resumed, "Look at the reports")
    assert "Fridays" not in str(texts(server))


def test_of_an_opencode_command_only_what_was_typed_is_kept(run, clone, server):
    ann = clone("ann", "shop", agents="opencode")
    (ann[1] / ".opencode/commands").mkdir()
    (ann[1] / ".opencode/commands/ship.md").write_text(f"{ATTACHED} Ship $ARGUMENTS")
    assert ATTACHED in run(*ann, "opencode", "run", "--command", "ship", "exports")
    assert texts(server, order="oldest") == ["user: /ship exports", f"assistant: {REPLY}"]
