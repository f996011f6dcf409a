"""A release that is cut as it streams gives the very cut that its whole index gives."""

import gzip
import json
import random
import shutil
from collections import namedtuple

import numpy as np
import pytest

import wholinks
from bench.generator import Release
from support.graphs import files_in, neighbours, random_links
from support.mirror import bad_mirror
from wholinks_build import build_index, build_site
from wholinks_build.csr.files import IndexFiles
from wholinks_build.sources import gathering
from wholinks_build.sources.commoncrawl import text, transfer

RELEASE = Release(3000, 20_000, seed=3)
SOURCE = f"commoncrawl:{RELEASE.name}"
SITES = [*RELEASE.names([0, 1200, 2998]), "absent.example"]


def turned(name):
    return ".".join(name.split(".")[::-1])


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published") / RELEASE.name
    RELEASE.write(folder, parts=6)
    RELEASE.write_domains(folder)
    return folder


@pytest.fixture
def whole_reads(monkeypatch):
    """Grows by one each time that a release is read whole."""
    reads, read_release = [], gathering.read_release
    monkeypatch.setattr(gathering, "read_release", lambda *given: reads.append(given) or read_release(*given))
    return reads


def from_the_whole(release, output, **options):
    build_index(release, output.with_name("whole"), level=options.get("level"))
    build_index(output.with_name("whole"), output, **options)
    return files_in(output)


def test_a_cut_has_the_links_ranks_and_degrees_of_plain_sets(published, tmp_path, whole_reads):
    build_index(published, tmp_path / "cut", around=SITES)
    assert not whole_reads
    names = RELEASE.names(np.arange(RELEASE.hosts))
    links = {(names[one], names[other]) for batch in RELEASE.batches() for one, other in zip(*batch, strict=True)}
    inbound, outbound = neighbours(links)
    listed = {name for name in names if any(f".{name}".endswith(f".{site}") for site in SITES)}
    kept = listed.union(*(inbound[name] | outbound[name] for name in listed))
    cut = IndexFiles.open(tmp_path / "cut")
    held = [turned(name) for name in map(cut.names.__getitem__, range(len(cut.names)))]
    assert len(listed) < len(kept) < len(names)
    assert dict(zip(held, cut.whole.tolist(), strict=True)) == {
        name: [rank, len(inbound[name]), len(outbound[name])]
        for rank, name in enumerate(RELEASE.names(RELEASE.id_at(np.arange(RELEASE.hosts))), 1)
        if name in kept
    }
    pairs = zip(*cut.outbound.pairs(0, cut.facts["links"]), strict=True)
    assert {(held[one], held[other]) for one, other in pairs} == {link for link in links if kept.issuperset(link)}
    assert (cut.facts["cut"]["hosts"], cut.facts["cut"]["links"]) == (len(names), len(links))


@pytest.mark.parametrize("level", ["host", "domain"])
def test_a_site_has_the_same_bytes_and_notes(published, tmp_path, whole_reads, monkeypatch, level):
    (drop := tmp_path / "drop.txt").write_text("\n".join([*RELEASE.names(RELEASE.id_at([0, 7])), "gone.example"]))
    options = {"level": level, "around": SITES, "drop": drop, "rank_by": "harmonic" if level == "host" else None}
    summary = str(build_site(published, tmp_path / "site", **options))
    assert not whole_reads
    streamed = files_in(tmp_path / "site")
    shutil.rmtree(tmp_path / "site")
    monkeypatch.setattr(gathering.Wanted, "streams", lambda *_: False)
    assert str(build_site(published, tmp_path / "site", **options)) == summary
    assert whole_reads
    assert files_in(tmp_path / "site") == streamed


