"""A seeded walk of clicks, Backs and reloads. No control ends in an error, and the address alone decides each view."""

import random
import re
from urllib.parse import urlsplit

import pytest

from page.sites import HUB, OTHER, RIVAL, serve, yearly_site
from support.browser import answer
from support.views import shown

pytestmark = pytest.mark.browser

STEPS = 100
RELOADS = 2
# A group is drawn first, or the rows would get nearly every click.
GROUPS = [
    *[".tabs a"] * 3,
    *["#results > .chips a", ".choices a"] * 2,
    "td a",
    ".controls a",
    ".cards a",
    "#results :is(.notice, p:not(.chips), form) a",
    *["#results form button"] * 2,
    "#search button, .brand",
]
TYPED = {
    "q": [HUB, f"blog.{HUB}", "wp.com", "of2018.com", "hub", f"{RIVAL} {OTHER}"],
    "with": ["site1.org", "site2.de, site3.uk"],
    "to": [RIVAL],
    "hosts": [f"{HUB}\nabsent.example"],
    "only": ["", "com"],
    "max-out": ["", "1,000"],
}
CLICK = """([group, fraction, typed]) => {
    const controls = [...document.querySelectorAll(group)].filter((each) => !each.matches("[href^=http]"));
    const control = controls[Math.floor(fraction * controls.length)];
    if (!control) return null;
    for (const field of control.form?.querySelectorAll("input:not([type=hidden]), textarea") ?? []) {
        field.value = typed[field.name] ?? field.value;
    }
    control.click();
    return control.outerHTML;
}"""
# Links to pre-rendered pages, a citation's blanks and a map's zoom are the only differences.
SHOWN_AND_EXPECTED = """(html) => {
    const [results, expected] = [document.getElementById("results").cloneNode(true), document.createElement("div")];
    for (const link of results.querySelectorAll("[data-live]")) {
        link.setAttribute("href", link.dataset.live);
        link.removeAttribute("data-live");
    }
    for (const blank of results.querySelectorAll("[data-fill]")) blank.replaceChildren();
    for (const zoomed of results.querySelectorAll(".map [style]")) zoomed.removeAttribute("style");
    expected.innerHTML = html;
    return [results.innerHTML, expected.innerHTML];
}"""
BACK = """() => new Promise((resolve) => {
    addEventListener("popstate", () => resolve(), { once: true });
    history.back();
})"""


def query_of(url):
    if found := re.search(r"/(host|domain)s/\d/links-to-(.+)\.html$", url):
        return f"host={found[2]}" + ("&level=domain" if found[1] == "domain" else "")
    return urlsplit(url).query


def wake(page):
    """Until Python is up, a link may leave for a pre-rendered page."""
    if not page.workers:
        page.keyboard.press("Shift")
        page.wait_for_selector("#progress", state="hidden")


@pytest.fixture(params=["releases", "one level", "cut"])
def site(request, tmp_path):
    if request.param == "releases":
        return request.getfixturevalue("years")
    options = {"level": "host"} if request.param == "one level" else {"top": 80}
    return yearly_site(tmp_path, {2018: options, 2019: options})


def test_walk(fresh, site):
    chance, trail, depth = random.Random(16), [], 0
    reloads = chance.sample(range(STEPS), RELOADS)
    (start,) = site.glob(f"hosts/*/links-to-{HUB}.html")
    with serve(site) as host:
        fresh.goto(host.url + start.relative_to(site).as_posix())
        while len(trail) < STEPS:
            wake(fresh)
            before = fresh.url
            if len(trail) in reloads:
                step = "reload"
                fresh.reload()
            elif depth and chance.random() < 0.2:
                step, depth = "back", depth - 1
                fresh.evaluate(BACK)
            else:
                typed = {name: chance.choice(texts) for name, texts in TYPED.items()}
                if not (step := fresh.evaluate(CLICK, [chance.choice(GROUPS), chance.random(), typed])):
                    continue
            state = answer(fresh)
            depth += step not in ("back", "reload") and fresh.url != before
            trail.append((step, fresh.url))
            expected_state, html = shown(site, query_of(fresh.url))
            got, expected = fresh.evaluate(SHOWN_AND_EXPECTED, html)
            assert state != "error", trail[-3:]
            assert (state, got) == (expected_state, expected), trail[-3:]
    assert len({url for _, url in trail}) > STEPS // 3
