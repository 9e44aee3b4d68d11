from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from bench.harness.browser import chromium, wait_until_drawn
from tests.support import Wire, wait_for_model
from tests.system.browser.pages import AXE
from tests.team import team_server

TOKENS = "root admin name=ops\nann * rw name=ann\nbob * rw name=bob\nreader * ro name=reader\n"
expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")
def browser():
    with chromium("--host-resolver-rules=MAP *.test 127.0.0.1") as launched:
        yield launched


@pytest.fixture(scope="package")
def team(tmp_path_factory):
    with team_server(tmp_path_factory.mktemp("page"), TOKENS, curate_sec=0) as server:
        wait_for_model(server, "root")
        yield server


@pytest.fixture
def ann(team, namespace):
    return Wire(team.port, token="ann", agent_id=namespace)


@pytest.fixture
def page(browser):
    """A test fails if its page throws, breaks its policy, or asks another host for anything."""
    troubles = []
    with browser.new_context(timezone_id="Asia/Kolkata", locale="en-GB") as context:
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", troubles.append)
        page.on(
            "console", lambda m: "Content Security Policy" in m.text and troubles.append(m.text)
        )
        page.on("request", lambda r: "//127.0.0.1:" not in r.url and troubles.append(r.url))
        yield page
    assert troubles == []


@pytest.fixture
def visit(page, team, namespace):
    def go(view="search", token="ann", **params):
        page.goto("about:blank")
        page.goto(
            f"http://127.0.0.1:{team.http_port}/#/{view}?{urlencode({'ns': namespace} | params)}"
        )
        wait_until_drawn(page)
        if token and page.get_by_role("heading", name="Sign in").count():
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            page.locator("#main").wait_for()

    return go


@pytest.fixture(params=[("light", 1280), ("dark", 375)], ids=["wide-light", "narrow-dark"])
def screen(request, page):
    """Sets the page up for `check_accessibility`, on each of two screens."""
    scheme, width = request.param
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.add_init_script(path=AXE)
