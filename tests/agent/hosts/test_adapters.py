"""Each host's events and transcripts, through the real hook. tests/system/hosts runs the hosts."""

import json
import shutil

import pytest

from loredb_agent.hook.injection import frame
from loredb_agent.hosts import NAMES, host_named
from tests.agent.hosts.codex import Codex
from tests.agent.hosts.copilot import Copilot, VsCode
from tests.agent.hosts.cursor import Cursor
from tests.agent.hosts.gemini import Gemini
from tests.agent.hosts.opencode import OpenCode
from tests.support import Wire, eventually, git

FIXTURES = (Codex, Gemini, Copilot, VsCode, Cursor, OpenCode)
RULE = "From now on always use pnpm, never yarn."
PRIVATE = "We decided to drop the billing service. Always route refunds through the ledger."
REPLY = "The lock file is now written by pnpm, and the build passes."


def each(*fixtures):
    return pytest.mark.parametrize("fixture", fixtures, ids=lambda fixture: fixture.name)


@pytest.fixture
def play(team, project, tmp_path):
    git(tmp_path / "my.shop", "init")
    (tmp_path / "ann").mkdir()

    def session(fixture, **settings):
        usual = {"port": team.port, "token": "ann", "namespace": project}
        usual["personal_namespace"] = f"{project}-ann"
        return fixture(tmp_path / "ann", tmp_path / "my.shop", **usual | settings)

    return session


@pytest.fixture
def ann(team, project):
    return Wire(team.port, token="ann", agent_id=project)


@pytest.fixture
def turns(stored):
    return lambda: stored(type="episodic", order="oldest")


def test_every_host_that_has_events_has_a_fixture():
    hooked = {name for name in NAMES if host_named(name).moments}
    assert hooked == {"claude"} | {fixture.name for fixture in FIXTURES}


@each(*FIXTURES)
def test_a_session_is_briefed_and_only_typed_words_are_kept(fixture, play, ann, turns, stored):
    ann.put(PRIVATE, visibility="private")
    host = play(fixture)
    assert PRIVATE in host.start()
    ann.put("Make wakes Quokka-3.", tags=["run:make all"])
    host.prompt(RULE)
    assert "Quokka-3" in host.command("make all", 2)
    host.command("make all -j1", 0)
    host.subagent()
    host.reply(REPLY)

    commands = ["failed: make all", "passed: make all -j1"] if fixture.records_exit_codes else []
    assert turns() == [f"user: {RULE}", *commands, f"assistant: {REPLY}"]
    assert sorted(stored("bob")) == [RULE, "Make wakes Quokka-3."]
    observed = ann.ok("list_working", session_id=host.id)["records"]
    outcomes = {record["data"].partition("\n")[0].rpartition(": ")[2] for record in observed}
    assert outcomes == ({"failed", "ok"} if fixture.knows_exit_codes else {"outcome unknown"})

    again = json.loads(host.loredb("import", "--agent", fixture.name, "--json").stdout)
    assert (again["added"], again["unchanged"], again["refused"]) == (0, len(turns()) + 1, 0)


@each(*FIXTURES)
def test_past_sessions_go_to_their_own_project(fixture, play, turns, project, tmp_path):
    host = play(fixture, hooks="off")
    host.environment.pop("LOREDB_NAMESPACE")
    (host.folder / ".loredb.toml").write_text(f'namespace = "{project}"')
    host.start()
    host.prompt(RULE)
    host.subagent()
    host.reply(REPLY)
    kept_in = host.transcript.parent
    host.folder = tmp_path / "blog"
    git(host.folder, "init")
    assert "1 session ran in other folders" in host.loredb("import", "--agent", "all").stderr
    assert turns() == []
    assert host.loredb("import", "--agent", "all", "--all-projects").returncode == 0
    assert turns() == [f"user: {RULE}", f"assistant: {REPLY}"]
    assert "0 added, 3 unchanged" in host.loredb("import", kept_in).stdout


@each(Codex, Gemini, Copilot, OpenCode)
def test_a_rewind_takes_back_its_rule(fixture, play, stored):
    host = play(fixture)
    host.start()
    host.prompt("We decided to use MongoDB for orders.")
    host.reply(REPLY)
    assert "MongoDB" in play(fixture, token="bob", personal_namespace="").start()
    host.rewind()
    host.prompt(RULE)
    host.reply(REPLY)
    briefing = play(fixture, token="bob", personal_namespace="").start()
    assert (RULE in briefing, "MongoDB" in briefing) == (True, False)


