"""Rebuilds and republishes, under readers and under kills."""

import json
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import wholinks
from hosting import killing
from hosting.versions import HOSTS, HUB, NEW, OLD, copy_of, other_links, version_at, version_in, version_of
from support.graphs import files_in, neighbours, site_of, write_links
from support.inspection import forwards
from support.servers import serve
from wholinks_build import Index, build_index, build_site
from wholinks_build.hosting.verify import verify

KILLS = 20


@contextmanager
def lookups(location):
    """Two readers ask all the while: one that stays open, and one that opens the site for each question."""
    stop, seen = threading.Event(), []

    def ask(reopens):
        chance, last = random.Random(reopens), False
        with wholinks.open(location) as held:
            while not last:
                last = stop.wait(0.005)
                with wholinks.open(location) as fresh:
                    seen.append(version_in(fresh if reopens else held, chance.choice(HOSTS)))

    with ThreadPoolExecutor() as threads:
        readers = [threads.submit(ask, reopens) for reopens in (False, True)]
        try:
            yield seen
        finally:
            stop.set()
        for reader in readers:
            reader.result()


def test_lookups_all_through_rebuilds_are_wholly_old_or_new(old_site, tmp_path):
    site = copy_of(old_site, tmp_path)
    with serve(site) as host, lookups(site) as on_disk, lookups(host.url) as served:
        for links in (NEW, OLD, NEW):
            site_of(links, tmp_path)
    assert set(on_disk) == set(served) == {"old", "new"}


@pytest.mark.servers
def test_lookups_all_through_republishes_are_wholly_old_or_new(old_site, new_site, storage):
    killing.upload(old_site, storage.url, storage.endpoint)
    with lookups(storage.public) as seen:
        killing.upload(new_site, storage.url, storage.endpoint)
    assert set(seen) == {"old", "new"}
    assert version_at(storage.public) == "new"


def test_an_open_reader_finishes_on_the_old_build_and_moves_on_when_it_goes(old_site, tmp_path):
    site = copy_of(old_site, tmp_path)
    with serve(site) as host, wholinks.open(host.url) as stays, wholinks.open(host.url) as moves:
        site_of(NEW, tmp_path)
        assert {version_in(stays, name) for name in HOSTS} == {"old"}
        site_of(NEW, tmp_path)
        assert {version_in(moves, name) for name in HOSTS} == {"new"}


def test_an_open_index_outlives_its_rebuild(tmp_path):
    def linkers(index):
        return version_of(HUB, [index.name_of(number) for number in index.predecessors(index.id_of(HUB))])

    build_index(write_links(tmp_path / "links.tsv", OLD), tmp_path / "index")
    held = Index.open(tmp_path / "index")
    with ThreadPoolExecutor() as threads:
        rebuild = threads.submit(build_index, write_links(tmp_path / "links.tsv", NEW), tmp_path / "index")
        seen = {linkers(Index.open(tmp_path / "index"))}
        while not rebuild.done():
            seen.add(linkers(Index.open(tmp_path / "index")))
        rebuild.result()
    assert "old" in seen
    assert (linkers(held), linkers(Index.open(tmp_path / "index"))) == ("old", "new")


def test_two_builds_into_one_folder_take_turns(tmp_path):
    sources = [write_links(tmp_path / f"{name}.tsv", links) for name, links in (("old", OLD), ("new", NEW))]
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda source: killing.run_until(0, "", killing.build, source, tmp_path / "site"), sources))
    assert [version_at(tmp_path / "site", release=name) for name in ("old", "new")] == ["old", "new"]
    assert not verify(tmp_path / "site").findings


def test_a_new_title_or_base_url_changes_no_data(old_site, tmp_path):
    site = copy_of(old_site, tmp_path)
    site_of(OLD, tmp_path, title="Another title", base_url="https://example.org/links")
    assert files_in(site, "data/**/*") == files_in(old_site, "data/**/*")
    assert "Another title" in (site / "index.html").read_text()


