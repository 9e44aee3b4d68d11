"""`loredb review` through a terminal, and `loredb report`."""

import json
import os
import pty
import re
import select
import shlex
import subprocess
import sys
import termios

import pytest

from bench.harness.deployment import LOREDB, clean_environment
from tests.support import Wire, loredb
from tests.team import team_server

TOKENS = "root admin name=ops\nann * rw name=ann\nbob * rw name=bob\nreader * ro name=reader\n"
RULE = "From now on always use pnpm, never yarn."
PROMPT = "q quit"


class Terminal:
    """A running `loredb review`, and what it has printed."""

    def __init__(self, arguments, environment):
        self.descriptor, self.far_end = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.far_end)
        self.process = subprocess.Popen([*LOREDB, "review", *arguments], env=environment, **streams)
        self.raw = b""
        self.screen = self.read_until(PROMPT)

    def read_until(self, wanted):
        start = len(self.raw)
        while True:
            text = re.sub(r"\x1b\[[\d;]*m", "", self.raw[start:].decode(errors="replace"))
            if re.search(wanted, text):
                return " ".join(text.split())
            assert select.select([self.descriptor], [], [], 30)[0], text
            self.raw += os.read(self.descriptor, 65536)

    def press(self, keys, until=PROMPT):
        os.write(self.descriptor, keys.encode())
        self.screen = self.read_until(until)
        return self.screen

    def quit(self):
        summary = self.press("q", until=r"\.\r\n")
        assert self.process.wait(30) == 0
        assert termios.tcgetattr(self.far_end)[3] & termios.ECHO
        return summary

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.descriptor)
        os.close(self.far_end)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    with team_server(folder, TOKENS, embedder="none", curate_sec=0) as deployment:
        yield deployment


@pytest.fixture
def ann(team, namespace):
    return Wire(team.port, token="ann", agent_id=namespace)


@pytest.fixture
def bob(team, namespace):
    return Wire(team.port, token="bob", agent_id=namespace)


@pytest.fixture
def variables(team, namespace):
    def of(user="ann"):
        return {
            "LOREDB_PORT": str(team.port),
            "LOREDB_TOKEN": user,
            "LOREDB_NAMESPACE": namespace,
            "LOREDB_PERSONAL_NAMESPACE": f"{namespace}-{user}",
        }

    return of


@pytest.fixture
def review(variables):
    terminals = []

    def start(*arguments, user="ann", editor=""):
        terminal = {"TERM": "xterm", "COLUMNS": "120", "VISUAL": "", "EDITOR": editor}
        terminals.append(Terminal(arguments, clean_environment(variables(user) | terminal)))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.close()


def put_note(wire, text, details=None, **fields):
    metadata = {"kind": "rule", "note": {"origin": "distilled"} | (details or {})}
    return wire.put(text, metadata=metadata, **fields)


def state(wire, text):
    turn = {"id": text, "kind": "user", "text": text}
    return wire.ok("capture", session_id="monday", turns=[turn])["ids"]


def editor_writing(text):
    script = f"import sys; open(sys.argv[1], 'w').write({text!r})"
    return shlex.join([sys.executable, "-c", script])


def test_evidence_is_shown_only_to_whoever_said_it(review, ann, namespace):
    state(ann, f"The lockfile broke again. {RULE} Now fix the build.")
    own = review().screen
    assert "decision" in own and "said by you" in own and f"everyone in {namespace}" in own
    assert f"The lockfile broke again. «{RULE}» Now fix the build." in own
    other = review(user="bob").screen
    assert "ann's private session" in other and "lockfile" not in other
    assert "s share" not in other