def write_untidy(folder, seed):
    """A release with a seeded choice of every flaw that is let pass. Returns its hosts."""
    chance, links = random.Random(seed), sorted(random_links(seed, hosts=200, links=700))
    hosts = sorted({host for link in links for host in link})
    keys = sorted(map(turned, hosts))
    if seed % 2:
        keys += ["de.faß", "de.xn--fa-hia", "example.no host", "io.app.ıo", *chance.sample(keys, 2)]  # noqa: RUF001
    if seed % 3 == 1:
        chance.shuffle(keys)
    edges = [(keys.index(turned(source)), keys.index(turned(target))) for source, target in links]
    edges += [(chance.randrange(len(keys)), chance.randrange(len(keys))) for _ in range(900)]
    edges += chance.sample(edges, 200) + [(vertex, vertex) for vertex in range(0, len(keys), 9)]
    parts = [[], [], []]
    for edge in edges:
        parts[chance.randrange(3) if chance.random() < 0.03 * (seed % 4) else edge[1] % 3].append(edge)
    for part in parts[seed % 5 == 0 :]:
        part.sort()
    ranked = [key.encode("ascii", "replace").decode() if seed % 4 == 1 else key for key in keys]
    ranked += chance.sample(keys, seed % 3)
    chance.shuffle(ranked)
    vertices = list(enumerate(keys))
    files = {
        "cc-main-2018-jan-host-ranks": [("#harmonicc_pos", "#host_rev"), *enumerate(ranked, 1)],
        "vertices/part-00000": vertices[:90],
        "vertices/part-00001": vertices[90:],
        **{f"edges/part-0000{number}": part for number, part in enumerate(parts)},
    }
    for name, rows in files.items():
        (path := folder / f"{name}.txt.gz").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress("".join(f"{one}\t{other}\n" for one, other in rows).encode()))
    return hosts


@pytest.mark.parametrize("seed", range(12))
def test_an_untidy_release_gives_the_same_index(tmp_path, whole_reads, monkeypatch, seed):
    monkeypatch.setattr(text, "BLOCK", 700)
    hosts, chance = write_untidy(tmp_path / "release", seed), random.Random(seed)
    options = {"around": [*chance.sample(hosts, 3), "xn--fa-hia.de", "xn--o-eka.app.io"]}
    if seed > 3:
        options["drop"] = tmp_path / "drop.txt"
        options["drop"].write_text("\n".join([options["around"][0], *chance.sample(hosts, 4)]))
    build_index(tmp_path / "release", tmp_path / "streamed", **options)
    assert not whole_reads
    assert files_in(tmp_path / "streamed") == from_the_whole(tmp_path / "release", tmp_path / "cut", **options)


@pytest.mark.parametrize("case", ["other ranking", "no ranks", "tied ranks", "folded"])
def test_what_cannot_be_streamed_is_cut_from_the_whole(published, tmp_path, whole_reads, case):
    release = shutil.copytree(published / "host", tmp_path / "release")
    (ranks,) = release.glob("*ranks*")
    if case == "no ranks":
        ranks.unlink()
    if case == "tied ranks":
        ranks.write_bytes(gzip.compress(gzip.decompress(ranks.read_bytes()).replace(b"\n2\t", b"\n1\t")))
    options = {"other ranking": {"rank_by": "indegree"}, "folded": {"level": "domain"}}.get(case, {})
    build_index(release, tmp_path / "cut", around=SITES, **options)
    assert whole_reads
    assert IndexFiles.open(tmp_path / "cut").facts["cut"]["kind"] == "around"


def test_ids_of_every_length_are_read(tmp_path):
    ids = [0, 4294967294, *(int("1234567890"[:digits]) for digits in range(1, 11)), *(10**n - 1 for n in range(1, 10))]
    links = [(source, target) for source in ids for target in ids]
    (tmp_path / "edges.txt").write_text("".join(f"{source}\t{target}\n" for source, target in [*links, (1, 2)]))
    (block,) = text.edge_blocks(tmp_path / "edges.txt", 2**32 - 1)
    assert list(zip(*block, strict=True)) == [*links, (1, 2)]


def test_unknown_sites_are_refused_before_the_edges_are_read(published, tmp_path):
    release = shutil.copytree(published / "host", tmp_path / "release")
    next(release.glob("edges/*")).write_bytes(b"")
    with pytest.raises(wholinks.InputError, match="None of the sites"):
        build_index(release, tmp_path / "cut", around=["absent.example"])