def test_a_rebuild_leaves_files_that_are_not_ours(tmp_path):
    site = site_of(other_links(1), tmp_path)
    theirs = {"CNAME": b"example.org", "robots.txt": b"mine", "data/notes.txt": b"mine", "hosts/mine.html": b"mine"}
    for name, content in theirs.items():
        (site / name).write_bytes(content)
    for seed in (2, 3):
        site_of(other_links(seed), tmp_path, base_url="https://example.org/")
    assert theirs.items() <= files_in(site).items()


class SmallSites:
    """A site of one small graph, and the same folder after a rebuild with another."""

    def __init__(self, folder):
        self.old = site_of(other_links(1), folder / "old")
        self.source = write_links(folder / "links.tsv", other_links(2))
        self.new = shutil.copytree(self.old, folder / "new")
        build_site(self.source, self.new)

    def seed_at(self, location):
        with wholinks.open(location) as graph:
            rows = {(row.host, row.in_degree) for row in graph.top(limit=None)}
            host = graph.top(limit=1).results[0].host
            linkers = {row.host for row in graph.inbound(host, limit=None)}
        inbound = {seed: neighbours(other_links(seed))[0] for seed in (1, 2)}
        (seed,) = [seed for seed, lists in inbound.items() if rows >= {(h, len(found)) for h, found in lists.items()}]
        assert linkers == inbound[seed][host]
        return seed


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return SmallSites(tmp_path_factory.mktemp("small"))


def _steps(total, count):
    """One at random from each stretch of the run."""
    chance = random.Random(total)
    return [1 + int((part + chance.random()) * total / count) for part in range(count)]


def test_after_a_killed_build_the_site_answers_and_a_rerun_finishes(small, tmp_path):
    def killed(number, step, within):
        site = copy_of(small.old, tmp_path / str(number))
        return site, killing.run_until(step, f"{tmp_path / str(number)}/{within}", killing.build, small.source, site)

    # Most steps are in the scratch folder, so half of the kills are aimed at the site itself.
    points = [(step, within) for within in ("", "site/") for step in _steps(killed(len(within), 0, within)[1], 10)]
    seen = []
    with ThreadPoolExecutor(2) as threads:
        for site, steps in threads.map(lambda number: killed(f"kill-{number}", *points[number]), range(KILLS)):
            assert steps is None
            seen.append(small.seed_at(site))
            assert seen[-1] == 1 or (site / "wholinks.json").read_bytes() == (small.new / "wholinks.json").read_bytes()
            build_site(small.source, site)
            ledger = json.loads((site / "wholinks-files.json").read_bytes())
            files = files_in(site)
            assert files.keys() == {*ledger["current"], *ledger["retired"], "wholinks.json", "wholinks-files.json"}
            full = [name for name in ledger["current"] if not forwards(files[name])]
            assert all(files[name] == (small.new / name).read_bytes() for name in [*full, "wholinks.json"])
            assert not list(site.parent.glob("*-work"))
            shutil.rmtree(site.parent)
    assert seen.count(1) >= KILLS // 2


@pytest.mark.servers
def test_after_a_killed_publish_the_site_answers_and_a_rerun_finishes(small, tmp_path, storage):
    # Built apart, each takes the other's place in full, so the kills can follow one another in one bucket.
    sites = {1: small.old, 2: site_of(other_links(2), tmp_path)}
    where, seed, unchanged = (storage.url, storage.endpoint), 2, 0
    killing.upload(sites[1], *where)
    total = killing.run_until(0, "Connection", killing.upload, sites[2], *where)
    for step in _steps(total - 4, KILLS):
        before, seed = seed, 3 - seed
        assert killing.run_until(step, "Connection", killing.upload, sites[seed], *where) is None
        unchanged += small.seed_at(storage.public) == before
        killing.upload(sites[seed], *where)
        assert small.seed_at(storage.public) == seed
        names, own = storage.names(), files_in(sites[seed]).keys()
        assert names >= own
        assert all(forwards(storage.read(name)) for name in names - own)
    assert unchanged >= KILLS // 2
    assert not verify(storage.public).findings