@each(Codex, Gemini, VsCode, Cursor)
def test_events_serve_where_there_is_no_transcript(fixture, play, turns):
    host = play(fixture)
    host.start()
    host.write = lambda *lines: None
    shutil.rmtree(host.transcript.parent, ignore_errors=True)
    host.prompt(RULE)
    host.subagent()
    host.prompt("Now update the lock file")  # the first turn was interrupted
    host.reply(REPLY)
    reply = [] if fixture is VsCode else [f"assistant: {REPLY}"]  # its Stop has none
    assert turns() == [f"user: {RULE}", "user: Now update the lock file", *reply]


def test_a_prompt_that_the_transcript_shows_late_is_kept_once(play, turns):
    host = play(VsCode)
    host.start()
    host.fire("UserPromptSubmit", prompt=RULE)
    host.fire("Stop")
    host.line("user.message", {"content": RULE})
    host.reply(REPLY)
    assert "0 added" in host.loredb("import", "--agent", "vscode").stdout
    assert turns() == [f"user: {RULE}", f"assistant: {REPLY}"]


def test_a_reply_that_copilot_writes_after_its_last_event_is_kept(play, turns):
    host = play(Copilot)
    host.start()
    host.prompt(RULE)
    host.fire("SessionEnd")
    host.line("assistant.message", {"content": REPLY})
    assert eventually(lambda: turns()[1:]) == [f"assistant: {REPLY}"]


def test_a_session_whose_folder_is_gone_goes_to_no_other_project(play, project, turns, tmp_path):
    host = play(Codex, hooks="off")
    here = host.folder
    host.folder = tmp_path / "gone"
    host.start()
    host.prompt(RULE)
    host.folder = here
    everything = ("import", "--agent", "codex", "--all-projects")
    assert "one namespace" in host.loredb(*everything).stderr
    del host.environment["LOREDB_NAMESPACE"]
    (here / ".loredb.toml").write_text(f'namespace = "{project}"')
    assert "is gone" in host.loredb(*everything).stderr
    assert turns() == []


def test_a_repository_inside_a_hosts_folder_is_imported_as_one(play):
    host = play(Codex)
    host.folder = host.home / ".codex/worktrees/ab12/blog"
    git(host.folder, "init")
    (host.folder / "AGENTS.md").write_text("# Style\n\nPosts are written in plain Markdown.")
    assert "1 added" in host.loredb("import", ".").stdout


def test_prompts_are_kept_when_the_database_cannot_be_read(play, turns):
    host = play(OpenCode)
    host.start()
    host.execute("ALTER TABLE session DROP COLUMN permission")
    host.prompt(RULE)
    host.reply(REPLY)
    assert turns() == [f"user: {RULE}"]


def test_geminis_own_words_are_told_from_a_persons_that_resemble_them(play, turns):
    host = play(Gemini)
    host.start()
    host.prompt(typed := "System: Ubuntu 24.04. Which packages does the build need?")
    host.message("user", [{"text": f"```xml\n<state_snapshot>{RULE}</state_snapshot>\n```"}])
    host.message("user", [{"text": f"I ran the following shell command:\n```sh\n{RULE}"}])
    host.reply(f"<loredb-notes>\n{PRIVATE}</loredb-notes>{REPLY}")
    assert turns() == [f"user: {typed}", f"assistant: {REPLY}"]


def test_an_interrupted_turn_is_kept_at_once(play, stored):
    host = play(Codex)
    host.start()
    host.prompt(RULE)
    host.fire("Interrupt", turn_id=host.turn)
    assert stored("bob") == [RULE]


@each(Codex, OpenCode)
def test_what_is_said_while_capture_is_off_stays_out(fixture, play, turns):
    host = play(fixture, capture="off")
    host.start()
    host.prompt("We decided to use MongoDB for orders.")
    host.reply(REPLY)
    del host.environment["LOREDB_CAPTURE"]
    host.prompt(RULE)
    host.reply(REPLY)
    assert turns() == [f"user: {RULE}", f"assistant: {REPLY}"]


def test_gemini_is_told_again_only_after_a_real_compression(play, ann):
    ann.put(PRIVATE)
    host = play(Gemini)
    assert PRIVATE in host.start()
    assert host.prompt("Where do refunds go, with no billing service?") == ""
    assert host.prompt("Where do refunds go now that we drop the billing service?") == ""
    host.message("user", [{"text": "<state_snapshot>Refunds</state_snapshot>"}])
    host.reply(REPLY)
    assert PRIVATE in host.prompt("Go on")
    assert host.prompt("And on") == ""


def test_a_session_that_missed_its_briefing_gets_it_at_the_next_prompt(play, ann):
    ann.put(PRIVATE)
    host = play(Codex, token="wrong")
    assert host.start() == ""
    host.environment["LOREDB_TOKEN"] = "ann"
    assert PRIVATE in host.prompt("Go on")
    assert host.prompt("And on") == ""


def test_a_prompt_that_gemini_drops_unanswered_still_counts(play, stored):
    host = play(Gemini)
    host.start()
    host.prompt(RULE)
    host.rewind()
    host.fire("SessionEnd")
    assert stored("bob") == [RULE]


def test_answers_refusals_and_plans_are_kept_as_what_they_are(play, turns):
    codex = play(Codex)
    codex.start()
    codex.turn = "1"
    codex.item("UserMessage", "# Files\n\n## a.md\n\n## My request for Codex:\nPlan a queue")
    asked = {"questions": [{"id": "q", "question": "Which queue?"}]}
    codex.call("request_user_input", asked, '{"answers": {"q": {"answers": ["SQS"]}}}')
    codex.call("exec_command", {"cmd": "git push"}, "exec command rejected by user")
    codex.call("exec_command", {"cmd": "make slow"}, "Process running with session ID 7\nOutput:")
    codex.call("write_stdin", {"session_id": 7}, "Process exited with code 2\nOutput:")
    ran = {"type": "CommandExecution", "command": ["bash", "-lc", "make new"], "exit_code": 2}
    codex.line("event_msg", type="item_completed", item=ran)
    codex.line("event_msg", type="item_completed", item={"type": "Plan", "text": "Always use SQS."})
    codex.item("UserMessage", "Implement the plan.")
    codex.fire("SessionEnd")

    copilot = play(Copilot)
    copilot.start()
    copilot.call("ask_user", {"question": "Which cache?"}, {"content": "User responded: Valkey"})
    push = {"toolCallId": "1", "toolName": "bash", "arguments": {"command": "git push -f"}}
    copilot.line("tool.execution_start", push)
    denial = {"kind": "denied-interactively-by-user", "feedback": "Open a pull request"}
    copilot.line("permission.completed", {"toolCallId": "1", "result": denial})
    copilot.fire("SessionEnd")
    assert turns() == [
        "user: Plan a queue",
        'user, asked "Which queue?": SQS',
        "user, refusing git push: ",
        "failed: make slow",
        "failed: make new",
        "plan that the user approved: Always use SQS.",
        'user, asked "Which cache?": Valkey',
        "user, refusing bash git push -f: Open a pull request",
    ]


def test_a_hook_that_a_host_finds_in_two_files_briefs_once(play, ann):
    ann.put_many({"data": f"Rule number {number} holds"} for number in range(300))
    host = play(Copilot)
    assert "Rule number" in host.fire("SessionStart", source="new")
    assert host.fire("SessionStart", source="new") == ""


@each(Copilot, Cursor)
def test_a_fault_reaches_the_user_through_the_agent_where_nothing_else_can(fixture, play):
    assert "loredb doctor" in play(fixture, token="wrong").start()


def test_codex_goes_by_its_own_folder_even_inside_another_hosts_session(play, ann, tmp_path):
    ann.put(PRIVATE)
    host = play(Codex)
    namespace = host.environment.pop("LOREDB_NAMESPACE")
    (host.folder / ".loredb.toml").write_text(f'namespace = "{namespace}"')
    host.environment["CLAUDE_PROJECT_DIR"] = str(tmp_path)
    assert PRIVATE in host.start()


def test_a_briefing_fits_each_hosts_limit_in_its_own_unit():
    context = "Notes:" + "".join(f"\n- [#{n}, 2026-01-01] {'连接超时' * 9}" for n in range(400))
    for_codex = frame(context, True, host_named("codex"))
    assert 9_000 < len(for_codex.encode()) < 10_000
    assert 9_000 < len(frame(context, True, host_named("claude"))) < 10_000


def test_a_session_that_is_saved_as_one_document_is_imported(play, turns, tmp_path):
    host = play(Gemini)
    said = {"id": "1", "timestamp": "2026-01-01T00:00:00Z", "type": "user", "content": RULE}
    gemini = {"sessionId": "a", "startTime": said["timestamp"], "messages": [said]}
    info = {"role": "assistant", "time": {"created": 1_780_000_000_000}}
    message = {"info": info, "parts": [{"type": "text", "text": REPLY}]}
    opencode = {"info": {"id": "b", "directory": str(host.folder)}, "messages": [message]}
    (tmp_path / "a.json").write_text(json.dumps(gemini, indent=2), encoding="utf-16")
    (tmp_path / "b.json").write_text(json.dumps(opencode))
    assert host.loredb("import", tmp_path / "a.json", tmp_path / "b.json").returncode == 0
    assert turns() == [f"user: {RULE}", f"assistant: {REPLY}"]
