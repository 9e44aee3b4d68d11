"""Times each view of the web page in Chromium, with a large namespace."""

import argparse
import time
from collections.abc import Iterator
from statistics import median

from playwright.sync_api import Browser

from bench.datasets.statements import load_statements
from bench.harness.browser import chromium
from bench.harness.deployment import Deployment, temporary_server
from bench.harness.tables import Row, publish
from loredb_client import Client

FIRST_VIEW = "search?"
VIEWS = {
    "The first view": FIRST_VIEW,
    "A search": "search?q=how+do+we+deploy",
    "The agent’s view": "agent?prompt=how+do+we+deploy",
    "A memory": "memory?id=5",
    "The feed": "feed?",
    "The timeline": "timeline?",
    "The conflicts": "conflicts?",
    "The wiki": "wiki?",
    "The overview": "overview?",
}
VISITS = 5
RESTARTS = 3
# Resolves in the frame that shows the view, with the time since navigation began.
WHEN_DRAWN = """() => new Promise(function check(resolve) {
  const drawn = document.querySelector("#app:not([aria-busy]) main");
  requestAnimationFrame(() => (drawn ? resolve(performance.now()) : check(resolve)));
})"""


def main() -> None:
    """Fill a server, and time the views."""
    parser = argparse.ArgumentParser("python -m bench.web", description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()
    with temporary_server("serve", curate_sec=0) as server, chromium() as browser:
        load_statements(Client(port=server.port, namespace="large"), flags.records)
        rows = list(_view_rows(browser, server))
    headings = (f"{flags.records:,} memories", "Median, ms", "Slowest")
    publish("web.md" if flags.docs else None, "views", headings, rows)


def _view_rows(browser: Browser, server: Deployment) -> Iterator[Row]:
    for name, view in VIEWS.items():
        yield _row(name, [_drawn_ms(browser, server, view) for _ in range(VISITS)])
    times_ms = []
    for _ in range(RESTARTS):
        server.stop()
        server.start()
        time.sleep(2)
        times_ms.append(_drawn_ms(browser, server, FIRST_VIEW))
    yield _row("The first view, just after a restart", times_ms)


def _row(name: str, times_ms: list[float]) -> Row:
    return name, f"{median(times_ms):.0f}", f"{max(times_ms):.0f}"


def _drawn_ms(browser: Browser, server: Deployment, view: str) -> float:
    """Time one view, with an empty cache. An error on the page ends the benchmark."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{server.http_port}/#/{view}")
        milliseconds: float = page.evaluate(WHEN_DRAWN)
        if page.get_by_role("alert").count():
            raise SystemExit(f"{view}: {page.inner_text('main')}")
        return milliseconds


if __name__ == "__main__":
    main()
