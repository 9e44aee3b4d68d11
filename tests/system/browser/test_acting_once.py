"""An action happens once, and never over what someone else has just done."""

import pytest
from playwright.sync_api import expect

from bench.harness.browser import wait_until_drawn
from tests.system.browser.pages import lose_next_reply, press, show_all, told


def conflicting(ann, count):
    """Make pairs in conflict, and give each as its newer and older ids."""
    ids = ann.put_many([{"data": f"The limit is {number}"} for number in range(2 * count)])
    pairs = list(zip(ids[1::2], ids[::2], strict=True))
    for newer, older in pairs:
        ann.ok("relate", from_id=newer, to_id=older, kind="conflicts")
    return pairs


def click_twice(page, name, is_slow):
    """Double-click. If slow, the first click's action has ended before the second comes."""
    target = page.get_by_role("button", name=name, exact=True).first
    if not is_slow:
        target.dblclick()
        return
    target.click()
    expect(page.locator("#toast")).not_to_be_empty()
    wait_until_drawn(page)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


@pytest.mark.parametrize("is_slow", [False, True])
def test_a_double_click_is_one_action(page, visit, ann, is_slow):
    (memory, _), _ = conflicting(ann, 2)
    visit("conflicts")
    click_twice(page, "Keep the newer", is_slow)
    told(page, "and retired")
    assert ann.ok("conflicts")["total"] == 1

    visit("memory", id=memory)
    version = ann.get(memory)["version"]
    click_twice(page, "Pin", is_slow)
    told(page, "Pinned")
    assert ann.get(memory)["pinned"]
    assert ann.get(memory)["version"] == version + 1

    visit("search")
    press(page, "Add a memory")
    page.get_by_label("Text").fill("Lunch is at noon")
    click_twice(page, "Add", is_slow)
    told(page, "Added")
    assert len(ann.ids(query="lunch")) == 1


def test_a_retry_after_a_lost_reply_is_the_same_action(page, visit, ann):
    visit("search")
    press(page, "Add a memory")
    page.get_by_label("Text").fill("Lunch is at noon")
    lose_next_reply(page, "insert")
    press(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("it will not happen twice")
    press(page, "Add")
    expect(page.locator(".statement")).to_be_visible()
    (memory,) = ann.ids()

    lose_next_reply(page, "transact")
    press(page, "Pin")
    told(page, "it will not happen twice")
    press(page, "Pin")
    told(page, "Pinned")
    assert ann.get(memory)["pinned"]
    assert ann.get(memory)["version"] == 2


def test_a_retry_makes_no_second_token(page, visit, ann, namespace):
    visit("admin", token="root", tab="tokens")
    press(page, "Add a token")
    page.get_by_label("User").fill("retried")
    lose_next_reply(page, "token_add")
    press(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    press(page, "Add")
    assert len(ann.ok("own_token_list", token=page.locator(".secret").inner_text())["tokens"]) == 1


@pytest.mark.parametrize(("keep_both", "outcome"), [(False, "was retired"), (True, "both were")])
def test_settling_a_settled_conflict_says_so(page, visit, ann, keep_both, outcome):
    ((newer, older),) = conflicting(ann, 1)
    visit("conflicts")
    ann.ok("resolve", id=newer, other_id=older, keep_both=keep_both, token="bob")
    settled = ann.get(newer), ann.get(older)
    press(page, "Keep the older")
    told(page, "already settled by bob")
    told(page, outcome)
    expect(page.get_by_text("Nothing to settle")).to_be_visible()
    assert (ann.get(newer), ann.get(older)) == settled


def test_conflicts_page(page, visit, ann):
    conflicting(ann, 30)
    visit("conflicts")
    expect(page.locator(".pair")).to_have_count(25)
    show_all(page)
    expect(page.locator(".text")).to_have_text([f"The limit is {n}" for n in reversed(range(60))])


def test_saving_over_a_newer_edit_shows_it_and_keeps_my_text(page, visit, ann):
    memory = ann.put("The retry limit is 10")
    visit("memory", id=memory)
    press(page, "Edit")
    page.get_by_label("Text").fill("The retry limit is 20")
    ann.ok("update", id=memory, data="The retry limit is 30", token="bob")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("bob changed this while you were editing")
    expect(page.locator(".theirs")).to_contain_text("is 30")
    expect(page.get_by_label("Text")).to_have_value("The retry limit is 20")
    assert ann.get(memory)["data"] == "The retry limit is 30"

    ann.ok("update", id=memory, pinned=True, token="bob")  # which does not clash with the text
    press(page, "Save")
    told(page, "Saved")
    assert ann.get(memory)["data"] == "The retry limit is 20"
    assert ann.get(memory)["pinned"]

    press(page, "Edit")
    page.get_by_label("Text").fill("The retry limit is 40")
    ann.ok("delete", id=memory, token="bob")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("bob deleted this")
    expect(page.get_by_label("Text")).to_have_value("The retry limit is 40")


def test_a_stale_button_or_undo_changes_nothing_and_says_why(page, visit, ann):
    memory = ann.put("The retry limit is 10")
    visit("memory", id=memory)
    ann.ok("update", id=memory, data="The retry limit is 30", token="bob")
    press(page, "Delete")
    told(page, "Someone has changed this since you opened it")
    expect(page.locator(".statement")).to_have_text("The retry limit is 30")

    press(page, "Pin")
    told(page, "Pinned")
    ann.ok("update", id=memory, tags=["limits"], token="bob")
    press(page, "Undo")
    told(page, "cannot be undone")
    assert ann.get(memory)["pinned"]
