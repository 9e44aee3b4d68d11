"""Summaries, fading and the LLM, on real storage with a clock that the tests move."""

import json
import threading
from contextlib import AsyncExitStack, closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count

import pytest

from loredb.internal import storage_pb2 as st
from loredb.model.access import ANYONE, SYSTEM, Caller, Grant
from loredb.model.errors import Code, LoreError
from loredb.model.ids import ARCHIVED
from loredb.model.limits import DAY_MS
from loredb.rpc.methods import PUBLIC
from loredb.runtime.worker import Worker
from loredb.v1.memory_pb2 import UpdateRequest
from loredb_query.config import QueryConfig
from loredb_query.curation import steps
from loredb_query.curation.advisor import Advisor
from loredb_query.language.verdicts import Verdict
from loredb_query.node import open_query
from tests.storage.harness import Store
from tests.support import files_holding

ANN, BOB = (Caller(name, grants=(Grant("", True),)) for name in ("ann", "bob"))
EPISODE = {"type": "MEMORY_TYPE_EPISODIC"}
TURN_IDS = map(str, count())
REWORDED = ("The session cookie lasts 7 days", "The session cookie is valid for 7 days")


class Team:
    def __init__(self, store, query):
        self.store, self.query = store, query

    def call(self, name, caller=ANYONE, **fields):
        return self.store.run(getattr(self.query, name)(PUBLIC[name].request(**fields), caller))

    def session(self, name, said="What does the export job do with empty rows?"):
        turns = [
            ("USER", said),
            ("ASSISTANT", "The exporter skips blank rows, then writes a trailer."),
            ("USER", "And what about quoted commas?"),
            ("ASSISTANT", "Quoted commas survive the exporter intact."),
        ]
        turns = [
            {"id": next(TURN_IDS), "kind": f"KIND_{kind}", "text": text} for kind, text in turns
        ]
        return self.call("capture", ANN, session_id=name, turns=turns).ids

    def curate(self, days=0.0):
        self.store.now += round(days * DAY_MS)
        return self.call("curate")

    def derived(self, kind, caller=ANN):
        return self.call(
            "list_memories", caller, filter={"metadata": json.dumps({"kind": kind})}
        ).records

    def live(self):
        return [record.id for record in self.call("list_memories").records]


@pytest.fixture
def open_team(tmp_path):
    stack = AsyncExitStack()
    with closing(Store(tmp_path, retention_days=30)) as store:

        def start(**settings):
            config = QueryConfig(embedder="none", curate_sec=0, **settings)
            return Team(store, store.run(stack.enter_async_context(open_query(config, store.node))))

        yield start
        store.run(stack.aclose())


def test_an_idle_session_gets_one_private_summary_which_follows_its_evidence(open_team):
    (team := open_team()).session("s")
    team.curate()
    assert not team.derived("session")
    team.curate(days=1)
    team.session("s", said="Next, how are dates exported?")
    first, *_, last = team.live()
    team.curate(days=1)
    (summary,) = team.derived("session")
    assert "empty rows" in summary.data and (summary.version > 3, summary.derived_by) == (
        True,
        "rules",
    )
    assert not team.derived("session", BOB)

    team.call("delete", id=first)
    assert team.curate().counts == {"flagged": 1}
    assert "evidence was retracted" in team.call("recall", ANN, query="session began").context
    team.call("undo", id=first)
    team.curate()
    assert "retracted" not in team.call("recall", ANN, query="session began").context
    assert team.call("erase", id=last).derived == 1


def test_unused_episodes_fade_into_an_archive_that_outlasts_retention(open_team, tmp_path):
    team = open_team()
    idle, used, erased, *lasting = team.store.insert(
        EPISODE | {"data": "an idle remark", "tags": ["kept"]},
        EPISODE | {"data": "a wombat remark"},
        EPISODE | {"data": "hushhush", "session_id": "s"},
        *(
            EPISODE | more
            for more in ({"pinned": True}, {"importance": 0.9}, {"data": "[1]"}, {"source": "git"})
        ),
        {"data": "a standing decision", "importance": 0},
    )
    team.call("search", query="wombat")
    assert not team.curate(days=40).counts
    assert team.curate(days=1).examined == 0
    assert (team.curate(days=10).counts, team.live()) == ({"archived": 2}, [used, *lasting])
    team.curate(days=400)
    assert team.live() == lasting

    team.store.until(lambda: team.store.stats().tombstones == 1)
    with pytest.raises(LoreError, match="no such memory"):
        team.call("history", id=idle)
    back = team.call("undo", id=idle).record
    assert (back.id, back.data, back.tags) == (idle, "an idle remark", ["kept"])
    assert not team.curate(days=2).counts
    assert team.call("erase", filter={"session_id": "s"}).ids == [erased]
    assert not files_holding(tmp_path, b"hushhush")


