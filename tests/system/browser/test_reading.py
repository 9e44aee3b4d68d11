import re
import time
from datetime import datetime
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from bench.harness.host import HostSession
from tests.support import Wire, wait_for_model

ORDERS = "Orders live in Postgres, as refunds need transactions"
SHIPPING = "We ship on Tuesdays, never before a weekend"


def test_search_answers_while_typing_says_why_and_can_be_shared(page, visit, ann, team):
    orders = ann.put(ORDERS, tags=["data"])
    ann.put(SHIPPING, type="procedural")
    wait_for_model(team, "root")
    visit()
    expect(page.locator(".card .text")).to_have_text([SHIPPING, ORDERS])

    page.keyboard.type("which database holds refunds?")
    first = page.locator(".card").first
    expect(first).to_contain_text(ORDERS)
    why = ann.ok("recall", query="which database holds refunds?", explain=True, track_usage=False)
    for stream in ("words", "meaning"):
        bar = first.get_by_label("Why it ranked").get_by_role("listitem").filter(has_text=stream)
        expect(bar).to_contain_text(f"{why['records'][0]['explain']['parts'][stream]:.2f}")
        assert bar.locator(".bar").bounding_box()["width"] > 0

    page.get_by_label("Tags").fill("nothing")
    expect(page.get_by_text("Nothing relevant")).to_be_visible()
    page.get_by_label("Tags").fill("data")
    page.reload()
    expect(page.locator(".card .text")).to_have_text([ORDERS])

    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name=f"Memory #{orders}")).to_be_visible()
    assert not ann.get(orders).get("recall_count")
    assert not any(day["recalls"] for day in ann.ok("report")["days"])


def test_the_agents_view_is_what_the_hook_injects(page, visit, ann, team, namespace, tmp_path):
    ann.put(ORDERS), ann.put(SHIPPING)
    wait_for_model(team, "root")
    prompt = "Add refunds to the orders table in Postgres"
    visit("agent")
    briefing = page.locator(".context").text_content()
    page.get_by_label("Prompt").fill(prompt)
    expect(page.locator(".context")).not_to_contain_text(SHIPPING)
    expect(page.get_by_role("heading", name=re.compile(r"\d+ tokens"))).to_be_visible()

    def session():
        return HostSession(tmp_path, port=team.port, token="ann", namespace=namespace)

    assert ORDERS in briefing
    assert briefing == session().context("SessionStart", source="startup")
    assert page.locator(".context").text_content() == session().context(
        "UserPromptSubmit", prompt=prompt
    )


def test_the_date_control_takes_every_view_back(page, visit, ann):
    memory = ann.put("The retry limit is 10", session_id="monday")
    then = datetime.fromtimestamp(ann.get(memory)["created"] // 1000, ZoneInfo("Asia/Kolkata"))
    time.sleep(1.05)  # the control counts seconds
    ann.ok("update", id=memory, data="The retry limit is 20")
    ann.put(SHIPPING, session_id="monday")
    visit()
    page.get_by_label("As of").fill(then.strftime("%Y-%m-%dT%H:%M:%S").removesuffix(":00"))
    page.get_by_role("button", name="Go").click()
    expect(page.locator(".card .text")).to_have_text(["The retry limit is 10"])
    for view in ("Wiki", "Timeline", "Live feed", "Agent’s view", "Search"):
        page.get_by_role("link", name=view).click()
        expect(page.get_by_role("link", name=view)).to_have_attribute("aria-current", "page")
        expect(page.locator("main")).to_contain_text("limit is 10")
        expect(page.locator("main")).not_to_contain_text(SHIPPING)

    page.get_by_role("link", name="The retry limit is 10").click()
    expect(page.locator(".statement")).to_have_text("The retry limit is 10")
    expect(page.get_by_role("button", name="Edit")).to_have_count(0)
    page.get_by_role("link", name="Back to now").click()
    expect(page.locator(".statement")).to_have_text("The retry limit is 20")


def test_the_feed_shows_changes_as_they_happen_and_misses_none_in_a_restart(page, launch):
    server = launch(wiring="serve")
    page.goto(f"http://127.0.0.1:{server.http_port}/#/feed?ns=shop")
    expect(page.get_by_text("Nothing has happened yet")).to_be_visible()
    wire = Wire(server.port, agent_id="shop")
    wire.ok("erase", id=wire.put("A secret"))
    wire.put(ORDERS)
    expect(page.locator(".feed .text")).to_have_text([ORDERS])

    server.kill()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    server.start()
    Wire(server.port, agent_id="shop").put(SHIPPING)
    expect(page.locator(".feed .text")).to_have_text([SHIPPING, ORDERS])


def test_a_session_leads_to_its_notes_and_a_note_to_its_neighbours(page, visit, ann):
    turns = [
        {"id": "1", "kind": "user", "text": "From now on, always lint before you commit."},
        {"id": "2", "kind": "assistant", "text": "I added ruff to the commit hook."},
    ]
    ann.ok("capture", session_id="monday", turns=turns)
    old = ann.put("Use Redis for the job queue")
    code = {"code": {"files": {"jobs/queue.py": "abc"}}}
    new = ann.put("Use SQS for the job queue", supersedes=[old], metadata=code)
    visit("timeline")
    page.get_by_role("heading", name="From now on").get_by_role("link").click()
    expect(page.get_by_role("heading", name="From now on", level=1)).to_be_visible()
    expect(page.locator("main")).to_contain_text("I added ruff to the commit hook.")

    visit("memory", id=new)
    expect(page.get_by_text("jobs/queue.py")).to_be_visible()
    page.get_by_label("Graph of neighbours").get_by_role("link").click()
    expect(page.get_by_text("Replaced by")).to_contain_text(f"#{new}")


def test_a_note_shows_its_kind_and_a_turn_why_it_was_retired(page, visit, ann):
    said = {"id": "1", "kind": "user", "text": "From now on always use pnpm, never yarn."}
    turn, note = ann.ok("capture", session_id="monday", turns=[said])["ids"]
    visit("memory", id=note)
    expect(page.locator(".badge.semantic")).to_have_text("Decision")

    ann.ok("delete", id=note)
    visit("memory", id=turn)
    expect(page.get_by_text("retired along with the note")).to_contain_text(f"#{note}")
    expect(page.locator("main")).to_contain_text(f"retracted with #{note}")

    ann.ok("undo", id=note)
    ann.ok("update", id=note, data="Always use bun.")
    visit("memory", id=turn)
    expect(page.get_by_text("retired by an edit")).to_contain_text(f"#{note}")
    expect(page.get_by_text("retired along with the note")).to_have_count(0)