def test_each_key_and_the_count(review, ann, bob, variables):
    old = ann.put("Use Redis")
    kept = put_note(ann, "Use SQS", {"by": "claude", "sessions": 3}, supersedes=[old])
    shared = put_note(ann, "Ask before committing", visibility="private")
    dropped, pinned, skipped, left = (put_note(ann, f"Note {name}") for name in "ABCD")
    terminal = review()
    for expected in ("1 of 6", "distilled by claude", "3 sessions", f"replaces #{old} Use Redis"):
        assert expected in terminal.screen
    assert "only you" in terminal.press("k")
    for key in "sdp ":
        terminal.press(key)
    assert terminal.quit() == "1 kept, 1 shared, 1 dropped, 1 pinned, 1 skipped. 1 left."

    metadata = ann.get(kept)["metadata"]
    reviewed = metadata["note"].pop("reviewed")
    assert reviewed["user"] == "ann" and reviewed["time"] > 0
    assert metadata == {
        "kind": "rule",
        "note": {"origin": "distilled", "by": "claude", "sessions": 3},
    }
    assert bob.get(shared)["data"] and ann.get(pinned)["pinned"]
    assert ann.code("get", id=dropped) == "NOT_FOUND"

    def listed(*flags):
        reply = json.loads(loredb("review", "--json", *flags, **variables()).stdout)
        return [record["id"] for record in reply["records"]]

    assert listed() == [skipped, left]
    assert listed("--all") == [kept, shared, pinned, skipped, left]


def test_every_action_can_be_undone(review, ann):
    ids = [put_note(ann, f"Note {number}", visibility="private") for number in range(6)]

    def contents():
        fields = ("data", "metadata", "visibility", "pinned")
        return [[ann.get(each).get(field) for field in fields] for each in ids]

    before = contents()
    terminal = review(editor=editor_writing("Other words"))
    for key in "kesdpn":
        terminal.press(key)
    assert "That was the last" in terminal.screen
    for number in reversed(range(6)):
        assert f"Note {number}" in terminal.press("u")
    assert contents() == before
    assert "Kept" in terminal.press("k")
    assert terminal.quit() == "1 kept. 5 left."


def test_sharing_a_personal_note_moves_it_to_the_project(review, ann, bob, namespace):
    personal = f"{namespace}-ann"
    note = put_note(ann, "Keep replies short", visibility="private", agent_id=personal)
    terminal = review()
    assert "in all of your projects" in terminal.screen
    assert f"in {namespace}." in terminal.press("s")
    (moved,) = bob.ok("list_memories", notes=True)["records"]
    assert moved["data"] == "Keep replies short" and "reviewed" in moved["metadata"]["note"]
    assert ann.ids("list_memories", agent_id=personal) == []

    terminal.press("u")
    assert ann.ids("list_memories") == [] and bob.code("history", id=moved["id"]) == "NOT_FOUND"
    ann.ok("update", id=note, data="Keep replies very short", agent_id=personal)
    assert "very short" in terminal.press("s")
    assert ann.ids("list_memories") == []


def test_an_edit_is_redacted(review, ann):
    note = put_note(ann, "Log in to staging first")
    assert "could not be used" in review(editor="no-such-editor").press("e")
    assert "status 1" in review(editor="false").press("e")
    assert "Nothing was changed" in review(editor="true").press("e")
    assert ann.get(note)["version"] == 1
    assert "secret" in review(editor=editor_writing("The password is hunter22x\r\n")).press("e")
    assert ann.get(note)["data"] == "The password is [redacted]"


def test_with_no_editor_a_note_is_edited_on_the_line(review, ann):
    note = put_note(ann, "Use yarn")
    terminal = review()
    terminal.press("e", until="> ")
    assert "Edited" in terminal.press("\x15Use pnpm\n")  # Ctrl-U empties the line
    assert ann.get(note)["data"] == "Use pnpm"


def test_a_concurrent_change_is_shown_and_not_overwritten(review, ann, bob):
    first, second = put_note(ann, "Retry 3 times"), put_note(ann, "Lint first")
    terminal = review(editor=editor_writing("Retry 4 times"))
    bob.ok("update", id=first, data="Retry 5 times")
    screen = terminal.press("e")
    assert "not saved: Retry 4 times" in screen and "Retry 5 times" in screen
    bob.ok("update", id=first, data="Retry 6 times")
    assert "changed meanwhile" in terminal.press("d")
    terminal.press("k")
    bob.ok("update", id=first, data="Retry 7 times")
    assert "cannot be undone" in terminal.press("u")
    bob.ok("delete", id=second)
    assert "deleted or replaced meanwhile" in terminal.press("k")
    assert terminal.quit() == "1 kept."
    assert ann.get(first)["data"] == "Retry 7 times"


