"""What people type, what they are told when it is wrong, and the keyboard."""

import pytest

from page.sites import BOOKS, HUB, OTHER, RIVAL
from support.browser import answer, ask, search, shown_hosts, shown_text

pytestmark = pytest.mark.browser


@pytest.mark.parametrize(
    "typed", [f"{RIVAL},", f"<https://{RIVAL}>", f'"{RIVAL}"', f"“{RIVAL}”", f"https://{RIVAL}/a page"]
)
def test_a_name_in_its_wrapping(live, typed):
    assert (search(live, typed), live.inner_text("h1")) == ("ready", RIVAL)
    ask(live, f"host={HUB}&view=shared")
    live.fill("[name=with]", typed)
    live.press("[name=with]", "Enter")
    assert answer(live) == "ready"
    assert live.inner_text("#results > h2").endswith(f"link to {HUB} and {RIVAL}")


def test_numbers_with_separators(live):
    ask(live, f"host={HUB}&max-rank=1000&limit=1000")
    expected = shown_hosts(live)
    assert (ask(live, f"host={HUB}&max-rank=1+000&limit=1,000"), shown_hosts(live)) == ("ready", expected)
    assert ask(live, f"host={HUB}&max-rank=1,5") == "error"


def test_part_of_an_international_name_is_suggested(live):
    live.fill("#q", "büch")
    assert live.wait_for_selector("[role=option]").inner_text() == f"bücher.de ({BOOKS})"


@pytest.mark.parametrize(
    ("query", "field", "text", "label"),
    [
        (f"host={HUB}&only=de", "max-rank", "many", "Ranked in the top"),
        ("view=top&only=de", "exclude", "<>", "Not ending in"),
        (f"host={HUB}&view=gap&with={RIVAL}&only=de", "with", "what?!.com ***", "Rivals"),
        (f"host={HUB}&view=shared&with={RIVAL}&only=de", "at-least", "7", "Linking to at least"),
    ],
)
def test_an_error_stands_beside_its_field(live, query, field, text, label):
    ask(live, query)
    live.fill(f"[name={field}]", text)
    live.press(f"[name={field}]", "Enter")
    assert answer(live) == "error"
    assert live.inner_text(f"label:has([name={field}][aria-invalid]:focus) + #fault").startswith(f"“{label}”")
    assert (live.input_value(f"[name={field}]"), live.input_value("[name=only]")) == (text, "de")


def test_one_control_clears_the_filters(live):
    ask(live, f"host={HUB}&view=out&only=de&max-rank=many&order=name&hops=2&release=old")
    live.click("text=Clear filters")
    assert (answer(live), live.url.partition("?")[2]) == ("ready", f"host={HUB}&view=out&release=old")


def test_slash_selects_the_fields_text(live):
    search(live, RIVAL)
    live.keyboard.type(f"/https://{OTHER}/a")
    assert live.input_value("#q") == f"https://{OTHER}/a"
    live.locator("#results").focus()
    live.keyboard.type("/x")
    assert live.input_value("#q") == "x"


def test_suggestions_stay_closed_after_escape(live):
    # Escape comes before Python's reply, and the view that is asked for next comes after that.
    live.focus("#q")
    live.evaluate("""() => {
        q.value = "site";
        q.dispatchEvent(new Event("input"));
        q.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
    }""")
    ask(live, "view=top")
    assert not live.is_visible("#suggestions")
    live.fill("#q", "site1")
    live.wait_for_selector("[role=option]")


def test_paging_and_downloads_are_a_few_keys_away(live):
    search(live, HUB)
    for key in ("Tab", "Tab", "Enter", "Tab", "Enter"):
        live.keyboard.press(key)
    answer(live)
    live.keyboard.press("Enter")
    answer(live)
    assert "101 to 150 of" in shown_text(live)
    live.keyboard.press("Tab")
    assert live.inner_text(":focus") == "CSV"


def test_page_size(live):
    ask(live, f"host={HUB}&offset=50")
    live.click(".controls >> text='200'")
    assert (answer(live), len(shown_hosts(live))) == ("ready", 200)
    live.click("[rel=next]")
    answer(live)
    assert "201 to 400 of" in shown_text(live)


@pytest.mark.parametrize("query", [f"host={RIVAL}&view=charts", f"host={HUB}&view=gap&with={RIVAL},{OTHER}"])
def test_each_bar_opens_the_list_that_it_counts(live, query):
    ask(live, query)
    counts = live.locator(".bars a span:last-child").all_text_contents()
    assert len(counts) > 1
    for place, count in enumerate(counts):
        ask(live, query)
        live.locator(".bars a").nth(place).click()
        assert (answer(live), live.inner_text("#results > h2").split()[0]) == ("ready", count)
