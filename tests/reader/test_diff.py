import random

import pytest

import wholinks
from support.graphs import hosts_of, neighbours, random_links, site_of
from wholinks.engine import inquiry
from wholinks.questions import diff


def next_crawl(links, seed):
    chance = random.Random(seed)
    return {link for link in sorted(links) if chance.random() < 0.8} | random_links(seed + 100, links=600)


def changes(answer):
    return tuple(
        {
            row.host.removeprefix("www.") if answer.notes[0].startswith("One") else row.host
            for row in answer
            if row.change == kind
        }
        for kind in ("new", "lost")
    )


def stripped(links):
    links = {(source.removeprefix("www."), target.removeprefix("www.")) for source, target in links}
    return {link for link in links if link[0] != link[1]}


@pytest.mark.parametrize("seed", range(3))
def test_diff_is_the_difference_of_two_sets(tmp_path, seed):
    old, new = (links := random_links(seed)), next_crawl(links, seed)
    site_of(old, tmp_path, "spring")
    graph, before, after = wholinks.open(site_of(new, tmp_path, "autumn")), neighbours(old)[0], neighbours(new)[0]
    for host in sorted(hosts_of(old | new)):
        assert changes(graph.diff("spring", host)) == (after[host] - before[host], before[host] - after[host])
    assert "not seen in this crawl" in graph.diff("spring", host).notes[-1]


@pytest.mark.parametrize("backwards", [False, True])
def test_the_change_in_www_is_no_change(tmp_path, backwards):
    new = random_links(7)
    old = stripped(next_crawl(new, 7))
    graphs = [wholinks.open(site_of(links, tmp_path / name)) for name, links in (("old", old), ("new", new))]
    sets = [neighbours(old)[0], neighbours(stripped(new))[0]]
    (earlier, later), (before, after) = (pair[:: -1 if backwards else 1] for pair in (graphs, sets))
    for host in sorted(hosts_of(new)):
        bare = host.removeprefix("www.")
        assert changes(later.diff(earlier, host)) == (after[bare] - before[bare], before[bare] - after[bare])


@pytest.mark.parametrize("cut", ["top", "around"])
@pytest.mark.parametrize("www", [False, True])
def test_a_cut_is_no_change(tmp_path, cut, www):
    links = random_links(9)
    (tmp_path / "sites.txt").write_text("\n".join(sorted(hosts_of(links))[::25]))
    whole = wholinks.open(site_of(stripped(links) if www else links, tmp_path / "whole"))
    part = wholinks.open(site_of(links, tmp_path / "part", **{cut: 60 if cut == "top" else tmp_path / "sites.txt"}))
    for row in part.top():
        assert (part.diff(whole, row.host).results, whole.diff(part, row.host).results) == ([], [])


def test_a_cut_site_still_shows_the_changes_that_it_can_be_sure_of(tmp_path):
    old, new = (links := random_links(4)), next_crawl(links, 4)
    earlier, later = (
        wholinks.open(site_of(old, tmp_path / "old")),
        wholinks.open(site_of(new, tmp_path / "new", top=80)),
    )
    kept, before, after = {row.host for row in later.top()}, neighbours(old)[0], neighbours(new)[0]
    for host in kept:
        assert changes(later.diff(earlier, host)) == (
            (after[host] - before[host]) & kept,
            (before[host] - after[host]) & kept,
        )


def test_a_capped_diff_shows_only_true_changes(tmp_path, monkeypatch):
    old, new = (links := random_links(5)), next_crawl(links, 5)
    site_of(old, tmp_path, "spring")
    graph, before, after = wholinks.open(site_of(new, tmp_path, "autumn")), neighbours(old)[0], neighbours(new)[0]
    monkeypatch.setattr(inquiry, "EXACT_HOSTS", 0)
    monkeypatch.setattr(diff, "_COMPARED_LINKERS", 30)
    host = max(before, key=lambda host: len(before[host]))
    answer = graph.diff("spring", host, limit=50)
    gained, lost = changes(answer)
    assert answer.capped
    assert gained <= after[host] - before[host]
    assert lost
    assert lost <= before[host] - after[host]
