"""Several tabs at once, signing out, and tokens."""

from playwright.sync_api import expect

from tests.system.browser.pages import press


def another_tab(page, token):
    tab = page.context.new_page()
    tab.goto(page.url)
    tab.get_by_label("Token").fill(token)
    tab.keyboard.press("Enter")
    tab.locator("#main").wait_for()
    return tab


def test_more_tabs_than_a_browser_has_connections_all_stay_live(page, visit, ann):
    visit("feed")
    tabs = [page, *(another_tab(page, "ann") for _ in range(6))]
    ann.put("We ship on Tuesdays")
    for tab in tabs:
        expect(tab.locator(".feed .text")).to_have_text("We ship on Tuesdays")
    page.get_by_role("link", name="Review").click()
    expect(page.locator(".claim")).to_have_text("We ship on Tuesdays")


def test_signing_out_in_one_tab_signs_out_of_all(page, visit, ann):
    ann.put("My own habit", visibility="private")
    visit("review")
    address = page.url
    editing = another_tab(page, "ann")
    editing.keyboard.press("e")
    away = another_tab(page, "ann")
    away.goto("about:blank")

    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    away.goto(address)
    for tab in (editing, away):
        expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()
        assert "My own habit" not in tab.content()
    visit("review")
    expect(page.locator(".claim")).to_have_text("My own habit")


def test_an_admin_token_takes_no_namespaces(page, visit, namespace):
    visit("admin", token="root", tab="tokens")
    press(page, "Add a token")
    namespaces = page.get_by_role("dialog").get_by_label("Namespaces")
    page.get_by_label("Access").select_option("admin")
    expect(namespaces).to_be_disabled()
    expect(namespaces).not_to_have_value(namespace)
    page.get_by_label("Access").select_option("ro")
    expect(namespaces).to_have_value(namespace)


def test_a_user_sees_and_revokes_their_own_tokens(page, visit, ann, namespace):
    def add(**grant):
        return ann.ok("token_add", token="root", name="carol", agent_id=None, grants=[grant])

    here, laptop = (add(namespace=namespace, scope="rw") for _ in range(2))
    wider = add(namespace="*", scope="rw")
    visit("review", token=here["token"])
    page.get_by_role("link", name="Your tokens").click()
    expect(page.locator("tbody tr")).to_have_count(3)
    expect(page.get_by_role("row", name=here["id"])).to_contain_text("in use here")
    expect(page.get_by_role("row", name=wider["id"]).get_by_role("button")).to_have_count(0)
    for token in (laptop, here):
        page.get_by_role("row", name=token["id"]).get_by_role("button").click()
        press(page, "Revoke")
        expect(page.get_by_role("row", name=token["id"])).to_have_count(0)
        assert ann.code("whoami", token=token["token"]) == "UNAUTHORIZED"
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
