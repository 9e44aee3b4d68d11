"""Times each view of the web page in Chromium, with a large namespace."""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser

from bench.datasets.statements import load_statements
from bench.harness.browser import chromium
from bench.harness.deployment import Deployment
from bench.harness.tables import Row, publish
from loredb_client import Client

VIEWS = {
    "The first view": "search?",
    "A search": "search?q=how+do+we+deploy",
    "The agent’s view": "agent?prompt=how+do+we+deploy",
    "A memory": "memory?id=5",
    **{f"The {view}": f"{view}?" for view in ("feed", "timeline", "conflicts", "wiki", "overview")},
}
# Resolves in the frame that shows the view, with the time since navigation began.
DRAWN = """() => new Promise(function check(resolve) {
  const drawn = document.querySelector("#app:not([aria-busy]) main");
  requestAnimationFrame(() => (drawn ? resolve(performance.now()) : check(resolve)));
})"""


def drawn_ms(browser: Browser, server: Deployment, view: str) -> float:
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{server.http_port}/#/{view}")
        milliseconds: float = page.evaluate(DRAWN)
        if page.get_by_role("alert").count():
            raise SystemExit(f"{view}: {page.inner_text('main')}")
        return milliseconds


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.web", description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Deployment(Path(scratch), "serve", curate_sec=0).running() as server,
        chromium() as browser,
    ):
        load_statements(Client(port=server.port, namespace="large"), flags.records)
        rows: list[Row] = []
        for name, view in VIEWS.items():
            times = [drawn_ms(browser, server, view) for _ in range(5)]
            rows.append((name, f"{median(times):.0f}", f"{max(times):.0f}"))
        times = []
        for _ in range(3):
            server.stop()
            server.start()
            time.sleep(2)
            times.append(drawn_ms(browser, server, "search?"))
        rows.append(
            ("The first view, just after a restart", f"{median(times):.0f}", f"{max(times):.0f}")
        )
    headings = f"{flags.records:,} memories", "Median, ms", "Slowest"
    publish("web.md" if flags.docs else None, "views", headings, rows)


if __name__ == "__main__":
    main()
