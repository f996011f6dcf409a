"""A site, both snapshots and an index in format 1, which every later version must open whole. Never rewrite them."""

import json
import shutil
from binascii import crc32
from pathlib import Path

import pytest

import wholinks
from support.graphs import neighbours, read_links, run, write_links
from support.plain_backlinks import check_site, distinct, read_rows, rows_of
from wholinks_build import Index, build_site

STORED = Path(__file__).parents[1] / "fixtures" / "format-1"
SEVEN = read_links(STORED.parent / "inputs/traps/seven-hosts.tsv")
HUB = {(f"h{number}.example", "hub.example") for number in range(2400)}
HUB |= {("hub.example", f"h{number}.example") for number in range(300)} | {("h6.example", "h7.example")}


def links_in(graph, release):
    hosts = [row.host for row in graph.top(release=release)]
    outbound = {(host, row.host) for host in hosts for row in graph.outbound(host, release=release)}
    assert outbound == {(row.host, host) for host in hosts for row in graph.inbound(host, release=release)}
    return outbound


def check_whole(graph):
    assert links_in(graph, "seven-hosts") == SEVEN
    assert links_in(graph, "hub") == HUB
    assert graph.inbound("www.h7.example", level="domain", release="hub").total == 2
    cut = graph.inbound("c.example", release="cut")
    assert (len(cut), cut.whole_total, cut.rank) == (1, 4, 1)
    assert graph.info()["creator"] == "The wholinks authors"


@pytest.mark.parametrize("name", ["site", "graph.zip", "graph.html"])
def test_it_answers(name):
    check_whole(wholinks.open(STORED / name))


@pytest.mark.parametrize("name", ["site", "graph.zip", "graph.html"])
def test_it_is_a_source(tmp_path, name):
    build_site(STORED / name, tmp_path / "site")
    check_whole(wholinks.open(tmp_path / "site"))


def test_a_site_takes_a_new_release(tmp_path):
    site = shutil.copytree(STORED / "site", tmp_path / "site")
    build_site(write_links(tmp_path / "later.tsv", {("x.example", "y.example")}), site)
    check_whole(wholinks.open(site))
    assert run("verify", site).returncode == 0


def test_the_index(tmp_path):
    index, (inbound, _) = Index.open(STORED / "index", verify=True), neighbours(SEVEN)
    for host in "acg":
        assert {index.name_of(other) for other in index.predecessors(f"{host}.example")} == inbound[f"{host}.example"]
    build_site(STORED / "index", tmp_path / "site")
    assert links_in(wholinks.open(tmp_path / "site"), None) == SEVEN


def test_a_later_format_is_refused_by_its_number_and_later_members_are_passed_over(tmp_path):
    site = shutil.copytree(STORED / "site", tmp_path / "site")
    manifest = json.loads((site / "wholinks.json").read_text())
    del manifest["checksum"]

    def write(changed):
        checksum = crc32(json.dumps(changed, sort_keys=True, separators=(",", ":")).encode())
        (site / "wholinks.json").write_text(json.dumps(changed | {"checksum": checksum}))

    write(manifest | {"later": [1]})
    check_whole(wholinks.open(site))
    write(manifest | {"wholinks": 2})
    with pytest.raises(wholinks.DataError, match="format 2"):
        wholinks.open(site)


@pytest.mark.parametrize("name", ["site", "index"])
def test_stored_evidence_answers_and_is_a_source(tmp_path, name):
    stored = STORED.parent / "evidence-1"
    build_site(stored / name, tmp_path / "site", evidence=True)
    backlinks = distinct(read_rows(stored / "backlinks.csv"))
    for site in map(wholinks.open, (stored / "site", tmp_path / "site")):
        check_site(site, {each: dates for each, dates in backlinks.items() if each.target != "shop.com"})
        assert rows_of(site.targets("shop.com")) == [("https://shop.com/0", 1, 502), ("https://shop.com/1", 1, 501)]
        assert len(site.backlinks("shop.com")) == 1000
