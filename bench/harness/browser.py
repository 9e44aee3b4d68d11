"""The Chromium on PATH, for the web page's benchmark and tests."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    """Run a headless Chromium for the length of a block."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=_find(), args=["--disable-quic", *flags])


def wait_until_drawn(page: Page) -> None:
    """Wait until no part of the page is still loading."""
    page.locator("#app:not([aria-busy]) main:not(:has([aria-busy]))").wait_for()


def _find() -> str:
    for program in _PROGRAMS:
        if path := shutil.which(program):
            return path
    raise SystemExit("No Chromium is on PATH: `make test-browser` installs one")
