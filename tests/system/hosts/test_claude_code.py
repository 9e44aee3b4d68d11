import os
import sys
from pathlib import Path

from tests.support import ROOT, Wire, wait_for_model

DECISION = "We decided to use Zanzibar-7 for the export queue, because Redis lost jobs."
PROMPT = "Which queue should the new export job use?"


def test_a_decision_reaches_a_teammates_model_and_no_other_project(claude, clone, server):
    ann, bob = clone("ann", "shop"), clone("bob", "shop")
    assert "Zanzibar-7" not in claude(*bob, "-p", PROMPT)
    claude(*ann, "-p", f"My landlord called. {DECISION}")
    sent = claude(*bob, "-p", PROMPT)
    assert (sent.count(DECISION), "landlord" in sent) == (1, False)
    assert "Zanzibar-7" not in claude(*clone("bob", "blog"), "-p", PROMPT)

    claude(*ann, "-p", "ok", "--continue", "--fork-session")
    claude(*ann, "-p", "/compact", "--continue")
    assert Wire(server.port, token="root").ok("count", type="semantic")["count"] == 1


def test_the_tools_work_and_runs_finish_without_a_server(claude, clone, server):
    ann = clone("ann", "shop")
    calls = [
        ("mcp__loredb__memory_save", {"text": "The linter is Quokka-3", "tags": ["node.js"]}),
        ("Bash", {"command": "ls nowhere"}),
    ]
    claude(*ann, "-p", "Go on", tool_calls=calls)
    search = [("mcp__loredb__memory_search", {"tags": ["node.js"]})]
    assert r"\"text\":\"The linter is Quokka-3\"" in claude(*ann, "-p", "Go on", tool_calls=search)

    server.stop()
    assert "unavailable" in claude(*ann, "-p", DECISION, tool_calls=search)
    server.start()
    wait_for_model(server, "root")
    assert DECISION in claude(*ann, "-p", PROMPT)


def test_the_plugin_installs_from_this_repository(claude, clone):
    ann = clone("ann", "shop", agents="")
    path = f"{Path(sys.executable).parent}:{os.environ['HOSTS_BIN']}:/usr/bin:/bin"
    claude(*ann, "plugin", "validate", ROOT / "plugins/claude-code")
    claude(*ann, "plugin", "marketplace", "add", ROOT)
    claude(*ann, "plugin", "install", "loredb@loredb")
    assert "memory_save" in claude(*ann, "-p", DECISION, PATH=path)
    assert DECISION in claude(*ann, "-p", PROMPT, PATH=path)
