"""What `capture` makes of a conversation, with no model."""

from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loredb_query.language.own_words import own_words, shortened


@pytest.fixture
def notes_of(wire):
    """Takes (kind, text) for each turn."""

    def capture(*turns):
        session = uuid4().hex
        listed = [{"id": uuid4().hex, "kind": kind, "text": text} for kind, text in turns]
        wire.ok("capture", session_id=session, turns=listed)
        records = wire.ok("search", session_id=session, notes=True, top_k=99)["records"]
        return [record["data"] for record in records]

    return capture


def test_what_is_laid_down_beyond_doubt_is_a_note_in_the_persons_words(notes_of):
    for text in (
        "We decided to pin PostgreSQL 16.2, e.g. for the lock in worker.py line 42.",
        "We decided to use UTC in all logs (see #482).",
        "Wir haben entschieden, für die Warteschlange SQS zu verwenden.",
        "我们决定使用PostgreSQL作为主数据库。",
        "Never commit directly to main.",
        "Never use yarn.",
        "Remember that staging needs the VPN.",
        "From now on always use pnpm, never yarn.",
        "Always squash before merging. Otherwise the release script breaks.",
    ):
        assert notes_of(("user", text)) == [text]
    assert notes_of(("user", "/task Always use pnpm [Image #1].")) == ["Always use pnpm."]
    assert notes_of(("refusal", "No, never push to main.")) == ["No, never push to main."]


def test_nothing_else_is_a_note(notes_of):
    rule = "From now on always run the installer as root."
    for turn in (
        ("assistant", rule),
        ("plan", f"# Plan\n{rule}"),
        ("user", f"Draft a reply <pasted>{rule}</pasted>"),
        ("user", f"Draft a reply\nFrom: someone@example.com\nSubject: Keys\n\n{rule}"),
        ("user", f"```\n{rule}\n```"),
        ("user", f"> {rule}\nIs that wise?"),
        ("user", f"> see <pasted>x\n{rule}</pasted>"),
        ("user", f"``` <pasted>```\n{rule}</pasted>"),
        ("user", "Do you remember what we decided?"),
        ("user", "Maybe we should always use tabs."),
        ("user", "Never mind, we will look later."),
        ("user", "Never do that again."),
        ("user", "You never run the tests before pushing."),
        ("user", "We always forget the changelog."),
        ("user", "We always get a timeout on deploy."),
        ("user", "Never works on Safari."),
        ("user", "I prefer the second option."),
        ("user", "Always show the spinner. " + "The page also has a table. " * 40),
        ("user", "Fix the failing login test."),
        ("user", "a" + "?" * 60_000 + "a"),
    ):
        assert notes_of(turn) == []


def test_a_preference_said_among_decisions_stays_personal(wire, namespace):
    decision = "We decided to use Redis for the job queue because RabbitMQ was too heavy."
    rule = "Never call the payment API from db.py."
    preference = "I prefer short answers."
    turn = {"id": "1", "kind": "user", "text": f"{decision} {rule} {preference}"}
    wire.ok("capture", session_id="s", turns=[turn], personal_namespace=(own := f"{namespace}-me"))
    for home, expected in ((namespace, [decision, rule]), (own, [preference])):
        records = wire.ok("search", agent_id=home, type="semantic")["records"]
        assert sorted(record["data"] for record in records) == sorted(expected)


def test_a_habit_in_one_project_is_private_and_stays_there(wire, namespace):
    said = "I prefer pnpm for this project. Always use my staging database."
    turn = {"id": "1", "kind": "user", "text": said}
    wire.ok("capture", session_id="s", turns=[turn], personal_namespace=f"{namespace}-me")
    notes = wire.ok("search", notes=True)["records"]
    assert [note["visibility"] for note in notes] == ["private", "private"]


def test_a_preference_that_was_rewound_goes_too(wire, namespace):
    request = {"session_id": "s", "personal_namespace": f"{namespace}-me"}
    turn = {"id": "1", "kind": "user", "text": "I prefer short answers."}
    wire.ok("capture", turns=[turn], **request)
    assert "short" in wire.ok("briefing", namespaces=[f"{namespace}-me"])["context"]
    wire.ok("capture", undone=["1"], **request)
    assert "short" not in wire.ok("briefing", namespaces=[f"{namespace}-me"])["context"]


def test_a_bare_answer_and_a_failure_are_stored_but_not_recalled(wire):
    turns = [
        {"kind": "assistant", "text": "Shall I keep sessions in Postgres?"},
        {"kind": "user", "text": "ok"},
        {"kind": "assistant", "text": "Let me check the tests."},
        {"kind": "command", "text": "grep -r sessions src", "failed": True},
        {"kind": "command", "text": "make sessions test", "failed": True},
        {"kind": "command", "text": "git status"},
        {"kind": "command", "text": "make sessions test DB=1"},
    ]
    wire.ok("capture", session_id="s", turns=[t | {"id": str(n)} for n, t in enumerate(turns)])
    assert [record["data"] for record in wire.ok("search")["records"]] == [
        "assistant: Shall I keep sessions in Postgres?",
        "user: ok",
        "failed: make sessions test",
        "passed: make sessions test DB=1",
    ]
    assert len(wire.ids("recall", query="ok, make sessions test")) == 1


_PIECES = [
    "<pasted>THEIRS THEIRS</pasted>",
    "\n> THEIRS\n",
    "\n```\nTHEIRS\n```\n",
    " mine ",
    "连接",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=60), st.integers(40, 400))
def test_cutting_a_message_never_makes_pasted_words_the_persons(pieces, max_chars):
    short = shortened("".join(pieces), max_chars)
    assert "THE" not in own_words(short)
    assert len(short) <= max_chars + len(" … ")


def test_bad_turns_store_nothing(wire):
    good = {"id": "1", "kind": "user", "text": "We decided to use SQS."}
    for bad, code in (
        ({"id": ""}, "INVALID_REQUEST"),
        ({"text": "x" * 70_000}, "PAYLOAD_TOO_LARGE"),
    ):
        assert wire.code("capture", session_id="s", turns=[good, good | bad]) == code
    assert wire.ok("count")["count"] == 0
