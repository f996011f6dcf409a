"""The Map tab in a browser: the same map as in CPython, and the pointer, the keys and fingers on it."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

import wholinks
from page.sites import HUB
from support.browser import answer, ask, shown_hosts
from support.maps import file_of

pytestmark = pytest.mark.browser

NAMES = """names => names.map((name) => name.getBoundingClientRect().toJSON()).filter((box) => box.width)"""


def count_of_names_that_are_all_apart(page):
    boxes = page.eval_on_selector_all(".names text", NAMES)
    for one, other in combinations(boxes, 2):
        across = min(one["right"], other["right"]) - max(one["left"], other["left"])
        down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
        assert min(across, down) < 1, (one, other)
    return len(boxes)


def test_a_map(browser, host, folder):
    site = wholinks.open(folder)
    expected = site.map(HUB)
    hosts = [row.host for row in expected]
    with browser.new_context(has_touch=True, viewport={"width": 400, "height": 900}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{host.url}index.html?host={HUB}&view=map")
        assert (answer(page), sorted(shown_hosts(page))) == ("ready", sorted(hosts[1:]))

        # Taps come first: a mouse can take the light from a finger, and Chromium drops a tap that ends a gesture.
        best, linked = page.locator(".sites a").nth(1), {frozenset(link) for link in expected.links if hosts[1] in link}
        best.tap()
        # The browser makes a click of a tap a little later.
        expect(page.locator(".lit-links path")).to_have_count(len(linked))
        assert hosts[1] in page.inner_text(".pointed")
        best.tap()
        page.wait_for_url(f"**?host={hosts[1]}&view=map")
        page.go_back()
        page.wait_for_selector(f"h1:text-is('{HUB}')")

        with page.expect_download() as saved:
            page.click("[data-export=svg]")
        assert saved.value.path().read_text() == file_of(site, HUB, "svg")

        def frame():
            return [float(number) for number in page.get_attribute(".map svg", "viewBox").split()]

        whole, few = frame(), count_of_names_that_are_all_apart(page)
        page.click("[aria-label='Zoom in']", click_count=2)
        assert 5 < few < count_of_names_that_are_all_apart(page)
        page.locator(".map svg").hover()
        before, box = frame(), page.locator(".map svg").bounding_box()
        page.mouse.down()
        page.mouse.move(100, box["y"] + box["height"] / 2)
        page.mouse.up()
        assert (frame()[0] > before[0], frame()[2], f"host={HUB}&view=map" in page.url) == (True, before[2], True)
        page.click("[data-key='0']")
        assert frame() == whole

        box, touch = page.locator(".map svg").bounding_box(), context.new_cdp_session(page)
        for kind, apart in (("touchStart", 30), ("touchMove", 60), ("touchMove", 90), ("touchEnd", 0)):
            fingers = [{"x": 200 + side * apart, "y": box["y"] + 150} for side in (-1, 1) if apart]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        assert frame()[2] == pytest.approx(whole[2] / 3, rel=0.05)
        page.click("[data-key='0']")

        page.set_viewport_size({"width": 1100, "height": 900})
        assert ask(page, f"host={HUB}&view=map&size=30") == "ready"
        count_of_names_that_are_all_apart(page)
        page.locator(".sites a").nth(2).hover()
        assert hosts[2] in page.inner_text(".pointed")
        page.focus(".sites a")
        page.keyboard.press("ArrowLeft")
        name = page.inner_text(".pointed b").split(":")[0]
        page.keyboard.press("Enter")
        page.wait_for_selector(f"h1:text-is('{name}')")
        assert (name != HUB, "size=30" in page.url, errors) == (True, True, [])
