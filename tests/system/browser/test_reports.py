"""The views that look back: the overview, the agent's view, the timeline and the audit trail."""

import re

import pytest
from playwright.sync_api import expect

from bench.harness.browser import wait_until_drawn
from bench.harness.host import HostSession
from tests.query.notes.people import CORRECTION, RULE, Person, add
from tests.support import Wire, assistant, eventually, loredb, user
from tests.system.browser.pages import check_accessibility, show_all
from tests.team import team_server

MARCH_4 = 1_772_582_400_000  # of 2026


@pytest.fixture
def ann(team, namespace):
    return Person(team.port, token="ann", agent_id=namespace)


@pytest.fixture
def root(team, namespace):
    return Wire(team.port, token="root", agent_id=namespace)


@pytest.fixture
def host(team, namespace, tmp_path):
    return HostSession(tmp_path, port=team.port, token="ann", namespace=namespace)


def say_it_again(ann):
    ann.say(CORRECTION)
    ann.distil(add())
    eventually(lambda: ann.ok("report")["total"]["repeated"])


def tile(page, name):
    return page.locator(".tile", has_text=name)


def test_the_overview_leads_with_repeats_and_claims_nothing_without_distilling(page, visit, ann):
    ann.say("add a retry to the uploader")
    visit("overview")
    lead = page.locator("main .panel").first
    expect(lead).to_contain_text("has read no session")
    expect(tile(page, "Sessions waiting").locator("strong")).to_have_text("1")

    ann.distil()
    ann.note()
    say_it_again(ann)
    injected = ann.ok("briefing")["tokens"]
    eventually(lambda: ann.ok("report")["total"]["injected_tokens"])
    visit("overview")
    expect(lead).to_contain_text("already a note 1 time in 3 distilled sessions")
    expect(lead).to_contain_text(RULE)
    spent = ann.ok("report")["total"]["distil_tokens"]
    figures = [str(injected), f"{spent:,}", "1", "0", "0"]
    expect(page.locator(".tile strong")).to_have_text(figures)


def test_its_counts_agree_with_the_lists_after_imports_edits_and_deletions(
    page, visit, ann, team, namespace, tmp_path
):
    for titles in ("ABC", "AC"):
        (tmp_path / "guide.md").write_text("".join(f"# {t}\n\nAbout {t}.\n\n" for t in titles))
        loredb("import", tmp_path, "--port", team.port, "--token", "ann", "-n", namespace)
    ids = ann.put_many({"data": f"Item {number}"} for number in range(8))
    turn = ann.put("Hello", type="episodic", session_id="s")
    ann.say("add a retry to the uploader")
    ann.ok("update", id=ids[0], data="Edited")
    ann.ok("update", id=ids[1], metadata={"note": {"reviewed": {"user": "ann", "time": 1}}})
    ann.put("Replaces one", supersedes=[ids[2]])
    for gone in (ids[3], ids[4], ids[5], turn):
        ann.ok("delete", id=gone)
    ann.ok("undo", id=ids[5])
    ann.ok("erase", id=ids[6])
    Wire(team.port, token="bob", agent_id=namespace).put("Bob's own", visibility="private")

    def follow(link, items):
        visit("overview")
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.get_by_role("heading", name="Overview")).to_have_count(0)
        wait_until_drawn(page)
        return page.locator(items)

    expect(follow("10 memories", ".card")).to_have_count(10)
    expect(follow("3 deleted", ".card")).to_have_count(3)
    expect(follow("1 session", ".thread > li")).to_have_count(1)
    expect(follow("4 to review", ".note")).to_have_count(4)
    expect(follow("See or restore", ".card")).to_have_count(2)
    visit("overview")
    expect(tile(page, "Notes dropped").locator("strong")).to_have_text("2")
    expect(tile(page, "Notes kept").locator("strong")).to_have_text("5")
    visit("wiki")
    expect(page.locator(".statements > li")).to_have_count(5)


def test_the_agents_view_says_what_missed_a_full_briefing(page, visit, ann, host):
    ann.put("Tags are signed.", importance=0.9)
    repeat = ann.put("Tags are signed", importance=0.8)
    ann.put_many({"data": f"Service {n} listens on port {n}"} for n in range(100))
    visit("agent")
    briefing = page.locator(".context").text_content()
    assert briefing == host.context("SessionStart", source="startup")
    missed = page.locator(".panel", has_text="What just missed it").get_by_role("listitem")
    expect(missed.first).to_contain_text(f"#{repeat}A better note says the same")
    expect(missed.nth(1)).to_contain_text(re.compile("No room was left.*with many others at once"))
    for name in missed.get_by_role("link").all_inner_texts():
        assert f"[{name}," not in briefing


def test_a_past_session_shows_its_notes_as_they_were(page, visit, ann, host):
    note = ann.put("We ship on Tuesdays")
    host.context("SessionStart", source="startup")
    host.converse(user("add a retry to the uploader"), assistant("The uploader now retries."))
    ann.ok("update", id=note, data="We ship on Fridays")
    ann.put("Saved afterwards")
    visit("agent")
    page.get_by_role("link", name="Your past sessions").click()
    page.get_by_role("link", name="add a retry to the uploader").click()
    shown = page.locator(".panel", has_text="The briefing").get_by_role("listitem")
    # Other tests leave personal notes of hers, which every briefing has too.
    expect(shown.filter(has_text="We ship")).to_have_text(
        [f"We ship on Tuesdays#{note}edited since"]
    )
    expect(shown.filter(has_text="Saved afterwards")).to_have_count(0)


