"""The vocabulary's view."""

from playwright.sync_api import expect

from tests.system.browser.pages import check_accessibility, press


def test_a_term_is_added_edited_removed_and_brought_back(page, visit, ann, screen):
    def save(synonyms):
        page.get_by_label("Synonyms, with commas between").fill(synonyms)
        press(page, "Save")

    cluster = ann.put("Kubernetes is upgraded in May")
    visit("vocabulary")
    press(page, "Add a term")
    page.get_by_label("Term", exact=True).fill("k8s")
    save("ghp_" + "a1B2" * 9)
    expect(page.get_by_role("dialog")).to_contain_text("looks like a secret")
    save("<b>kube</b>")
    expect(page.locator("tbody")).to_contain_text("<b>kube</b>")
    check_accessibility(page, "vocabulary")

    press(page, "Edit")
    save("kube, kubernetes")
    expect(page.locator("tbody")).to_contain_text("kube, kubernetes")
    assert ann.ids(query="k8s") == [cluster]
    press(page, "Remove")
    expect(page.get_by_text("There are no terms yet")).to_be_visible()
    page.keyboard.press("u")
    expect(page.locator("tbody")).to_contain_text("kube, kubernetes")
