"""Times each view of the web page in Chromium, with a large project."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser

from bench.harness.browser import chromium
from bench.harness.deployment import Deployment
from bench.harness.tables import Row, publish
from bench.harness.waiting import wait_until_embedded
from bench.web import project
from loredb_client import Client

USER = project.USERS[0]
VISITS = 5
SETTLE_S = 2  # after a restart
# Resolves in the frame that shows the view, with the time since navigation began.
WHEN_DRAWN = """() => new Promise(function check(resolve) {
  const drawn = document.querySelector("#app:not([aria-busy]) main");
  requestAnimationFrame(() => (drawn ? resolve(performance.now()) : check(resolve)));
})"""


def main() -> None:
    """Fill a server, and time the views."""
    parser = argparse.ArgumentParser("python -m bench.web", description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--folder", type=Path, help="keep the data here, for the next run")
    parser.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = flags.folder or Path(temporary)
        tokens = folder / "tokens"
        server = Deployment(folder, "serve", curate_sec=0, auth_token_file=tokens)
        tokens.write_text(project.TOKENS)
        is_filled = server.data_dir.exists()
        with server.running():
            if not is_filled:
                project.fill(server, flags.records)
            records = _client(server, project.ADMIN).call("count")["count"]
            with chromium() as browser:
                rows = list(_rows(browser, server))
            server.stop()
    headings = (f"{records:,} memories", "First visit, ms", "Median of later ones", "Slowest")
    publish("web.md" if flags.docs else None, "views", headings, rows)


def _rows(browser: Browser, server: Deployment) -> Iterator[Row]:
    """Restart the server, so that each view's first visit pays for whatever it is first to need."""
    views = _views(_client(server, USER))
    _drawn_ms(browser, server, "tokens?")  # a browser's very first page also loads its fonts
    server.stop()
    server.start()
    time.sleep(SETTLE_S)
    wait_until_embedded(_client(server, project.ADMIN))
    for name, view in views.items():
        first, *later = (_drawn_ms(browser, server, view) for _ in range(1 + VISITS))
        yield name, f"{first:.0f}", f"{median(later):.0f}", f"{max(later):.0f}"


def _views(client: Client) -> dict[str, str]:
    """Give the address of each view, by its name in the table."""
    session = client.call("sessions", own=True)["sessions"][0]["session_id"]
    note = client.call("review")["notes"][0]["record"]["id"]
    document = client.call("wiki_page")["documents"][0]["name"]
    return {
        "Review": "review?",
        "Search, with no question": "search?",
        "A search": "search?q=how+do+we+deploy",
        "A memory": f"memory?id={note}",
        "The wiki": "wiki?",
        "A document in the wiki": f"wiki?doc={document}",
        "The overview": "overview?",
        "The briefing": "agent?",
        "What a prompt gets": "agent?prompt=how+do+we+deploy",
        "Past sessions": "agent?tab=past",
        "What a session was shown": f"agent?session={session}",
        "The live feed": "feed?",
        "The timeline": "timeline?",
        "A session": f"timeline?session={session}",
        "Conflicts": "conflicts?",
        "Deleted memories": "deleted?",
        "Your tokens": "tokens?",
        "Namespaces": "admin?tab=namespaces",
        "All tokens": "admin?tab=tokens",
        "The audit trail": "admin?tab=audit",
    }


def _client(server: Deployment, token: str) -> Client:
    return Client(port=server.port, token=token, namespace=project.NAMESPACE)


def _drawn_ms(browser: Browser, server: Deployment, view: str) -> float:
    """Time one view, with an empty cache. An error on the page ends the benchmark."""
    token = project.ADMIN if view.startswith("admin") else USER
    with browser.new_context() as context:
        context.add_init_script(f"localStorage.setItem('loredb.token', '{token}')")
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{server.http_port}/#/{view}")
        milliseconds: float = page.evaluate(WHEN_DRAWN)
        if page.get_by_role("alert").count() or not page.locator("#main").count():
            raise SystemExit(f"{view}: {page.inner_text('main')}")
        return milliseconds


if __name__ == "__main__":
    main()
