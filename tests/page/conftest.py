import pytest

from page.sites import serve, small_site, yearly_site
from support.browser import answer


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return small_site(tmp_path_factory.mktemp("page"))


@pytest.fixture(scope="package")
def host(folder):
    with serve(folder) as host:
        yield host


@pytest.fixture(scope="package")
def years(tmp_path_factory):
    """Twelve releases, 2012 to 2023, of which some have one level and one is a cut."""
    odd = {2013: {"level": "domain"}, 2019: {"top": 60}, 2020: {"level": "domain"}, 2021: {"level": "host"}}
    releases = {year: {"level": "both", "keep": 12} | odd.get(year, {}) for year in range(2012, 2024)}
    return yearly_site(tmp_path_factory.mktemp("years"), releases)


@pytest.fixture(scope="module")
def live(browser, host):
    """One page with Python up, which the tests share."""
    page = browser.new_page()
    page.goto(f"{host.url}index.html?view=top")
    assert answer(page) == "ready"
    yield page
    page.close()


@pytest.fixture
def fresh(browser):
    """A first visit. Any uncaught error fails the test."""
    page = browser.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []
