import pytest
from playwright.sync_api import expect

from bench.harness.browser import wait_until_drawn
from tests.query.notes.people import Person
from tests.support import Wire, post, wait_for_model
from tests.system.browser.pages import AXE, check_accessibility, press, told

MARKUP = (
    '<img src=x onerror="document.title=1"><script>document.title=1</script><b>cookie</b> &amp;'
)
VIEWS = "review", "deleted", "search", "agent", "memory", "feed", "timeline", "conflicts", "wiki"


@pytest.fixture
def marked_up(ann, team):
    """Parameters with which every view shows a conflicting pair that is full of markup."""
    fields = {"tags": ["<i>tag</i>"], "session_id": "<u>s</u>", "source": "javascript:alert(1)"}
    ids = [
        ann.put(
            f"The session cookie lasts {days} days {MARKUP}", metadata={"<a>": MARKUP}, **fields
        )
        for days in (14, 30, 14)
    ]
    ann.ok("delete", id=ids[2])
    ann.ok("relate", from_id=ids[1], to_id=ids[0], kind="conflicts")
    wait_for_model(team, "root")
    return {"id": ids[0], "q": MARKUP}


def test_signing_in_keeps_the_link_and_signing_out_forgets_the_token(page, visit, ann):
    visit("memory", token="", id=ann.put("Staging resets on Sundays"))
    for token in ("wrong ✓", "ann"):
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        expect(
            page.get_by_text("resets on Sundays" if token == "ann" else "is unknown")
        ).to_be_visible()
    expect(page.get_by_role("link", name="Admin")).to_have_count(0)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_reader_sees_no_edit_controls_and_nothing_private(page, visit, ann, marked_up):
    ann.put("My cookie secret", visibility="private")
    for view in VIEWS:
        visit(view, token="reader", **marked_up)
        expect(page.locator("main")).to_contain_text("lasts 14 days")
        expect(page.locator("main")).not_to_contain_text("My cookie secret")
        expect(page.locator("main").get_by_role("button")).to_have_count(0)


def test_markup_stays_text_in_every_view(page, visit, marked_up):
    for view in VIEWS:
        visit(view, **marked_up)
        expect(page.locator("main")).to_contain_text(
            "document.title=1" if view == "agent" else MARKUP
        )
        expect(
            page.locator("main").locator("img, script, b, i, u, [href^=javascript]")
        ).to_have_count(0)
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_every_view_has_labels_and_contrast_and_fits_its_screen(
    page, visit, marked_up, scheme, width
):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.add_init_script(path=AXE)
    for view in ("sign-in", *VIEWS, "overview", "admin", "tokens"):
        visit(view, token="" if view == "sign-in" else "root", **marked_up)
        check_accessibility(page, view)


@pytest.mark.parametrize(("scheme", "width"), [("dark", 1280), ("light", 375)])
def test_evidence_selections_notices_and_dialogs_are_accessible_too(
    page, visit, team, namespace, scheme, width
):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.add_init_script(path=AXE)
    visit("review")
    check_accessibility(page, "how to begin")
    ann = Person(team.port, token="ann", agent_id=namespace)
    note = ann.note()
    ann.ok("update", id=note, data="Run `pytest` without a server.")
    ann.put("Lunch is at noon")
    visit("review")
    page.keyboard.press("y")
    told(page, "Kept")
    page.keyboard.press("x")
    check_accessibility(page, "a selection")
    page.keyboard.press("Escape")
    page.keyboard.press("e")
    page.get_by_label("Text").fill("Mine")
    ann.ok("update", id=note, data="Theirs")
    press(page, "Save")
    page.locator(".theirs blockquote").wait_for()
    wait_until_drawn(page)
    check_accessibility(page, "a dialog")
    visit("memory", id=note)
    check_accessibility(page, "evidence")


def test_without_tokens_no_other_site_reads_or_writes(browser, launch):
    server = launch(wiring="serve", http_hosts="memory.test")
    port, write = server.http_port, {"type": "semantic", "data": "planted"}
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://memory.test:{port}/")
        wait_until_drawn(page)
        expect(page.get_by_text("No memories yet")).to_be_visible()

        assert page.goto(f"http://other.test:{port}/").status == 403  # a name rebound to loopback
        page.goto(f"http://other.test:{port}/missing")  # as that site's page, with no policy
        send = """([url, body]) => fetch(url, {
          method: "POST", mode: "no-cors", body: JSON.stringify(body)
        }).then((reply) => reply.status)"""
        assert page.evaluate(send, ["/v1/search", {}]) == 403
        with page.expect_response("**/v1/insert") as sent:
            page.evaluate(send, [f"http://127.0.0.1:{port}/v1/insert", write])
        assert sent.value.status == 403
    assert post(port, "insert", write, Origin="null")[0] == 403
    assert Wire(server.port).ids() == []
