"""What `recall` makes of conversations, edges and other namespaces, through both wirings."""

from datetime import UTC, datetime

import pytest

OTHER_THINGS = [
    "The office plants are watered on Fridays.",
    "Format Python with ruff.",
    "Lunch is at noon in the canteen.",
    "The logo must stay blue.",
    "Holiday requests go through the calendar.",
    "Our printer jams on thick paper.",
]


def day(text):
    return round(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp() * 1000)


@pytest.fixture
def ask(wire, server, embedded):
    wire.put_many([{"data": text} for text in OTHER_THINGS])

    def recall(query, **fields):
        embedded(server)
        return wire.ok("recall", query=query, explain=True, **fields)

    return recall


def ids(reply):
    return [record["id"] for record in reply["records"]]


def left_out(reply):
    return {each["id"]: each["reason"] for each in reply["left_out"]}


def converse(wire, session, *texts, **fields):
    turns = [{"type": "episodic", "data": text, "session_id": session} | fields for text in texts]
    return wire.put_many(turns)


def test_an_answer_is_found_through_the_question_before_it(wire, ask):
    question, answer = converse(wire, "s", "Which port does staging listen on?", "8443, since May.")
    converse(wire, "other", "Good morning!", "9000, I think.")
    assert ids(ask("staging port"))[:2] == [question, answer]
    assert ids(ask("which port does staging listen on?", unprompted=True)) == [question, answer]
    without = ask("staging port", without=["neighbours", "session"])["records"]
    assert all("neighbours" not in record["explain"]["parts"] for record in without)


def test_a_named_speaker_is_told_from_someone_who_mentions_them(wire, ask):
    chat = ["Mira: Hello", "Tomas: Hi", "Mira: Nice day", "Tomas: Indeed"]
    converse(wire, "warm-up", *chat)
    (hers,) = converse(wire, "a", "Mira: I play the cello in the evenings")
    (his,) = converse(wire, "b", "Tomas: Mira, I play the trumpet, what an instrument")
    assert ids(ask("Which instrument does Mira play?", without=["speaker"]))[0] == his
    speaker = {r["id"]: r["explain"]["parts"]["speaker"] for r in ask("Does Mira play?")["records"]}
    assert speaker[his] < speaker[hers] == 0


@pytest.mark.parametrize(
    ("when", "expected"), [("on 3 March 2026", 0), ("yesterday", 2), ("two months ago", 1)]
)
def test_a_date_in_the_question_picks_its_time(wire, ask, when, expected):
    outages = {"2026-03-03": "cache", "2026-04-12": "queue", "2026-06-09": "proxy"}
    stored = [wire.put(f"The {what} went down", occurred_at=day(d)) for d, what in outages.items()]
    assert ids(ask(f"what went down {when}?", asked_at=day("2026-06-10")))[0] == stored[expected]


def test_the_question_that_opened_an_episode_brings_its_ending(wire, ask):
    turns = converse(
        wire,
        "s",
        "Uploads of large videos time out. How should we handle big video uploads?",
        "We could raise the proxy timeout for uploads.",
        "That only hides slow uploads.",
        "Another idea is to compress each video before it is uploaded.",
        "Compression spoils the video quality.",
        "Decided: split each upload into chunks of 8 MB and resume them.",
        "Unrelated, but is the office open on Monday?",
        "Yes, from nine.",
        "Then I will bring cake.",
    )
    question = "Uploads of large videos time out, how should we handle them?"
    parts = {r["id"]: r["explain"]["parts"] for r in ask(question, top_k=15)["records"]}
    assert parts[turns[5]]["ending"] > 0 == parts[turns[8]]["ending"]
    assert turns[5] in ids(ask(question, top_k=4))


def test_names_and_edges_lead_to_memories_that_share_no_word_with_the_question(wire, ask):
    cited = wire.put("Never retry here without a jitter.", source="billing/dunning.py")
    assert ids(ask("what should I know before editing dunning.py?"))[0] == cited
    decision, near, far = (wire.put(t) for t in ("We chose Kafka", "Ticket 4411", "Budget code 77"))
    wire.ok("relate", from_id=near, to_id=decision)
    wire.ok("relate", from_id=near, to_id=far)
    assert ids(ask("Kafka"))[:3] == [decision, near, far]


