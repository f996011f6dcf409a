"""Maps against plain sets and NetworkX: on whole graphs, cuts, hubs and evidence. Also `similar` for small sites."""

import json
import random
from dataclasses import replace
from itertools import combinations, permutations
from math import dist
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import wholinks
from support.graphs import random_links, site_of, write_links
from support.maps import check_map, file_of, graphs_read_back, share_of_louvain
from support.plain import Plain
from support.views import shown
from wholinks.commands.program import Program
from wholinks.engine import among
from wholinks.engine.inquiry import Inquiry
from wholinks.fetch.query import ready
from wholinks_build import build_index, build_site

BOOKS = "xn--bcher-kva.de"
LINKS = random_links(4, 200, 1500) | {(BOOKS, "fan.org"), ("fan.org", BOOKS), ("-dash.com", BOOKS)}
PLAIN = Plain(LINKS)
HUB = PLAIN.by_degree[0]
RELEASE = "a <b> & ü"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return site_of(LINKS, tmp_path_factory.mktemp("map"), rank_by="indegree", release=RELEASE)


@pytest.fixture(scope="module")
def site(folder):
    return wholinks.open(folder)


def test_hosts_links_files_and_communities(site):
    domains = PLAIN.folded()
    answers = [check_map(site, PLAIN, host) for host in PLAIN.by_degree[:60:12]]
    answers += [check_map(site, domains, host, level="domain", size=40) for host in domains.by_degree[:2]]
    answers.append(check_map(site, PLAIN, domains.by_degree[0], subdomains=True, direction="mutual", skip_top=2))
    for answer in answers:
        assert (share_of_louvain(answer) or 1) >= 0.95
        assert min(dist(one[-2:], other[-2:]) for one, other in combinations(answer.map.hosts, 2)) > 30


def test_the_command_the_page_and_python_give_one_map(folder, site):
    for style in ("svg", "gexf", "graphml", "json"):
        done = CliRunner().invoke(Program(), ["map", str(folder), HUB, "--size", "20", "--format", style])
        saved = shown(folder, f"host={HUB}&view=map&size=20&format={style}", "export")
        assert done.stdout == saved["text"] == file_of(site, HUB, style, size=20)
    assert json.loads(done.stdout) == json.loads(json.dumps(site.map(HUB, size=20).to_dict()))
    with pytest.raises(wholinks.InputError, match="from 1 to 500"):
        site.map(HUB, size=501)
    assert "The format is one of" in shown(folder, f"host={HUB}&format=svg", "export")["failure"]
    assert "has no mutual neighbours" in shown(folder, "host=-dash.com&view=map&direction=mutual")[1]


@pytest.mark.parametrize("style", ["svg", "gexf", "graphml"])
def test_names_stay_text(site, style):
    root = ElementTree.fromstring(file_of(site, BOOKS, style))
    texts = " ".join([*root.itertext(), *(element.get("label", "") for element in root.iter())])
    assert (f"release {RELEASE})" in texts, "bücher.de" in texts) == (True, True)


@pytest.mark.parametrize("links_each", [1, 3, 39])
def test_forty_planted_sites_are_one_community(tmp_path, links_each):
    ring, host = [f"ring{number}.net" for number in range(40)], PLAIN.by_degree[8]
    planted = {(ring[at], ring[(at + step) % 40]) for at in range(40) for step in range(1, links_each + 1)}
    site = site_of(LINKS | planted | {(each, host) for each in ring}, tmp_path, level="host")
    communities = wholinks.open(site).map(host).map.communities()
    assert set(ring) in [{each.host for each in members} for number, members in communities.items() if number]


def test_a_cut_has_the_same_maps_and_says_what_they_add(tmp_path, site):
    listed = next(host for host in PLAIN.by_degree[10:] if PLAIN.members(host, True) == {host} and host[0] == "s")
    neighbours, links = PLAIN.map(listed)
    source, options = write_links(tmp_path / "links.tsv", LINKS), {"level": "host", "rank_by": "indegree"}
    (tmp_path / "around").write_text(listed)
    (tmp_path / "drop").write_text(neighbours[-1])
    summary = build_site(source, tmp_path / "cut", around=tmp_path / "around", **options)
    assert f"{sum(listed not in link for link in links)} links among the neighbouring hosts, about" in str(summary)
    assert wholinks.open(tmp_path / "cut").map(listed).map == site.map(listed).map

    build_index(tmp_path / "cut", tmp_path / "index", top=12)
    build_site(tmp_path / "index", tmp_path / "twice")
    build_site(tmp_path / "cut", tmp_path / "less", drop=tmp_path / "drop")
    assert wholinks.open(tmp_path / "twice").info()["graphs"][0]["cut"]["all_links"]
    less = wholinks.open(tmp_path / "less").map(listed)
    gone = PLAIN.members(neighbours[-1], True)
    assert (less.exact, set(less.links)) == (True, {link for link in links if gone.isdisjoint(link)})


