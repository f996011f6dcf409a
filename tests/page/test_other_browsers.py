"""Every view in Firefox, against Chromium's. For WebKit instead, with WebKitWebDriver on PATH:

WHOLINKS_OTHER_BROWSER=webkit xvfb-run -a pytest tests/page/test_other_browsers.py
"""

import os

import pytest

from page.sites import VIEWS, pack
from support import webdriver
from support.webdriver import SHOW
from wholinks_build.prerender import viewer

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def other():
    browsers = {"firefox": webdriver.firefox, "webkit": webdriver.webkit}
    with browsers[os.environ.get("WHOLINKS_OTHER_BROWSER", "firefox")]() as session:
        yield session


def views_in(page):
    return {view: page.evaluate(SHOW, query) for view, query in VIEWS.items()}


@pytest.fixture(scope="module")
def in_chromium(live):
    views = views_in(live)
    assert {state for state, _ in views.values()} == {"ready", "missing", "error"}
    return views


def test_site(other, in_chromium, host):
    other.goto(f"{host.url}index.html")
    assert views_in(other) == in_chromium


def test_single_file(other, in_chromium, folder, tmp_path):
    other.goto(pack(folder, tmp_path / "graph.html").as_uri())
    assert views_in(other) == in_chromium


@pytest.mark.parametrize("name", ["graph.zip", "graph.html"])
def test_viewer(other, in_chromium, folder, tmp_path, name):
    snapshot = pack(folder, tmp_path / name)
    (tmp_path / "viewer.html").write_bytes(viewer())
    other.goto((tmp_path / "viewer.html").as_uri())
    other.choose_file("#zip", snapshot)
    assert other.evaluate(SHOW, None) == in_chromium["front"]
    assert views_in(other) == in_chromium
