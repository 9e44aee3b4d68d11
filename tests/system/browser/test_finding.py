"""Search's silence, and the lists that go back in time."""

from playwright.sync_api import expect

from tests.support import wait_for_model
from tests.system.browser.pages import press, show_all

ORDERS = "Orders live in Postgres, as refunds need transactions"


def test_a_search_for_what_is_not_there_gives_no_answers(page, visit, ann, team):
    ann.put_many([{"data": ORDERS}, {"data": "We ship on Tuesdays, never before a weekend"}])
    wait_for_model(team, "root")
    for absent in ("banana bread recipe", "how do I renew the TLS certificate?"):
        visit("search", q=absent)
        expect(page.get_by_role("heading", name="Nothing relevant")).to_be_visible()
        expect(page.locator(".card")).to_have_count(0)
    press(page, "Show the nearest anyway")
    expect(page.locator(".card")).to_have_count(2)
    for present in ("postgres", "which database do we use for orders?"):
        visit("search", q=present)
        expect(page.locator(".card .text")).to_have_text([ORDERS])


def test_answers_page(page, visit, ann):
    ann.put_many([{"data": f"Flag {number} guards the checkout"} for number in range(70)])
    visit("search", q="checkout")
    expect(page.locator(".card")).to_have_count(30)
    show_all(page, "Show more")
    assert len(set(page.locator(".card .text").all_inner_texts())) == 70


def test_the_feed_goes_back_past_a_hundred_changes_and_loses_none_to_back(page, visit, ann):
    memory = ann.put("Version 0")
    ann.put_many([{"data": f"Earlier {number}"} for number in range(70)])
    visit("feed")
    for number in range(1, 111):
        ann.ok("update", id=memory, data=f"Version {number}")
    ann.ok("delete", id=memory)
    texts = page.locator(".feed .text")
    expect(texts).to_have_count(50 + 111)
    show_all(page)
    everything = [
        "Version 110",
        *(f"Version {number}" for number in range(110, 0, -1)),
        *(f"Earlier {number}" for number in reversed(range(70))),
        "Version 0",
    ]
    expect(texts).to_have_text(everything)
    verbs = page.locator(".event strong").all_text_contents()
    assert verbs[:2] == ["deleted", "changed"]

    texts.last.click()
    expect(page.get_by_role("heading", name=f"Memory #{memory}")).to_be_visible()
    show_all(page)
    expect(page.locator(".thread > li")).to_have_count(112)
    page.go_back()
    expect(texts).to_have_text(everything)
    expect(texts.last).to_be_in_viewport()
    assert page.locator(".event strong").all_text_contents() == verbs
