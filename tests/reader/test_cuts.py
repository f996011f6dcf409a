"""What a site that is cut around some sites says, and does not say."""

import pytest

import wholinks
from support.graphs import read_links, run, site_of
from support.plain import Plain
from support.views import shown
from wholinks.errors import CannotTellError
from wholinks_build import build_site

LINKS = {
    *((linker, "client.org") for linker in ("rival.org", "both.org", "fan.org")),
    *((linker, "rival.org") for linker in ("client.org", "unseen.org")),
    ("client.org", "far.org"),
    ("rival.org", "beyond.org"),
    ("beyond.org", "far.org"),
    ("stranger.org", "later.org"),
    ("client.org", "later.org"),
}


def cut(folder, name, *sites, links=LINKS):
    (folder / "around").write_text("\n".join(sites))
    return site_of(links, folder, name, around=folder / "around")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuts")
    cut(folder, "jan", "client.org")
    return cut(folder, "feb", "client.org", "later.org", "unlinked.org", links=LINKS | {("new.org", "later.org")})


def test_a_gap_against_an_unlisted_rival_is_partial(site):
    answer = wholinks.open(site).gap("client.org", "rival.org").to_dict()
    assert (answer["results"], answer["exact"], answer["total"]) == ([], False, None)
    html = shown(site, "host=client.org&view=gap&with=rival.org")[1]
    assert "too partial to show which domains link to rival.org but not to client.org" in html
    assert ">unknown<" in html


def test_a_partial_list_says_so_everywhere(site):
    done = run("in", site, "rival.org", "--format", "csv")
    assert "At least 1 host links to rival.org" in done.stderr
    html = shown(site, "host=rival.org")[1]
    assert ("<h2>At least 1 host links" in html, "Download this partial list" in html) == (True, True)
    assert ">at least 1<" in shown(site, "host=rival.org&view=charts")[1]
    assert shown(site, "host=rival.org&format=csv", "export")["name"].endswith("-partial.csv")
    assert "partial" not in shown(site, "host=client.org&format=csv", "export")["name"]


def test_a_chain_that_may_not_be_the_shortest_says_so(site):
    graph = wholinks.open(site)
    assert graph.path("rival.org", "far.org").headline == "rival.org reaches far.org in at most 2 links"
    assert graph.path("both.org", "later.org").headline == "both.org reaches later.org in 2 links"
    with pytest.raises(CannotTellError):
        graph.links_to("rival.org", "far.org")


def test_a_client_that_was_added_is_not_told_that_nothing_is_new(site):
    graph = wholinks.open(site)
    answer = graph.diff("jan", "later.org")
    assert (answer.exact, answer.total) == (False, None)
    assert "The release jan holds 1 of 2 links to later.org" in answer.notes[0]
    assert graph.diff("jan", "client.org").total == 0


def test_a_listed_site_without_links_gets_a_gap(site):
    graph = wholinks.open(site)
    assert {row.host for row in graph.gap("unlinked.org", "client.org")} == {"rival.org", "both.org", "fan.org"}
    with pytest.raises(wholinks.UnknownHostError, match="whole graph may have"):
        graph.gap("unseen.org", "client.org")


def test_no_tab_or_link_can_only_refuse(site):
    offered = {
        query: {view for view in ("similar", "gap", "new", "shared") if f"view={view}" in shown(site, query)[1]}
        for query in ("host=client.org", "host=rival.org", "host=later.org")
    }
    assert list(offered.values()) == [{"gap", "new", "shared"}, {"shared"}, {"gap", "shared"}]
    assert "view=similar" not in shown(site, "")[1]


@pytest.mark.real_data
def test_a_real_cut(real_data, tmp_path):
    (tmp_path / "around").write_text("snarfed.org\ntantek.com\naaronparecki.com\nadactio.com")
    build_site(real_data / "indie-map.tsv.gz", tmp_path / "site", around=tmp_path / "around")
    graph, plain = wholinks.open(tmp_path / "site"), Plain(read_links(real_data / "indie-map.tsv.gz")).folded()
    partial, exact = graph.gap("snarfed.org", "werd.io"), graph.gap("snarfed.org", "tantek.com")
    assert (partial.total, exact.total) == (None, len(plain.answer("gap", ["snarfed.org", "tantek.com"])))
    assert {row.host for row in partial} <= set(plain.answer("gap", ["snarfed.org", "werd.io"]))
    assert ">at least " in shown(tmp_path / "site", "host=snarfed.org&view=gap&with=werd.io")[1]
    assert "links straight to" in graph.path("werd.io", "kylewm.com").headline
    with pytest.raises(CannotTellError, match="without --top or --around"):
        graph.similar("snarfed.org")
