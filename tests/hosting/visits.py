"""Asking the page, and checking what it shows."""

from hosting.versions import HOSTS, version_of
from support.browser import answer, shown_hosts, shown_text

LIMIT = 30_000


def visit(browser, url, host=HOSTS[0]):
    page = browser.new_page()
    page.goto(f"{url}index.html?host={host}")
    return page


def shown_version(page, host=HOSTS[0]):
    assert answer(page, LIMIT) == "ready", shown_text(page)
    return version_of(host, shown_hosts(page))


def check(page, state, words):
    if words:
        assert (state, shown_hosts(page)) == ("error", [])
        assert words in shown_text(page)
    else:
        assert shown_version(page) == "old"
    page.close()