def test_a_cut_without_the_links_among_neighbours_stays_partial_when_cut_again(tmp_path):
    older = Path(__file__).parents[1] / "fixtures" / "around-1"
    (tmp_path / "around").write_text("a.example")
    (tmp_path / "drop").write_text("e.example")
    for name, options in {"around": tmp_path / "around", "top": 4, "drop": tmp_path / "drop"}.items():
        build_site(older, tmp_path / f"{name}-site", **{name: options})
    for folder in (older, *tmp_path.glob("*-site")):
        site = wholinks.open(folder)
        answer = site.map("a.example")
        assert (answer.exact, answer.total, {row.community for row in answer}) == (False, None, {None})
        assert "without the links among the neighbours" in " ".join(answer.notes)
        assert graphs_read_back(site, "a.example")[1].graph["exact"] is False


@pytest.fixture(scope="module")
def directories(tmp_path_factory):
    """The linkers of `small.org` are directories that link to most hosts, and hosts from all down the ranks."""
    folder, chance = tmp_path_factory.mktemp("directories"), random.Random(1)
    hosts, hubs = [f"h{number}.com" for number in range(5000)], [f"directory{number}.org" for number in range(8)]
    links = {(hub, host) for hub in hubs for host in chance.sample(hosts, 4000)} | set(permutations(hubs[:5], 2))
    links |= {(host, "small.org") for host in (*hubs, *hosts[:4])} | {("small.org", hosts[4]), (hosts[0], hosts[1])}
    counts = {link: chance.randint(1, 9) for link in sorted(links)}
    rows = "".join(f"{source},{target},{count}\n" for (source, target), count in counts.items())
    (folder / "links.csv").write_text("source,target,count\n" + rows)
    with pytest.MonkeyPatch.context() as patch:
        # As in a far larger graph, neither the directory nor the offsets are boot data.
        patch.setattr("wholinks_build.shards.graph.BOOT_DIRECTORY", 0)
        patch.setattr("wholinks_build.shards.graph._BOOT_OFFSETS", 0)
        patch.setattr("wholinks_build.shards.tables._CHUNKS_A_PAGE", 8)
        patch.setattr("wholinks_build.shards.directory.LEAF_BLOCKS", 8)
        build_site(folder / "links.csv", folder / "site", evidence=True, level="host", rank_by="indegree")
    return folder / "site", counts, Plain(links)


@pytest.mark.parametrize("heads_in_chunks", [0, 1000])
def test_links_of_hubs_and_their_counts_from_either_end(directories, monkeypatch, heads_in_chunks):
    monkeypatch.setattr(among, "_HEADS_IN_CHUNKS", heads_in_chunks)
    folder, counts, plain = directories
    site = wholinks.open(folder)
    site.ask(lambda release: ready(None))  # Loads the boot data.
    before = replace(site.traffic)
    answer = check_map(site, plain, "small.org")
    assert (site.traffic.rounds - before.rounds <= 7, site.traffic.bytes - before.bytes < 500_000) == (True, True)
    expected = {link: counts[link] for link in answer.links}
    assert dict(zip(answer.links, answer.counts, strict=True)) == expected
    for graph in graphs_read_back(site, "small.org"):
        assert {(source, target): count for source, target, count in graph.edges(data="count")} == expected


def test_a_cap_on_probing_makes_a_map_partial(directories, monkeypatch):
    monkeypatch.setattr(among, "_HEADS_IN_CHUNKS", 1000)
    monkeypatch.setattr(Inquiry, "cap", lambda self, usual: 10)
    folder, _, plain = directories
    answer = wholinks.open(folder).map("small.org")
    assert (answer.exact, answer.capped, {row.community for row in answer}) == (False, True, {None})
    assert set(answer.links) < plain.map("small.org")[1]


def test_a_site_with_one_linker_is_compared_by_its_links_out(tmp_path):
    links = {("fan.org", "small.org"), ("fan.org", "10.0.0.1"), ("once.org", "a.org")}
    links |= {(source, target) for source in ("small.org", "twin.org") for target in ("a.org", "b.org")}
    site = wholinks.open(folder := site_of(links, tmp_path))
    answer = site.similar("small.org").to_dict()
    assert (answer["by"], [(row["host"], row["shared"]) for row in answer["results"]]) == ("links", [("twin.org", 2)])
    assert site.similar("small.org", by="linkers").total == 0
    html = shown(folder, "host=small.org&view=similar")[1]
    assert ("1 domain links to the same places as small.org" in html, "by=linkers" in html) == (True, True)
