"""The Chromium on PATH, for the page's benchmark and tests."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

_NAMES = "chromium", "chromium-browser", "google-chrome"


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        raise SystemExit("No Chromium is on PATH: `make test-browser` installs one")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic", *flags])


def wait_until_drawn(page: Page) -> None:
    page.locator("#app:not([aria-busy]) main:not(:has([aria-busy]))").wait_for()