def test_what_is_superseded_gives_way_to_its_successor(wire, ask):
    old, newer, newest = (wire.put(t) for t in ("Jobs go through Redis", "Now SQS", "Now NATS"))
    wire.ok("relate", from_id=newer, to_id=old, kind="supersedes")
    wire.ok("relate", from_id=newest, to_id=newer, kind="supersedes")
    reply = ask("do jobs go through Redis?")
    assert (ids(reply)[0], left_out(reply)) == (newest, {old: "superseded", newer: "superseded"})
    linked_at = wire.get(old)["updated"]
    assert ids(ask("do jobs go through Redis?", as_of=linked_at - 1))[0] == old
    assert ids(ask("do jobs go through Redis?", as_of=linked_at + 10**6))[0] == newest
    wire.ok("delete", id=newest)
    assert ids(ask("do jobs go through Redis?"))[0] == newer
    wire.ok("relate", from_id=old, to_id=newer, kind="supersedes")
    assert ids(ask("do jobs go through Redis?"))[0] == old


def test_repeats_are_dropped_and_look_alikes_kept(wire, ask):
    repeats = wire.put_many([{"data": "The retry limit for webhooks is 10."}] * 40)
    repeats.append(wire.put("retry limit for webhooks is 10"))
    different = [
        wire.put(text)
        for text in (
            "The retry limit for webhooks is 20.",
            "The retry limit for webhooks is not 10.",
        )
    ]
    reply = ask("webhook retry limit")
    assert (len(set(ids(reply)) & set(repeats)), set(different) <= set(ids(reply))) == (1, True)
    assert set(left_out(reply).values()) == {"duplicate"}


def test_exclusions_caps_and_the_budget_are_explained(wire, ask):
    turns = converse(wire, "s", *(f"Redis note number {n}" for n in range(4)))
    huge = wire.put("Redis note " * 3000)
    reply = ask("Redis note", exclude_ids=turns[:1], max_per_session=2)
    reasons = left_out(reply)
    assert (reasons[turns[0]], reasons[huge]) == ("excluded", "budget")
    assert sorted(reasons.get(turn, "") for turn in turns[1:]) == ["", "", "session_cap"]
    assert wire.code("recall", query="q", exclude_ids=[1] * 1001) == "INVALID_REQUEST"


def test_several_namespaces_give_one_ranking(wire, ask, namespace):
    mine, org = f"{namespace}-me", f"{namespace}-org"
    preference = wire.put("I prefer tabs for indentation in Makefiles", agent_id=mine)
    policy = wire.put("Indentation is four spaces everywhere", agent_id=org)
    wire.put("Indentation with tabs in Makefiles", agent_id=f"{namespace}-unasked")
    reply = ask("indentation in Makefiles", namespaces=[mine, org, mine])
    assert ids(reply)[:2] == [preference, policy]
    assert {record["agent_id"] for record in reply["records"]} == {namespace, mine, org}


def test_unprompted_recall_speaks_only_when_it_can_help(wire, ask):
    release = wire.put("Release by running make ship, which tags and deploys to production.")
    for prompt in (
        "ok, continue",
        "What is the weather in Paris?",
        "please make that a bit shorter",
    ):
        reply = ask(prompt, unprompted=True)
        assert (reply["records"], reply["context"], reply["tokens"]) == ([], "", 0), prompt
    reply = ask("deploy this to production", unprompted=True)
    assert ids(reply) == [release]
    assert 0.3 < reply["records"][0]["relevance"] <= 1
    assert set(left_out(reply).values()) == {"unlikely"}


def test_reciprocal_rank_is_an_option(wire, ask):
    (best, second) = ask("ruff formatting", fusion="rank", top_k=2)["records"]
    assert (best["data"], best["score"]) == (OTHER_THINGS[1], 1)
    assert second["explain"]["parts"]["meaning"] == pytest.approx(61 / 62 / 2)