def test_the_timeline_has_every_session_with_its_counts(page, visit, ann):
    sizes = {number: 130 if number == 3 else 1 + number % 9 for number in range(45)}
    ann.put_many(
        {
            "type": "episodic" if turn else "semantic",
            "data": f"Turn {turn} of session {number}",
            "session_id": f"s{number}",
            "occurred_at": MARCH_4 + 3_600_000 * number + turn,
        }
        for turn in range(131)
        for number, size in sizes.items()
        if turn <= size
    )
    visit("timeline")
    expect(page.get_by_text("45 sessions.")).to_be_visible()
    show_all(page)
    latest_first = list(reversed(sizes))
    expect(page.locator(".thread h2")).to_have_text(
        [f"Turn 1 of session {n}" for n in latest_first]
    )
    expect(page.locator(".counts")).to_have_text(
        [re.compile(f"^{sizes[n]} episodes? and 1 note$") for n in latest_first]
    )
    page.get_by_role("link", name="Turn 1 of session 3", exact=True).click()
    page.get_by_role("link", name="All sessions").wait_for()
    show_all(page, "Show later")
    expect(page.locator(".card")).to_have_count(131)


def test_an_admin_is_shown_no_private_session_and_counts_none(page, visit, ann):
    session = ann.say(CORRECTION)
    ann.distil(add())
    ann.say("add a retry to the uploader")
    ann.ok("delete", id=ann.put("My old habit", visibility="private"))

    visit("overview", token="root")
    expect(page.locator(".holdings a")).to_have_text(
        ["1 memory", "1 session", "0 conflicts", "0 deleted"]
    )
    for view, params, cards in (
        ("search", {}, 1),
        ("timeline", {}, 1),
        ("timeline", {"session": session}, 1),
        ("deleted", {}, 0),
        ("feed", {}, 1),
    ):
        visit(view, token="root", **params)
        expect(page.locator(".card")).to_have_count(cards)
        expect(page.locator("#main")).not_to_contain_text(re.compile("why did|uploader|habit"))
    ann.say("and a retry to the downloader")
    ann.put("Tags are signed")
    expect(page.locator(".card").first).to_contain_text("Tags are signed")
    expect(page.locator(".card")).to_have_count(2)


def test_the_audit_trail_says_who_did_what_to_what(page, visit, ann, root, namespace):
    first = ann.put("The very first")
    for number in range(110):
        ann.put(f"Item {number}")
    note = ann.put("Tags are signed")
    ann.ok("update", id=note, pinned=True)
    ann.ok("delete", id=note)
    private = [ann.put(f"A secret {number}", visibility="private") for number in range(5)]
    token = root.ok("token_add", name="cleo", namespace=namespace)["id"]
    root.ok("token_revoke", id=token)
    visit("admin", token="root", tab="audit")
    lines = page.locator(".audit > li > div")
    expected = [
        f"ops revoked a token for cleo ({token})",
        f"ops made a token for cleo ({token})",
        f"ann added 5 memories (#{private[0]} to #{private[-1]}) in {namespace}",
        f"ann deleted a note in {namespace}#{note} Tags are signed",
        f"ann pinned a note in {namespace}#{note} Tags are signed",
        f"ann added a note in {namespace}#{note} Tags are signed",
    ]
    assert lines.all_text_contents()[: len(expected)] == expected
    expect(page.locator("main")).not_to_contain_text("A secret")

    page.get_by_role("button", name="Show older").click()
    page.get_by_role("link", name=f"#{first}", exact=True).click()
    expect(page.locator(".statement")).to_have_text("The very first")


def test_they_are_accessible_when_they_are_full(page, visit, screen, ann, host):
    note = ann.note()
    say_it_again(ann)
    ann.put_many({"data": f"Service `{n}` listens on port {n}"} for n in range(100))
    host.context("SessionStart", source="startup")
    host.converse(user("add a retry to the uploader"), assistant("The uploader now retries."))
    ann.ok("update", id=note, data="Start no server.")
    for view, params in [
        ("overview", {}),
        ("agent", {}),
        ("agent", {"tab": "past"}),
        ("agent", {"session": host.id}),
        ("timeline", {}),
        ("timeline", {"session": host.id}),
    ]:
        visit(view, **params)
        check_accessibility(page, f"{view} {params}")


def test_the_audit_trail_is_accessible(page, visit, screen, ann):
    ann.ok("delete", id=ann.note())
    visit("admin", token="root", tab="audit")
    check_accessibility(page, "the audit trail")


def test_the_overview_opens_under_a_rate_limit(page, tmp_path):
    with team_server(
        tmp_path, "ann shop rw name=ann\n", tenant_rate_qps=5, embedder="none"
    ) as server:
        Wire(server.port, token="ann").put("Tags are signed")
        page.add_init_script("sessionStorage.setItem('loredb.token', 'ann')")
        page.goto(f"http://127.0.0.1:{server.http_port}/#/overview")
        expect(tile(page, "Notes kept").locator("strong")).to_have_text("1")
