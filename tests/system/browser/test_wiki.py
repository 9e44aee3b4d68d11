"""The wiki: notes by area, overviews, and imported documents."""

import json

import pytest
from playwright.sync_api import expect

from tests.query.notes.people import CORRECTION, Person, add
from tests.support import Wire, loredb
from tests.system.browser.pages import check_accessibility, show_all

LONG = " ".join(f"Sentence {number} is about **refunds**." for number in range(120))
GUIDE = f"""# Guide

Start with [the other file](other.md), or [the web](https://shop.test/docs).

## Long

{LONG}

## Table

| Name | Port |
|---|---|
| `api` | 8080 |

After the table.

## Hostile

![a pixel](https://other.test/pixel.png) [a script](javascript:alert(1))
<img src=x onerror="document.title=1"><script>document.title=1</script>

```
{"a very long line of code " * 20}
```
"""
BILLING = [
    "Refunds go through the `ledger` service",
    "Invoices are numbered per country",
    "Retry a failed charge 3 times",
    "Amounts are stored in cents",
]


@pytest.fixture
def imports(team, namespace, tmp_path):
    def run(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.md").write_text(text)
        done = loredb("import", tmp_path, "--port", team.port, "--token", "ann", "-n", namespace)
        assert done.returncode == 0, done.stderr

    return run


@pytest.fixture
def billing(ann):
    """The ids of an area's notes, which have an overview."""
    ids = [ann.put(text, tags=["billing"]) for text in BILLING]
    task = ann.ok("distil_next", overviews=True)["task"]
    sentences = [{"text": "Refunds use the `ledger`, in cents.", "notes": [ids[0], ids[3]]}]
    answer = json.dumps({"task": task, "sentences": sentences})
    assert ann.ok("distil_submit", answer=answer, runner="claude")["accepted"]
    return ids


def test_a_document_has_all_of_its_sections_in_order_and_rendered(page, visit, imports):
    imports(guide=GUIDE, other="# Other\n\nNothing.")
    imports(guide=GUIDE.replace("## Table", "## Added later\n\nNew.\n\n## Table"))
    visit("wiki")
    article = page.get_by_role("article")
    headings = ["Guide", "Long", "Added later", "Table", "Hostile"]
    expect(article.locator("h3, h4")).to_have_text(headings)
    expect(article.locator(".markup").nth(1)).to_have_text(LONG.replace("**", ""))
    expect(article.get_by_role("cell")).to_have_text(["api", "8080"])
    expect(article.locator("p", has_text="After the table.")).to_be_visible()
    expect(article.locator("img, script, [href^=javascript], [href*='other.test']")).to_have_count(
        0
    )
    expect(article.get_by_text("the web")).to_have_attribute("href", "https://shop.test/docs")

    article.locator(".section", has_text="8080").locator(".details a").click()
    expect(page.locator(".statement")).to_contain_text("After the table.")
    page.go_back()
    page.get_by_role("link", name="the other file").click()
    expect(article.locator("h3")).to_have_text("Other")


def test_long_pages_and_contents_go_on_to_their_end(page, visit, ann, imports):
    imports(**{f"file{number:02}": "Text." for number in range(45)})
    ids = ann.put_many({"data": f"Item {n}", "tags": ["stock"]} for n in range(120))
    ann.put(LONG, tags=["stock"], metadata={"kind": "map"})
    ann.ok("update", id=ids[5], pinned=True)
    visit("wiki")
    show_all(page, "Read on")
    rest = [f"Item {n}" for n in reversed(range(120)) if n != 5]
    expect(page.locator(".markup")).to_have_text(["Item 5", *rest, LONG.replace("**", "")])
    expect(page.locator("article h3")).to_have_text(["Decisions", "What is where"])
    show_all(page, "More documents")
    expect(page.get_by_label("Documents").get_by_role("link")).to_have_count(45)


def test_notes_go_to_the_area_that_was_named_or_under_a_word_they_share(
    page, visit, team, namespace
):
    ann = Person(team.port, token="ann", agent_id=namespace)
    ann.note(area="Testing")
    ann.say(CORRECTION)
    task = ann.task()
    assert "area Testing" in task["text"]
    ann.answer(task, add("Ask why before you start a server.", area="testing"))
    for text in (
        "The hook is quick",
        "Hooks never block",
        "A hook logs at exit",
        "Lunch is at noon",
    ):
        ann.put(text)
    visit("wiki")
    expect(page.get_by_label("Notes").get_by_role("link")).to_have_text(
        ["General1", "Hook3", "testing2"]
    )


def test_an_overview_cites_its_notes_and_goes_with_one(page, visit, ann, billing):
    visit("wiki", token="reader")
    overview = page.get_by_role("region", name="Overview")
    expect(overview).to_contain_text("Refunds use the ledger, in cents.")
    overview.get_by_role("link", name=f"#{billing[3]}").click()
    expect(page.locator(".statement")).to_have_text(BILLING[3])

    ann.put("Tax is rounded per line", tags=["billing"])
    ann.ok("delete", id=billing[0])
    page.go_back()
    expect(page.get_by_text("Tax is rounded")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("ledger")


@pytest.mark.parametrize("token", ["bob", "root"])
def test_another_persons_private_notes_name_no_page(page, visit, team, namespace, ann, token):
    for text in BILLING:
        ann.put(text, tags=["takeover"], visibility="private")
    Wire(team.port, token=token, agent_id=namespace).put("My habit", visibility="private")
    visit("wiki", token=token)
    expect(page.get_by_role("listitem").filter(has_text="My habit")).to_contain_text("only you")
    expect(page.locator("main")).not_to_contain_text("takeover")
    visit("wiki", token=token, area="takeover")
    expect(page.get_by_text("There is no such page")).to_be_visible()


def test_its_pages_are_accessible(page, visit, screen, imports, billing):
    imports(guide=GUIDE)
    visit("wiki")
    check_accessibility(page, "an area")
    if not page.get_by_role("link", name="guide.md").is_visible():
        page.get_by_text("Contents").click()
    page.get_by_role("link", name="guide.md").click()
    page.locator("article.document").wait_for()
    check_accessibility(page, "a document")
