"""The address alone decides the view, through Back, reloads, trackers and anchors."""

import pytest

from page.sites import HUB, build, serve, yearly_links
from support.browser import answer, shown_hosts, shown_text
from support.graphs import write_links

pytestmark = pytest.mark.browser


def page_of(folder, level="host"):
    (path,) = folder.glob(f"{level}s/*/links-to-{HUB}.html")
    return path.relative_to(folder).as_posix()


@pytest.mark.parametrize("level", ["host", "domain"])
def test_back_after_a_reload_returns_to_a_prerendered_page(fresh, host, folder, level):
    fresh.goto(host.url + page_of(folder, level))
    first = shown_hosts(fresh)
    fresh.click("[rel=next]")
    answer(fresh)
    fresh.reload()
    answer(fresh)
    assert "51 to 100 of" in shown_text(fresh)
    fresh.go_back()
    fresh.wait_for_selector("text=1 to 50 of")
    assert (fresh.url, shown_hosts(fresh)) == (host.url + page_of(folder, level), first)


@pytest.mark.parametrize("added", ["?utm_source=x", "?fbclid=x", "#anything"])
def test_what_others_add_to_an_address_changes_nothing(fresh, host, folder, added):
    fresh.goto(host.url + page_of(folder) + added)
    assert (answer(fresh), fresh.inner_text("h1"), fresh.workers) == ("ready", HUB, [])


def test_an_anchor_in_the_footer_stays_on_the_host(fresh, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "footer.html").write_text('<a href="#about">About</a><p id="about">Us</p>')
    site = build(write_links(tmp_path / "links.tsv", yearly_links(2000)), tmp_path / "site", templates=tmp_path / "own")
    with serve(site) as host:
        for address in (page_of(site), f"index.html?host={HUB}&view=in&offset=50"):
            fresh.goto(host.url + address)
            answer(fresh)
            rows = shown_hosts(fresh)
            fresh.click("text=About")
            assert (answer(fresh), fresh.url, shown_hosts(fresh)) == ("ready", f"{host.url}{address}#about", rows)
            assert fresh.evaluate("document.getElementById('about').getBoundingClientRect().top < innerHeight")


@pytest.mark.parametrize("prerendered", [True, False])
def test_back_and_reload_return_to_the_same_place(fresh, host, folder, prerendered):
    fresh.goto(host.url + (page_of(folder) if prerendered else f"index.html?host={HUB}&offset=50"))
    answer(fresh)
    row = fresh.locator("[data-host] a[href^='?']").nth(-3)
    row.scroll_into_view_if_needed()
    place, name = fresh.evaluate("scrollY"), row.inner_text()
    assert place > 1000
    row.click()
    assert (answer(fresh), fresh.inner_text("h1"), fresh.evaluate("scrollY")) == ("ready", name, 0)
    fresh.go_back()
    fresh.wait_for_selector(f"h1:text-is('{HUB}')")
    assert fresh.evaluate("scrollY") == place
    fresh.evaluate("scrollTo(0, 700)")
    fresh.wait_for_function("() => history.state.scrolled === 700")
    fresh.reload()
    assert (answer(fresh), fresh.evaluate("scrollY")) == ("ready", 700)