def test_a_cycle_that_stopped_between_judging_and_promoting_is_still_due(open_team):
    (team := open_team()).session("s")
    stopped = st.PutProgressRequest(holder="h", release=True, progress={"judged_row": 4})
    team.store.call("put_progress", stopped)
    assert team.store.call("list_due", st.ListDueRequest(), SYSTEM).namespaces == [""]
    team.curate()
    assert not team.store.call("list_due", st.ListDueRequest(), SYSTEM).namespaces


def test_a_memory_made_private_while_it_is_judged_is_not_merged(open_team, llm, monkeypatch):
    team = open_team(llm="openai:m", **llm.settings)
    old, new = team.store.insert(*({"data": text} for text in REWORDED))

    async def slow_verdict(*_):
        hide = UpdateRequest(id=old, visibility="VISIBILITY_PRIVATE")
        await team.query.update(hide, ANYONE)
        return Verdict.DUPLICATE

    with monkeypatch.context() as patch:
        patch.setattr(Advisor, "verdict", slow_verdict)
        patch.setattr(steps, "PASSES", 1)
        team.curate()
    assert [record.id for record in team.call("list_memories", BOB).records] == [new]


def test_a_text_that_overruns_is_skipped_and_the_rest_is_curated(open_team, monkeypatch):
    run = Worker.run

    async def overrunning(worker, function, *arguments):
        if "endless" in str(arguments):
            raise LoreError(Code.PAYLOAD_TOO_LARGE, "a text took too long to read")
        return await run(worker, function, *arguments)

    monkeypatch.setattr(Worker, "run", overrunning)
    team = open_team()
    texts = ("Tags are signed in endless.py", *["Tags are signed in tags.py"] * 2)
    team.store.insert(*({"data": text} for text in texts))
    assert team.curate().counts == {"merged": 1}
    assert team.curate().examined == 0
    entities = team.call("list_memories", filter={"collection": "_entities"}).records
    assert [entity.data for entity in entities] == ["tags.py"]
    assert len(team.call("wiki").pages[0].sections[0].records) == 2


def assert_hidden(team, caller, memory_id, collection=""):
    for operation in ("history", "undo"):
        with pytest.raises(LoreError, match="no such memory"):
            team.call(operation, caller, id=memory_id, collection=collection)


def test_a_key_made_private_takes_its_authors_earlier_values_along(open_team):
    team = open_team()
    for time, (caller, city) in enumerate(
        ((ANN, "Oslo"), (BOB, "Rome"), (ANN, "Bern"), (ANN, "Riga"))
    ):
        value = {"type": "MEMORY_TYPE_SEMANTIC", "key": "office", "data": city, "occurred_at": time}
        team.call("insert", caller, records=[value])
    current, _, _, deleted = team.live()
    team.store.now = then = team.store.now + 1000
    team.store.now += 1000
    team.call("delete", ANN, id=deleted)
    team.call("update", ANN, id=current, visibility="VISIBILITY_PRIVATE")

    def listed(caller, **where):
        return [each.data for each in team.call("list_memories", caller, filter=where).records]

    assert listed(BOB) == listed(BOB, as_of=then) == []
    assert listed(ANN) == ["Riga", "Oslo", "Rome"]
    assert_hidden(team, BOB, deleted)


def test_a_memory_made_private_takes_its_old_copy_in_the_archive_along(open_team):
    team = open_team()
    (remark,) = team.call("insert", ANN, records=[EPISODE | {"data": "an idle remark"}]).records
    assert team.curate(days=60).counts == {"archived": 1}
    team.call("undo", ANN, id=remark.id)
    team.call("update", ANN, id=remark.id, visibility="VISIBILITY_PRIVATE")
    with pytest.raises(LoreError, match="no such memory"):
        team.call("history", BOB, id=ARCHIVED + remark.id, collection="_archive")
    assert team.call("history", ANN, id=ARCHIVED + remark.id, collection="_archive").count
    assert not team.call("list_memories", ANN, filter={"collection": "_archive"}).records


@pytest.mark.parametrize("faded", [False, True])
def test_no_teammate_gets_back_a_summary_that_quotes_what_is_now_private(open_team, faded):
    team = open_team()
    turns = [EPISODE | {"data": f"remark {n}", "session_id": "s", "pinned": True} for n in range(4)]
    first = team.call("insert", ANN, records=turns).records[0]
    team.curate(days=1)
    (summary,) = team.derived("session", BOB)
    if faded:
        team.store.write({"archive": {"id": summary.id}}, caller=SYSTEM)
    team.call("update", ANN, id=first.id, visibility="VISIBILITY_PRIVATE")
    assert_hidden(team, BOB, summary.id)
    assert_hidden(team, BOB, ARCHIVED + summary.id, "_archive")
    team.curate(days=1)
    assert summary.id not in team.live()
    assert "remark 0" not in str(team.call("list_memories", BOB))


@pytest.fixture
def llm():
    """A stand-in for both vendors. It gives its `answer`, or fails if that is None."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked.append(
                (
                    self.path,
                    dict(self.headers),
                    self.rfile.read(int(self.headers["Content-Length"])).decode(),
                )
            )
            text = f"Here you are: {json.dumps(server.answer)}"
            self.send_response(500 if server.answer is None else 200)
            self.end_headers()
            self.wfile.write(
                json.dumps(
                    {"content": [{"text": text}], "choices": [{"message": {"content": text}}]}
                    | {"usage": getattr(server, "usage", None)}
                ).encode()
            )

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.settings = (
            [],
            {"llm_url": f"http://127.0.0.1:{server.server_port}", "llm_key": "k"},
        )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def cookies(team, **fields):
    return team.store.insert(
        *({"data": f"The session cookie lasts {n} days"} | fields for n in (14, 30))
    )


@pytest.mark.parametrize(
    ("vendor", "answer", "outcome"),
    [
        ("openai", {"verdict": "replaces"}, {"retired": 1}),
        ("anthropic", {"verdict": "both"}, {}),
        ("openai", {"verdict": "same"}, {}),  # a number differs
        ("openai", {"verdict": "unsure"}, {}),
        ("openai", {"verdict": ["nonsense"]}, {}),
        ("anthropic", None, {}),
    ],
)
def test_an_llm_s_verdict_is_checked_and_its_failure_lists_nothing(
    open_team, llm, vendor, answer, outcome
):
    team, llm.answer = open_team(llm=f"{vendor}:m", **llm.settings), answer
    cookies(team)
    assert (reply := team.curate()).counts == outcome
    assert all(action.by == "openai:m" for action in reply.actions)
    ((path, headers, _),) = llm.asked
    expected = ("/messages", "k") if vendor == "anthropic" else ("/chat/completions", "Bearer k")
    assert (path, headers.get("X-Api-Key") or headers["Authorization"]) == expected


def test_an_llm_merges_a_rewording_and_lists_what_may_not_be_retired(open_team, llm):
    team = open_team(llm="openai:m", **llm.settings)
    llm.answer = {"verdict": "same"}
    team.store.insert(*({"data": text} for text in REWORDED))
    assert team.curate().counts == {"merged": 1}
    llm.answer = {"verdict": "replaces"}
    team.store.insert(*({"data": f"Backups are kept {n} weeks", "pinned": True} for n in (2, 4)))
    assert team.curate().counts == {"conflict": 1}


def test_an_llm_is_asked_only_about_the_two_nearest_related_notes(open_team, llm):
    llm.answer = {"verdict": "both"}
    team = open_team(llm="openai:m", **llm.settings)
    distilled = {"metadata": json.dumps({"note": {"origin": "distilled"}})}
    texts = ("Admin cookie lasts 1 day", *(f"Session cookie lasts {n} days" for n in (2, 3)))
    team.store.insert(*({"data": text} | distilled for text in texts))
    team.store.insert({"data": "The cookie banner is shown once to each visitor"})
    team.curate()
    assert not llm.asked
    team.store.insert({"data": "Session cookie lasts 4 days"})
    team.curate()
    assert ["Admin" in body for *_, body in llm.asked] == [False, False]


def test_private_text_reaches_an_llm_only_by_opt_in(open_team, llm):
    llm.answer = {"verdict": "replaces"}
    team = open_team(llm="openai:m", **llm.settings)
    cookies(team, visibility="VISIBILITY_PRIVATE")
    assert not team.curate().counts
    assert not llm.asked

    team = open_team(llm="openai:m", llm_private=True, **llm.settings)
    team.store.insert({"data": "The session cookie lasts 60 days"})
    assert team.curate().counts == {"retired": 2}


def test_the_spending_cap_holds_across_query_nodes_until_the_next_day(open_team, llm):
    llm.answer = {"verdict": "replaces"}
    for subject, days, calls in (
        ("cookie lasts", 0, 1),
        ("backups are kept", 0, 1),
        ("free trial runs", 1, 2),
    ):
        team = open_team(llm="openai:m", llm_daily_tokens=2300, **llm.settings)
        team.store.insert(*({"data": f"The {subject} for {n} days"} for n in (len(subject), 99)))
        team.curate(days)
        assert len(llm.asked) == calls


@pytest.mark.parametrize(
    ("vendor", "usage"),
    [("openai", {"prompt_tokens": 90, "total_tokens": 100}), ("anthropic", {"output_tokens": 10})],
)
def test_a_model_has_room_to_think_and_only_what_it_used_is_counted(open_team, llm, vendor, usage):
    llm.answer = {"verdict": "replaces"}
    llm.usage = usage
    team = open_team(llm=f"{vendor}:m", llm_daily_tokens=2500, **llm.settings)
    for subject in ("cookie lasts", "backups are kept"):
        team.store.insert(*({"data": f"The {subject} for {n} days"} for n in (7, 99)))
    team.curate()
    assert len(llm.asked) > 1  # the cap has room for the most that one call could cost
    assert {json.loads(body)["max_tokens"] for *_, body in llm.asked} == {2050}
