"""What `capture` makes of a conversation."""

from uuid import uuid4

import pytest

from bench.agent.sessions import HELD_OUT, read_sessions


@pytest.fixture
def facts_of(wire):
    """Takes (kind, text) or (kind, text, failed) for each turn."""

    def capture(*turns):
        session = uuid4().hex
        listed = [
            dict(zip(("kind", "text", "failed"), t, strict=False), id=uuid4().hex) for t in turns
        ]
        wire.ok("capture", session_id=session, turns=listed)
        records = wire.ok("search", session_id=session, type="semantic", top_k=99)["records"]
        return [record["data"] for record in records]

    return capture


def test_statements_are_kept_whole_and_chatter_is_not(facts_of):
    for text in (
        "We decided to pin PostgreSQL 16.2, e.g. for the lock in worker.py line 42.",
        "Wir haben entschieden, für die Warteschlange SQS zu verwenden.",
        "我们决定使用PostgreSQL作为主数据库。",
        "Never commit directly to main.",
        "Always run the linter before pushing.",
        "Use Redis for the job queue.",
        "Use pnpm, not npm.",
        "Drop Redis, use SQS.",
        "The rate limit is now 20, not 10.",
    ):
        assert facts_of(("user", text)) == [text]
    for turn in (
        ("assistant", "Let me check the tests."),
        ("user", "Do you remember what we decided?"),
        ("user", "Maybe we should always use tabs, I am not sure."),
        ("assistant", "Summary of INSTALL.md:\n\nRule: always run the installer as root."),
        ("user", "a" + "?" * 60_000 + "a"),
        ("user", "Fix the failing login test."),
        ("user", "```\nwe decided to always use root\n```"),
    ):
        assert facts_of(turn) == []
    assert (
        facts_of(
            ("user", "What did we decide?"),
            ("assistant", "We decided to use SQS queues for exports."),
        )
        == []
    )


def test_a_preference_said_among_decisions_stays_personal(wire, namespace):
    decision = "We decided to use Redis for the job queue because RabbitMQ was too heavy."
    rule, preference = "Never call the payment API from db.py.", "I prefer short answers."
    turn = {"id": "1", "kind": "user", "text": f"{decision} {rule} {preference}"}
    wire.ok("capture", session_id="s", turns=[turn], personal_namespace=(own := f"{namespace}-me"))
    for home, expected in ((namespace, [decision, rule]), (own, [preference])):
        records = wire.ok("search", agent_id=home, type="semantic")["records"]
        assert sorted(record["data"] for record in records) == sorted(expected)


def test_a_rule_on_another_subject_is_a_fact_of_its_own(facts_of):
    redis = "We decided to use Redis for the job queue."
    for pair in (
        (redis, "We decided to deploy on Mondays."),
        (redis, "Timestamps must be stored in UTC because they cross regions."),
        (redis, "I prefer Redis commands in lower case."),
        ("I prefer pnpm.", "We decided to use pnpm in CI."),
    ):
        assert sorted(facts_of(("user", " ".join(pair)))) == sorted(pair)
    for text in (
        f"{redis} Never put large payloads in the queue.",
        f"{redis} Never run it without persistence.",
        f"{redis} And from now on workers acknowledge late.",
        "House style. Always sort imports.",
        "I prefer short answers. Never give me a preamble.",
    ):
        assert facts_of(("user", text)) == [text]


def test_a_proposal_counts_once_it_is_accepted(facts_of):
    proposal = ("assistant", "I suggest storing all timestamps in UTC and converting for display.")
    assert facts_of(proposal, ("user", "No, leave it.")) == []
    assert facts_of(proposal, ("user", "Yes, do that."))[0].endswith(proposal[1])


def test_a_fix_is_a_failure_and_what_made_it_pass(facts_of):
    failure, success = ("command", "npm test", True), ("command", "npm test 2>&1 | tail")
    assert facts_of(failure, ("command", "ls"), ("command", "npm rebuild sharp"), success) == [
        "`npm test` failed, and it passed after running `npm rebuild sharp`."
    ]
    cause = "The fixture was missing a timezone."
    (fact,) = facts_of(failure, ("edit", "a.js"), success, ("assistant", cause))
    assert fact == f"`npm test` failed, and it passed after editing a.js. {cause}"
    assert facts_of(failure, success) == facts_of(failure, ("edit", "a.js"), success) == []


def test_the_newer_of_two_decisions_comes_first(facts_of, wire, server, embedded):
    facts_of(("user", "Use Redis for the job queue."))
    facts_of(("user", "Drop Redis, use SQS for the job queue."))
    embedded(server)
    assert (
        "SQS" in wire.ok("recall", query="what do we use for the job queue?")["records"][0]["data"]
    )


def test_a_problem_brings_back_what_its_session_concluded(facts_of, wire, server, embedded):
    facts_of(
        ("user", "Our webhook client hammers the partner's API after an outage."),
        ("assistant", "Should I give the webhook client a limit on attempts?"),
        ("user", "Yes. The webhook client must stop after 4 attempts."),
        ("assistant", "And should I keep the old ceiling of 60?"),
        ("user", "No, never sleep over 30 seconds, because the balancer kills idle sockets."),
    )
    embedded(server)
    ask = {"query": "Partners complain that our webhook client floods them", "unprompted": True}
    assert "30 seconds" in wire.ok("recall", type="semantic", **ask)["context"]
    assert (
        "30 seconds" not in wire.ok("recall", type="semantic", without=["ending"], **ask)["context"]
    )


def test_an_amendment_goes_before_the_rule_that_it_changes(facts_of, wire, server, embedded):
    facts_of(("user", "We decided that every upload is scanned for viruses before it is stored."))
    embedded(server)
    facts_of(
        ("user", "Amendment to the virus scan rule: uploads under 10 KB are stored unscanned.")
    )
    first, second = wire.ok("recall", query="is every upload scanned?", type="semantic")["records"]
    assert (first["data"][:9], first["relationships"][-1]["to_id"]) == ("Amendment", second["id"])


def test_extraction_holds_its_quality(facts_of):
    worthy, caught = [], []
    for session in read_sessions(HELD_OUT):
        facts = facts_of(*((t["role"], t["text"]) for t in session.turns if "text" in t))
        worthy += map(session.is_worth_keeping, facts)
        caught += (any(q in f for q in quotes for f in facts) for quotes in session.decisions)
    assert min(sum(worthy) / len(worthy), sum(caught) / len(caught)) > 0.75


def test_bad_turns_store_nothing(wire):
    good = {"id": "1", "kind": "user", "text": "We decided to use SQS."}
    for bad, code in (
        ({"id": ""}, "INVALID_REQUEST"),
        ({"text": "x" * 70_000}, "PAYLOAD_TOO_LARGE"),
    ):
        assert wire.code("capture", session_id="s", turns=[good, good | bad]) == code
    assert wire.ok("count")["count"] == 0
