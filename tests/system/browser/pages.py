"""What the page's tests do again and again."""

from playwright.sync_api import expect

from bench.harness.browser import wait_until_drawn
from tests.support import ROOT

AXE = ROOT / ".tools/web/node_modules/axe-core/axe.min.js"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def told(page, news):
    """Wait until the page has said this, and has drawn what follows from it."""
    expect(page.locator("#toast")).to_contain_text(news)
    wait_until_drawn(page)


def lose_next_reply(page, operation):
    """Let the next such request reach the server, and its reply never arrive."""

    def lose(route):
        route.fetch()
        route.abort("timedout")

    page.route(f"**/v1/{operation}", lose, times=1)


def show_all(page, label="Show older"):
    """Press a list's button until no page is left."""
    more = page.get_by_role("button", name=label)
    while more.count():
        more.click()
        wait_until_drawn(page)


def check_accessibility(page, name):
    found = page.evaluate("axe.run({preload: false})")["violations"]
    assert [(name, each["id"], each["nodes"][0]["html"]) for each in found] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
