"""A release is never hidden, each control leads to a view that exists, and no choice is dropped."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from page.sites import HUB, OTHER, RIVAL, serve, yearly_links
from support.browser import answer, ask, search, shown_hosts, shown_text

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def page(browser, years):
    with serve(years) as host:
        page = browser.new_page()
        page.goto(f"{host.url}index.html?view=top")
        assert answer(page) == "ready"
        yield page
        page.close()


def linkers(year, *hosts):
    return {source for source, target in yearly_links(year) if target in hosts} - set(hosts)


def address(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def follow(page, text, within="#results"):
    page.locator(f"{within} :is(a, button)", has_text=text).first.click()
    return answer(page)


def pick(page, label, name):
    page.click(f"summary:has-text('{label}:')")
    return follow(page, name, "details[open].choices")


def test_a_host_of_another_release_says_where_it_is(page):
    ask(page, "")
    assert search(page, "of2018.com") == "missing"
    assert "of release 2023" in page.inner_text("h1")
    assert page.inner_text(".chips:has-text('Releases that have it')").split()[-2:] == ["it", "2018"]
    assert (follow(page, "See the linkers lost since 2018"), shown_hosts(page)) == ("ready", [RIVAL])
    page.go_back()
    assert (follow(page, "2018", ".chips:has-text('have it')"), shown_hosts(page)) == ("ready", [RIVAL])
    for text in (HUB, "absent.example", "not a host", "hub", f"{HUB} {RIVAL}"):
        search(page, text)
        assert (text, "Release: 2018" in shown_text(page)) == (text, True)


def test_a_lost_row_leads_to_its_release(page):
    ask(page, f"host={HUB}&view=lost&limit=1000")
    assert follow(page, "of2022.com") == "missing"
    assert (follow(page, "2022", ".chips:has-text('have it')"), page.inner_text("h1")) == ("ready", "of2022.com")


@pytest.mark.parametrize(
    ("query", "release", "expected"),
    [
        (f"host=blog.{HUB}&level=domain", "2021", {"view": "in", "subdomains": "1"}),
        (f"host={HUB}&view=out&level=host&only=de", "2020", {"view": "out", "only": "de"}),
        (f"host={HUB}&view=new", "2012", {"view": "in"}),
        (f"host={HUB}&view=new&since=2015", "2018", {"view": "new", "since": "2015"}),
        (f"host={HUB}&view=new&since=2020", "2018", {"view": "new"}),
        (f"host={HUB}&view=lost&level=domain", "2022", {"view": "lost", "level": "domain", "since": "2020"}),
        (f"host={HUB}&view=similar", "2019", {"view": "in"}),
    ],
)
def test_a_release_opens_the_nearest_view_that_it_has(page, query, release, expected):
    ask(page, query + ("&since=2020" if "lost" in query else ""))
    assert pick(page, "Release", release) == "ready"
    assert address(page) == {"host": HUB, "release": release, **expected}


def test_choices_are_kept(page):
    ask(page, f"host={HUB}&view=lost&limit=1000")
    pick(page, "Compared with", "2015")
    follow(page, "New", ".tabs")
    assert set(shown_hosts(page)) == linkers(2023, HUB) - linkers(2015, HUB)

    ask(page, f"host={HUB}&only=de&order=name")
    follow(page, "Whole domain")
    family = linkers(2023, HUB, f"www.{HUB}", f"blog.{HUB}")
    assert shown_hosts(page) == sorted(host for host in family if host.endswith(".de"))

    for button in ("Apply", "Find the gap"):
        ask(page, f"host={HUB}&view=gap&with={RIVAL}")
        page.fill("[name=with]", OTHER)
        page.click("text=Filter and sort")
        page.fill("[name=only]", "org")
        follow(page, button)
        assert address(page) == {"host": HUB, "view": "gap", "with": OTHER, "only": "org"}


def test_lost_rows_are_labelled_with_their_release(page):
    ask(page, f"host={HUB}&view=lost&since=2018")
    assert page.inner_text("caption") == "Ranks and counts are those of release 2018."
    assert "Rank then" in page.locator("th").all_text_contents()
    ask(page, f"host={HUB}&view=new&since=2018")
    assert (page.locator("caption").count(), "Rank" in page.locator("th").all_text_contents()) == (0, True)


@pytest.mark.parametrize("view", ["in", "new", "charts"])
def test_only_chips_that_lead_somewhere_and_back(page, view):
    assert ask(page, f"host=wp.com&level=domain&view={view}&release=2018") == "ready"
    assert "Only this host" not in shown_text(page)
    ask(page, f"host=blog.{HUB}&view={view}&release=2018")
    assert (follow(page, "Whole domain"), page.inner_text("h1")) == ("ready", HUB)
    assert (follow(page, "Only this host"), page.inner_text("h1")) == ("ready", f"blog.{HUB}")


def test_each_count_has_its_unit(page):
    ask(page, f"host={HUB}&level=domain")
    assert "domains link in" in page.inner_text(".figures")
    assert f"Only this host · {len(linkers(2023, HUB))} hosts link in" in shown_text(page)
    assert page.locator("th").all_text_contents()[2:4] == ["Sites linking in", "Sites linked to"]
    ask(page, "host=of2023.com")
    assert "host links in" in page.inner_text(".figures")


def test_a_domains_row_opens_to_its_linking_hosts(page):
    ask(page, f"host={HUB}&level=domain&limit=1000")
    assert follow(page, "Which hosts", "[data-host='platform.com']") == "ready"
    assert shown_hosts(page) == ["fan.platform.com"]


SMALL_OR_CLIPPED = """() => [...document.querySelectorAll("header a, button, input, select, summary, #results a")]
    .filter((control) => control.checkVisibility() && !control.closest("p:not(.chips)"))
    .filter((control) => {
        const { width, height, left, right } = control.getBoundingClientRect();
        const isClipped = control.matches("a") && control.scrollWidth > control.clientWidth + 1;
        return width < 44 || height < 44 || left < 0 || right > innerWidth || isClipped;
    })
    .map((control) => control.outerHTML)"""


def test_on_a_phone_controls_fit_a_finger_and_twelve_releases_one_line(page):
    page.set_viewport_size({"width": 320, "height": 640})
    for query in ("", "view=top", *(f"host={HUB}&level=domain&view={view}" for view in ("out", "charts", "lost"))):
        ask(page, query)
        assert page.locator(".choices").first.bounding_box()["height"] < 60
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.locator(".choices").first.locator("a").count() == 12
        assert page.evaluate(SMALL_OR_CLIPPED) == []
    page.set_viewport_size({"width": 1280, "height": 720})
