"""A real Chromium, and the few things that tests do with the page."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

SETTLED = "#results:not([data-state=loading])"


@contextmanager
def chromium(*arguments):
    """The Chromium that WHOLINKS_CHROMIUM names, else the one on PATH, else Playwright's own."""
    path = os.environ.get("WHOLINKS_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-quic", *arguments])
        try:
            yield browser
        finally:
            browser.close()


def answer(page, timeout=60_000):
    """Wait for the answer, and give its state."""
    return page.wait_for_selector(SETTLED, state="attached", timeout=timeout).get_attribute("data-state")


def ask(page, query):
    """Go to `?query` as a link in the page does, without starting Python again."""
    page.evaluate(
        """query => {
            const link = document.body.appendChild(document.createElement("a"));
            link.setAttribute("href", "?" + query);
            link.click();
            link.remove();
        }""",
        query,
    )
    return answer(page)


def search(page, text):
    page.fill("#q", text)
    page.press("#q", "Enter")
    return answer(page)


def shown_hosts(page):
    return page.eval_on_selector_all("#results [data-host]", "rows => rows.map(row => row.dataset.host)")


def shown_text(page):
    return page.inner_text("#results")
