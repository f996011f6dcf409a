"""The views on sites of other kinds: one level, cut, capped, Common Crawl's, and with the data elsewhere."""

import random
import re
import shutil
from html import unescape
from urllib.parse import urlencode

import pytest

from page.sites import HUB, OTHER, RIVAL, build, serve, small_links, yearly_site
from support.browser import answer, shown_hosts
from support.graphs import write_links
from support.views import shown
from wholinks.engine import inquiry
from wholinks.page.address import CHARTS, declared

CHOICES = {
    "host": [HUB, f"www.{HUB}", "lonely.org", "site5.com", "ac.uk", "absent.example", "[2001:db8::1]", "de"],
    "view": [*declared().views, CHARTS],
    "with": [RIVAL, f"{RIVAL} {OTHER}", HUB, "absent.example"],
    "to": [RIVAL, HUB, "lonely.org"],
    "hosts": [f"{HUB} absent.example"],
}
RARE_CHOICES = {
    "q": [HUB, "hub", "nothing", f"{HUB} {RIVAL}", "co.uk"],
    "level": ["host", "domain"],
    "subdomains": ["1"],
    "offset": ["50", "99999"],
    "only": ["de", "nowhere"],
    "order": ["name"],
    "hops": ["2"],
    "linkers": ["1"],
    "cite": ["1"],
    "max-rank": ["1", "500"],
    "at-least": ["1", "9"],
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_links(tmp_path_factory.mktemp("kinds") / "links.tsv", small_links())


@pytest.mark.parametrize("capped", [False, True])
@pytest.mark.parametrize("options", [{"level": "host"}, {"level": "domain"}, {"top": 500}], ids=str)
def test_any_mix_of_parameters_gives_a_view_with_one_heading(source, tmp_path, monkeypatch, options, capped):
    if capped:
        monkeypatch.setattr(inquiry, "EXACT_HOSTS", 0)
    build(source, tmp_path / "site", release="first", **options)
    site, chance, states = build(source, tmp_path / "site", **options), random.Random(3), set()
    for _ in range(300):
        parameters = {name: chance.choice(values) for name, values in CHOICES.items()}
        parameters |= {name: chance.choice(values) for name, values in RARE_CHOICES.items() if chance.random() < 0.15}
        state, html = shown(site, urlencode(parameters))
        assert html.count("<h1>") == 1, parameters
        assert not re.search(
            r"\bNone (?!found|passes)|>None<|(?<!xn)--(?!level both|top|around|evidence|level\.)[a-z]{3}|\{\d\}", html
        ), parameters
        states.add(state)
    assert states == {"ready", "missing", "error"}


def test_a_capped_answer_says_so_and_goes_further(folder, monkeypatch):
    monkeypatch.setattr(inquiry, "EXACT_HOSTS", 0)
    site = folder
    assert "From the best 500 linkers only." in shown(site, f"host={HUB}&view=charts")[1]
    html = shown(site, f"host={HUB}&view=similar")[1]
    assert "proposed by 256 of" in html
    further = unescape(re.search(r'href="\?([^"]*)">Look further', html)[1])
    assert "proposed by" not in shown(site, further)[1]


def test_common_crawl_is_named_and_explained(inputs, tmp_path):
    front = (build(inputs / "traps" / "unsorted-release", tmp_path / "site") / "index.html").read_text()
    for words in ("cc-main-2020-feb-mar-may", "https://commoncrawl.org/terms-of-use", "nofollow links all count"):
        assert words in front


@pytest.mark.browser
def test_data_on_another_origin(fresh, source, tmp_path):
    with serve(tmp_path / "bucket", {"Access-Control-Allow-Origin": "*"}) as bucket:
        site = build(source, tmp_path / "site", data_url=bucket.url)
        shutil.move(site / "data", tmp_path / "bucket" / "data")
        with serve(site) as host:
            fresh.goto(f"{host.url}index.html?host={RIVAL}&limit=1000")
            assert answer(fresh) == "ready"
    assert set(shown_hosts(fresh)) == {linker for linker, target in small_links() if target == RIVAL}


def test_a_comparison_with_a_release_of_domains_counts_domains(tmp_path):
    site = yearly_site(tmp_path, {2020: {"level": "domain"}, 2021: {"level": "both"}})
    html = shown(site, f"host={HUB}&view=new")[1]
    assert ("<dt>domains link in" in html, "<dt>hosts link in" in html) == (True, False)


def test_a_cut_is_not_said_to_be_the_release(tmp_path):
    site = yearly_site(tmp_path, {2020: {}, 2021: {"top": 3}})
    assert "part of release 2021 does not have it" in shown(site, "host=of2020.com&view=lost")[1]


def test_no_comparison_is_offered_with_a_release_that_withholds_otherwise(tmp_path):
    (drop := tmp_path / "drop.txt").write_text("of2020.com\n")
    site = yearly_site(tmp_path, {2020: {"drop": drop}, 2021: {"no_drop": True}, 2022: {"no_drop": True}})
    assert "view=new" not in shown(site, f"host={HUB}&release=2021")[1]
    state, html = shown(site, f"host={HUB}&view=new")
    assert (state, "since=2020" in html) == ("ready", False)


def test_a_domains_address_still_answers_on_a_site_of_hosts(tmp_path):
    state, html = shown(yearly_site(tmp_path, {2020: {"level": "host"}}), f"host={HUB}&level=domain")
    assert (state, f"link to {HUB} with its subdomains" in html) == ("ready", True)
