from playwright.sync_api import expect

from tests.support import Wire
from tests.system.browser.pages import lose_next_reply, press, told

LONG_AGO = 1_700_000_000_000


def test_an_edit_shows_its_difference_and_can_be_undone(page, visit, ann):
    memory = ann.put("The retry limit is 10 for uploads")
    visit("memory", id=memory)
    page.keyboard.press("e")
    page.get_by_label("Text").fill("The retry limit is 20 for uploads")
    press(page, "Save")
    expect(page.locator("del")).to_have_text("10")
    expect(page.locator("ins")).to_have_text("20")
    assert ann.get(memory)["data"] == "The retry limit is 20 for uploads"
    press(page, "Undo")
    expect(page.locator(".statement")).to_contain_text("is 10")
    assert ann.get(memory)["data"] == "The retry limit is 10 for uploads"


def test_a_memory_is_added_pinned_shared_deleted_and_brought_back(page, visit, ann):
    visit()
    expect(page.get_by_text("loredb init")).to_be_visible()
    press(page, "Add a memory")
    page.get_by_label("Text").fill("Staging resets on Sundays")
    page.get_by_label("Private").check()
    press(page, "Add")
    press(page, "Pin")
    expect(page.locator(".badge.pinned")).to_be_visible()
    (memory,) = ann.ids()
    assert ann.ids(token="bob") == []
    press(page, "Share")
    expect(page.get_by_text("Shared with the team")).to_be_visible()
    assert ann.get(memory, token="bob")["pinned"]

    press(page, "Delete")
    expect(page.get_by_text("no agent is given it")).to_be_visible()
    assert ann.ids() == []
    press(page, "Undo")
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert ann.ids() == [memory]


def test_a_first_memory_is_asked_for_its_project(page, launch):
    server = launch(wiring="serve")
    page.goto(f"http://127.0.0.1:{server.http_port}/")
    expect(page.get_by_text("loredb distil")).to_be_visible()
    press(page, "Write a first memory")
    page.get_by_label("Text").fill("We ship on Tuesdays")
    press(page, "Add")
    expect(page.get_by_label("Project")).to_be_focused()
    page.keyboard.type("shop")
    press(page, "Add")
    expect(page.get_by_label("Namespace")).to_have_value("shop")
    assert [each["agent_id"] for each in Wire(server.port).ok("search")["records"]] == ["shop"]


def test_sharing_a_personal_memory_moves_it_to_a_project(page, visit, ann, namespace):
    habit = f"Squash before merging in {namespace}"
    memory = ann.put(habit, agent_id="user/ann", visibility="private", pinned=True)
    visit("memory", id=memory, ns="user/ann")
    press(page, "Share")
    page.get_by_label("Project", exact=True).fill(namespace)
    lose_next_reply(page, "delete")
    press(page, "Share")
    expect(page.get_by_role("alert")).to_contain_text("it will not happen twice")
    press(page, "Share")
    told(page, f"Shared with the team in {namespace}")
    expect(page.get_by_label("Namespace")).to_have_value(namespace)
    (moved,) = ann.ids()
    seen = ann.get(moved, token="bob")
    assert (seen["data"], seen["pinned"]) == (habit, True)
    assert memory not in ann.ids(agent_id="user/ann")

    press(page, "Undo")
    told(page, "Undone")
    expect(page.get_by_role("heading", name=f"Memory #{memory}")).to_be_visible()
    assert ann.ids() == []
    assert memory in ann.ids(agent_id="user/ann")


def test_pinning_keeps_the_date(page, visit, ann):
    step = {"time": LONG_AGO, "content": {"type": "semantic", "data": "We ship on Tuesdays"}}
    ann.ok("ingest", items=[{"origin": "old", "steps": [step]}])
    visit("memory", id=ann.ids()[0])
    press(page, "Pin")
    told(page, "Pinned")
    for view, date in (("search", "Nov 2023"), ("review", "Nov 2023"), ("agent", "2023-11")):
        visit(view)
        expect(page.locator("main")).to_contain_text(date)


def test_secrets_are_left_out_of_what_is_added_or_edited_with_a_notice(page, visit, ann):
    visit()
    press(page, "Add a memory")
    page.get_by_label("Text").fill("The staging password is Tulip-4242")
    page.get_by_label("Tags, with").fill("staging, password=Tulip-4242")
    press(page, "Add")
    expect(page.get_by_text("Added. A secret or private passage was left out.")).to_be_visible()
    (memory,) = ann.ids()
    assert ann.get(memory)["data"] == "The staging password is [redacted]"
    assert set(ann.get(memory)["tags"]) == {"staging", "password=[redacted]"}

    press(page, "Edit")
    page.get_by_label("Text").fill("Staging is down <private>as Bob broke it</private>")
    press(page, "Save")
    expect(page.get_by_text("Saved. A secret or private passage was left out.")).to_be_visible()
    assert ann.get(memory)["data"] == "Staging is down [redacted]"
    assert set(ann.get(memory)["tags"]) == {"staging", "password=[redacted]"}


def test_one_click_settles_a_conflict(page, visit, ann):
    old, new = (ann.put(f"The session cookie lasts {days} days") for days in (14, 30))
    ann.ok("relate", from_id=new, to_id=old, kind="conflicts")
    visit("conflicts")
    press(page, "Keep the older")
    expect(page.get_by_text("Nothing to settle")).to_be_visible()
    assert ann.ids("recall", query="cookie") == [old]
    press(page, "Undo")
    expect(page.get_by_label(f"#{new} and #{old}")).to_be_visible()


def test_an_admin_makes_and_revokes_a_token_and_finds_both_in_the_audit(
    page, visit, team, namespace
):
    visit("admin", token="root", tab="tokens")
    press(page, "Add a token")
    page.get_by_label("User").fill("visitor")
    press(page, "Add")
    visitor = Wire(team.port, token=page.locator(".secret").inner_text(), agent_id=namespace)
    visitor.put("A note")
    page.get_by_role("row", name="visitor").get_by_role("button").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("row", name="visitor")).to_have_count(0)
    assert visitor.code("count") == "UNAUTHORIZED"
    page.get_by_role("link", name="audit").click()
    expect(page.locator(".audit li").first).to_contain_text("revoked")
    page.get_by_role("link", name="Namespaces").click()
    expect(page.get_by_role("row", name=namespace).get_by_role("cell").nth(1)).to_have_text("1")