@pytest.fixture
def served(published, tmp_path, monkeypatch):
    """The files of a mirror, for a machine with too little disk to keep them."""
    monkeypatch.setenv("WHOLINKS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(transfer, "WAITS", (0,) * 10)
    monkeypatch.setattr(transfer, "_BETWEEN_REQUESTS", 0)
    leave_free(monkeypatch, 40_000)
    files = {f"/projects/hyperlinkgraph/{RELEASE.name}/{name}": data for name, data in files_in(published).items()}
    files["/graphinfo.json"] = json.dumps([{"id": name} for name in ("cc-main-2027-soon", RELEASE.name)]).encode()
    return files


def leave_free(monkeypatch, size):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(size))


@pytest.mark.parametrize(("level", "takes_ranges"), [("host", True), ("domain", True), ("domain", False)])
def test_without_room_nothing_large_is_kept(published, served, tmp_path, level, takes_ranges):
    with bad_mirror(served, takes_ranges) as (url, _):
        build_index("commoncrawl:latest", tmp_path / "streamed", mirror=url, level=level, around=SITES)
    assert not list((tmp_path / "cache").rglob("*.txt.gz*"))
    assert files_in(tmp_path / "streamed") == from_the_whole(published, tmp_path / "cut", level=level, around=SITES)


def test_with_room_the_downloads_are_kept(served, tmp_path, monkeypatch, whole_reads):
    leave_free(monkeypatch, 500_000)
    with bad_mirror(served) as (url, sent):
        build_index(SOURCE, tmp_path / "first", mirror=url, around=SITES)
        sent.clear()
        build_index(SOURCE, tmp_path / "second", mirror=url, around=SITES)
    assert not sent
    assert not whole_reads
    assert files_in(tmp_path / "first") == files_in(tmp_path / "second")


@pytest.mark.parametrize(("status", "readings"), [(503, 0), (403, 1)])
def test_an_interrupted_run_goes_on_from_the_last_finished_part(published, served, tmp_path, status, readings):
    edges = sorted(path for path in served if "/edges/" in path)

    class Failing(dict):
        fails = True

        def get(self, path):
            return (
                status if self.fails and path == edges[4] and sent[path] >= readings * len(self[path]) else self[path]
            )

    with bad_mirror(files := Failing(served)) as (url, sent):
        with pytest.raises(wholinks.DataError, match=r"part-00004.*goes on from here"):
            build_index(SOURCE, tmp_path / "streamed", mirror=url, around=SITES)
        files.fails = False
        build_index(SOURCE, tmp_path / "streamed", mirror=url, around=SITES)
    # Each was read twice in all. The last part may have been begun when the run ended.
    assert [sent[path] for path in edges[:5]] == [2 * len(served[path]) for path in edges[:5]]
    assert files_in(tmp_path / "streamed") == from_the_whole(published, tmp_path / "cut", around=SITES)


@pytest.mark.parametrize(
    ("around", "gigabytes", "advice"),
    [(SITES, 8, "--level host fits, and so does"), (None, 120, "--level host fits"), (None, 80, "--level domain")],
)
def test_a_refusal_of_both_levels_names_one_that_fits(served, tmp_path, monkeypatch, around, gigabytes, advice):
    served[next(path for path in served if path.endswith("host.stats"))] = b"nodes=240000000\narcs=3700000000\n"
    leave_free(monkeypatch, gigabytes * 10**9)
    with bad_mirror(served) as (url, _), pytest.raises(wholinks.InputError, match=f"are needed. {advice}"):
        build_site(SOURCE, tmp_path / "site", mirror=url, around=around)


def test_a_watched_cut_of_absent_sites_is_that_of_the_whole_index(published, tmp_path):
    options = {"around": ["absent.example"], "watch": {"absent.example": []}, "level": "host"}
    build_index(published, tmp_path / "whole")
    for source, name in ((published, "streamed"), (tmp_path / "whole", "derived")):
        assert build_site(source, tmp_path / name, **options).links == 0
    assert files_in(tmp_path / "streamed", "data/**/*") == files_in(tmp_path / "derived", "data/**/*") != {}
