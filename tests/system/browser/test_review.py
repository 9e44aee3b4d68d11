"""The first view, in which notes are checked, and the list of deleted memories."""

import pytest
from playwright.sync_api import expect

from bench.harness.browser import wait_until_drawn
from tests.query.notes.people import CORRECTION, RULE, Person
from tests.system.browser.pages import lose_next_reply, press, show_all, told


@pytest.fixture
def ann(team, namespace):
    return Person(team.port, token="ann", agent_id=namespace)


def waiting(person):
    return [note["record"]["data"] for note in person.ok("review")["notes"]]


def key(page, pressed, news):
    page.keyboard.press(pressed)
    told(page, news)


def test_a_note_shows_who_said_it_and_only_to_them_their_words(page, visit, ann):
    ann.note()
    visit("")
    note = page.locator(".note")
    expect(note).to_contain_text(RULE)
    expect(note).to_contain_text("Said by you in 1 session")
    expect(note.locator("blockquote")).to_have_text(CORRECTION)
    expect(note.locator("mark")).to_have_text("these tests need no server")

    press(page, "Sign out")
    page.get_by_label("Token").wait_for()
    visit("", token="root")
    expect(note).to_contain_text("Said by ann in 1 session")
    expect(note).to_contain_text("What ann said is private to them.")
    assert "these tests" not in page.content()


def test_each_verdict_has_a_key_and_all_are_undone_in_turn(page, visit, ann):
    texts = ["Keep me", "Edit me", "Share me", "Pin me", "Drop me"]
    ids = [ann.put(text, visibility="private") for text in reversed(texts)][::-1]
    kept, edited, shared, pinned, dropped = ids
    visit("review")
    key(page, "y", f"Kept #{kept}")
    page.keyboard.press("e")
    page.get_by_label("Text").fill("Edited")
    key(page, "Control+Enter", "Saved.")
    key(page, "s", "Shared with the team")
    key(page, "p", f"Pinned #{pinned}")
    key(page, "d", f"Dropped #{dropped}")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert ann.get(kept)["metadata"]["note"]["reviewed"]["user"] == "ann"
    assert ann.get(edited)["data"] == "Edited"
    assert ann.ids(token="bob") == [shared]
    assert ann.get(pinned)["pinned"]
    assert dropped not in ann.ids()

    for count in range(1, 6):
        page.keyboard.press("u")
        expect(page.locator(".claim")).to_have_text(texts[-count:])
        wait_until_drawn(page)
    assert ann.ids(token="bob") == []
    assert not ann.get(pinned).get("pinned")


def test_quick_keys_take_one_note_each_and_a_held_key_only_one(page, visit, ann):
    ann.put_many([{"data": f"Note {number}"} for number in range(6)])
    visit("review")
    page.keyboard.type("yyjy")
    expect(page.locator(".count")).to_have_text("3")
    assert waiting(ann) == ["Note 3", "Note 1", "Note 0"]
    for _ in range(3):
        page.keyboard.down("d")
    expect(page.locator(".count")).to_have_text("2")
    assert waiting(ann) == ["Note 3", "Note 0"]


def test_many_notes_are_decided_at_once_or_not_at_all(page, visit, ann):
    ids = ann.put_many([{"data": f"Note {number}"} for number in range(4)])
    visit("review")
    page.keyboard.type("xjjx")
    key(page, "d", "Dropped 2 notes")
    assert waiting(ann) == ["Note 2", "Note 0"]
    key(page, "u", "Undone")

    page.keyboard.press("a")
    ann.ok("update", id=ids[0], data="Note zero", token="bob")
    key(page, "y", "so nothing was done")
    assert len(waiting(ann)) == 4
    key(page, "y", "Kept 3 notes")  # the changed one has left the selection
    assert waiting(ann) == ["Note zero"]


def test_a_review_is_stored_and_a_note_that_changes_returns(page, visit, ann):
    note = ann.put("The retry limit is 10")
    visit("review")
    lose_next_reply(page, "transact")
    key(page, "y", "it will not happen twice")
    key(page, "y", "Kept")
    assert ann.get(note)["version"] == 2
    visit("review")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    page.get_by_role("link", name="All notes").click()
    expect(page.locator(".note")).to_contain_text("Reviewed by you")

    ann.ok("update", id=note, data="The retry limit is 20", token="bob")
    visit("review")
    expect(page.locator(".note del")).to_have_text("10")
    expect(page.locator(".note")).to_contain_text("Rewritten by bob")


def test_the_queue_pages_and_is_as_it_was_after_back(page, visit, ann):
    oldest, *_ = ann.put_many([{"data": f"Note {number}"} for number in range(45)])
    visit("review")
    show_all(page)
    page.get_by_label(f"Select #{oldest}").check()
    page.get_by_role("link", name=f"#{oldest}").click()
    expect(page.locator(".statement")).to_have_text("Note 0")
    page.go_back()
    expect(page.locator(".note")).to_have_count(45)
    expect(page.locator(".note").last).to_be_in_viewport()
    expect(page.locator(".note").last).to_be_focused()
    expect(page.get_by_label(f"Select #{oldest}")).to_be_checked()


def test_deleted_memories_page_and_are_restored(page, visit, ann):
    first, *rest = ann.put_many([{"data": f"Note {number}"} for number in range(35)])
    for each in (first, *rest):
        ann.ok("delete", id=each, token="bob")
    visit("deleted")
    show_all(page)
    expect(page.locator(".card .text")).to_have_text([f"Note {n}" for n in reversed(range(35))])
    expect(page.locator(".card").last).to_contain_text("Deleted by bob")
    page.get_by_role("button", name="Restore").last.dblclick(delay=150)
    told(page, f"Restored #{first}")
    expect(page.locator(".card")).to_have_count(34)
    assert ann.ids() == [first]
    key(page, "u", "Undone")
    assert ann.ids() == []
