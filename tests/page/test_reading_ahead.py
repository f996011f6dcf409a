"""Reading ahead for the row under the pointer or the focus, in requests and bytes as the server counts them."""

import random

import pytest

from page.sites import serve
from support.browser import answer, shown_hosts
from support.graphs import neighbours, site_of

pytestmark = pytest.mark.browser

MOST_REQUESTS, MOST_BYTES = 200, 512_000
ROW = "#results [data-host]"


@pytest.fixture(scope="module")
def links():
    """Far more names than the boot data holds, so that each row needs reads of its own."""
    chance = random.Random(1)
    names = [f"{chance.getrandbits(64):x}.com" for _ in range(80_000)]
    links = {(source, chance.choice(names[:2000])) for source in names}
    return {link for link in links if link[0] != link[1]} | {(name, "hub.com") for name in names[:2000]}


@pytest.fixture(scope="module")
def wide_host(links, tmp_path_factory):
    with serve(site_of(links, tmp_path_factory.mktemp("ahead"), level="host")) as host:
        yield host


@pytest.fixture
def listing(fresh, wide_host):
    fresh.goto(f"{wide_host.url}index.html?host=hub.com")
    assert answer(fresh) == "ready"
    wide_host.exchanges.clear()
    return fresh


def reads(host):
    """The size of each. The page also asks for its icon and its list of pages."""
    return [len(exchange.body) for exchange in host.exchanges if exchange.is_data]


def until_quiet(page, host):
    seen = None
    while seen != host.requests:
        seen = host.requests
        page.wait_for_timeout(600)


@pytest.mark.parametrize("point", ["hover", "focus"])
def test_a_row_that_was_pointed_at_opens_without_a_request(listing, wide_host, links, point):
    name, link = shown_hosts(listing)[30], listing.locator(ROW).nth(30).locator("a").first
    getattr(link, point)()
    until_quiet(listing, wide_host)
    ahead = len(reads(wide_host))
    assert 0 < ahead <= 60
    link.press("Enter")
    assert answer(listing) == "ready"
    linkers = neighbours(links)[0][name]
    assert (len(shown_hosts(listing)), len(reads(wide_host))) == (min(50, len(linkers)), ahead)
    assert set(shown_hosts(listing)) <= linkers
    assert f" {ahead} requests" in listing.inner_text("#cost")


def test_crossing_rows_reads_nothing(listing, wide_host):
    listing.eval_on_selector_all(
        f"{ROW}, h1",
        """(all) => all.reverse().forEach((each) => each.dispatchEvent(new Event("pointermove", { bubbles: true })))""",
    )
    until_quiet(listing, wide_host)
    assert len(reads(wide_host)) == 0


def test_resting_on_every_row_keeps_to_the_budget_which_the_next_view_renews(listing, wide_host):
    for row in listing.locator(ROW).all():
        row.hover()
        listing.wait_for_timeout(100)
    until_quiet(listing, wide_host)
    assert len(reads(wide_host)) <= MOST_REQUESTS
    assert sum(reads(wide_host)) <= MOST_BYTES
    assert len(reads(wide_host)) > MOST_REQUESTS / 2 or sum(reads(wide_host)) > MOST_BYTES / 2
    listing.locator("[rel=next]").first.click()
    answer(listing)
    spent = len(reads(wide_host))
    listing.locator(ROW).nth(20).hover()
    until_quiet(listing, wide_host)
    assert len(reads(wide_host)) > spent + 2