def test_a_token_that_only_reads_is_told_so(review, ann):
    put_note(ann, "Lint first")
    terminal = review(user="reader")
    assert "That did not work" in terminal.press("k")
    assert terminal.quit() == "Nothing was changed. 1 left."


def test_odd_metadata_neither_breaks_nor_drives_the_terminal(review, ann, bob):
    escape = "\x1b]0;title\x07"
    turn, _ = state(ann, f"My own diary. {RULE}")
    key = ann.get(turn)["key"]
    spans = [[key, 0, 18], ["", 0, 1], ["k" * 5000, 0, 1]]
    oddities = [
        {"people": [escape, 7, None], "by": escape, "sessions": "many", "repeats": [1]},
        {"origin": [escape], "people": "bob", "support": 3},
        {"support": [1, {"user": {}, "time": 10**18, "evidence": [[key, "0", 5], 2, []]}]},
        {"support": [{"user": "bob", "time": True, "evidence": spans}], "reviewed": {"user": []}},
    ]
    for details in oddities:
        bob.put(
            f"[bold]text{escape}", metadata={"kind": [escape], "note": {"origin": "x"} | details}
        )
    terminal = review("--all")
    for _ in oddities:
        screen = terminal.press("k")
        assert "[bold]text\\x1b]0;title\\x07" in screen and "diary" not in screen
    terminal.press("k")
    assert terminal.quit() == "5 kept."
    assert b"\x1b]" not in terminal.raw


def test_with_no_terminal_it_lists_only_notes_from_sessions(ann, bob, variables):
    assert "no new notes" in loredb("review", **variables()).stdout
    note = put_note(ann, "Lint \x1b[31mfirst")
    ann.put("Remembered by hand")
    put_note(ann, "From a memory file", {"origin": "host"})
    put_note(ann, "No longer so", ended_at=1, occurred_at=0)
    put_note(bob, "A habit of Bob's", visibility="private")
    for user in ("ann", "root"):
        lines = loredb("review", stdin="d", **variables(user)).stdout.splitlines()
        assert lines[0].startswith(f"#{note}  rule") and lines[1] == "  Lint \\x1b[31mfirst"
        assert lines[2].startswith("1 note.")
    assert ann.get(note)["version"] == 1


def test_notes_are_kept_by_id_all_or_none(ann, variables):
    first, second = (str(put_note(ann, text)) for text in ("Lint first", "Test second"))
    assert loredb("review", "--keep", first, "--keep", "0", **variables()).returncode == 1
    assert "2 notes." in loredb("review", **variables()).stdout
    assert "Kept 1 note." in loredb("review", "--keep", first, **variables()).stdout
    assert loredb("review", **variables()).stdout.startswith(f"#{second}  rule")


def test_the_report_leads_with_repeats_and_leaves_out_empty_rows(ann, variables):
    assert "Nothing has happened" in loredb("report", **variables()).stdout
    state(ann, RULE)
    put_note(ann, "Lint first", {"repeats": 1})
    most = put_note(ann, "No mocks", {"repeats": 4})
    put_note(ann, "Odd", {"repeats": "9"})
    lines = loredb("report", **variables()).stdout.splitlines()
    assert lines[1].startswith("most repeated") and "No mocks (4 times in all)" in lines[1]
    assert f"loredb pin {most}" in lines[3]
    report = "\n".join(lines)
    assert "1 captured as said" in report and "1 session of yours" in report
    assert "Odd" not in report and "conflicts" not in report and " 0 " not in report

    reply = json.loads(loredb("report", "--json", **variables()).stdout)
    assert all(reply[name] == ann.ok("report")[name] for name in ("days", "total"))
    assert (reply["sessions_waiting"], reply["most_repeated"][0]["id"]) == (1, most)
