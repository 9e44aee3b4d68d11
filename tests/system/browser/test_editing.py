from playwright.sync_api import expect

from tests.support import Wire


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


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


def test_an_edit_does_not_overwrite_a_teammates_unseen(page, visit, ann):
    memory = ann.put("The retry limit is 10")
    visit("memory", id=memory)
    press(page, "Edit")
    page.get_by_label("Text").fill("The retry limit is 20")
    ann.ok("update", id=memory, data="The retry limit is 30", token="bob")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("is 30")
    expect(page.get_by_label("Text")).to_have_value("The retry limit is 20")
    assert ann.get(memory)["data"] == "The retry limit is 30"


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
    expect(page.locator("tbody tr").first).to_contain_text("token revoke")
    page.get_by_role("link", name="namespaces").click()
    expect(page.get_by_role("row", name=namespace).get_by_role("cell").nth(1)).to_have_text("1")
