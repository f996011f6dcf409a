import subprocess
from binascii import crc32

import numpy as np
import pytest

import wholinks
from bench.generator import Release
from support.graphs import files_in, hosts_of, neighbours, random_links, read_links, site_of, write_links
from support.workers import cramped
from wholinks.engine.asking import ask
from wholinks.fetch.query import together
from wholinks_build import build_index, build_site, job
from wholinks_build.csr.files import Csr, IndexFiles
from wholinks_build.shards import cards
from wholinks_build.shards import graph as shards
from wholinks_build.work.arrays import mapped

SIX_FILES = ("names.dat", "names.off", "out.dat", "out.off", "in.dat", "in.off")


def check_every_list(site, links):
    graph, hosts = wholinks.open(site), sorted(hosts_of(links))
    assert (graph.info()["hosts"], graph.info()["links"]) == (len(hosts), len(links))
    named = [row.host for row in graph.top()]
    assert sorted(named) == hosts
    for direction, expected in zip(("in", "out"), neighbours(links), strict=True):

        def every_list(release, direction=direction):
            found = yield from release.first.find(hosts, [direction])
            return (yield from together(host.neighbours(direction).between(0, len(hosts)) for host in found))

        for host, positions in zip(hosts, graph.ask(every_list), strict=True):
            assert positions == sorted(positions)
            assert (len(positions), {named[position] for position in positions}) == (
                len(expected[host]),
                expected[host],
            )


def zstd_accepts(site):
    return subprocess.run(["zstd", "-tq", *site.glob("data/*/*/*")]).returncode == 0


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["indie-map", "ukwa-1996"])
def test_a_real_graph_is_whole_and_a_third_of_its_index(real_data, tmp_path, name):
    build_index(real_data / f"{name}.tsv.gz", tmp_path / "index")
    build_site(real_data / f"{name}.tsv.gz", tmp_path / "site", level="host")
    check_every_list(tmp_path / "site", read_links(real_data / f"{name}.tsv.gz"))
    assert zstd_accepts(tmp_path / "site")
    data = sum(map(len, files_in(tmp_path / "site/data").values()))
    assert 3 * data <= sum((tmp_path / "index" / name).stat().st_size for name in SIX_FILES)


def test_padded_chunks_and_many_leaves(tmp_path, monkeypatch):
    monkeypatch.setattr(cards, "_MOST_GROUPS", 4)
    monkeypatch.setattr("wholinks_build.shards.directory.LEAF_BLOCKS", 3)
    links = random_links(3, 6000, 40_000)
    site = site_of(links, tmp_path, level="host")
    assert wholinks.open(site).manifest["releases"][0]["graphs"][0]["card_group"] > 1
    check_every_list(site, links)
    assert zstd_accepts(site)


def test_odd_names_pass_unchanged(tmp_path):
    names = [
        "192.0.2.7",
        "[2001:db8::1]",
        "localhost",
        "a_b.example",
        "xn--fa-hia.example",
        "-x.example",
        "7",
        "a" * 245 + ".example",
    ]
    links = {(source, target) for source in names for target in names if source != target}
    check_every_list(site_of(links, tmp_path), links)


@pytest.mark.parametrize("source", ["list", "release"])
def test_the_data_does_not_depend_on_jobs_or_memory(tmp_path, monkeypatch, source):
    if source == "list":
        write_links(tmp_path / source, random_links(4, 9000, 120_000))
    else:
        Release(20_000, 300_000).write(tmp_path / source, parts=6)
    build_site(tmp_path / source, tmp_path / "one", jobs=1)
    build_site(tmp_path / source, tmp_path / "five", jobs=5, memory="600MB")
    monkeypatch.setattr(job, "start_workers", lambda *_: cramped(150_000, jobs=3))
    build_site(tmp_path / source, tmp_path / "cramped")
    assert files_in(tmp_path / "one") == files_in(tmp_path / "five") == files_in(tmp_path / "cramped")


def test_offsets_and_addresses_past_32_bits(tmp_path, monkeypatch):
    """The index's lists start 2**32 ids into sparse files, and the second block lies after 4 GiB of shards."""
    links, past = random_links(5, 3000, 30_000), (1 << 32) + 5
    write_graph, write_blocks = shards.write_graph, shards.write_blocks

    def shifted(lists, path):
        with path.open("wb") as file:
            file.seek(4 * past)
            file.write(lists.ids.data)
        return Csr(lists.offsets + past, mapped(path, np.uint32))

    def with_far_lists(index, *rest):
        far = {
            "inbound": shifted(index.inbound, tmp_path / "in"),
            "outbound": shifted(index.outbound, tmp_path / "out"),
        }
        return write_graph(IndexFiles(**vars(index) | far), *rest)

    def after_far_shards(index, packer, writers, *rest):
        blocks = write_blocks(index, packer, writers, *rest)
        # The first block's heads become a shard of their own, and a tail that nobody reads follows them.
        shards_of_in, (heads, tails) = writers[1]._shards, blocks.sections[0, 1:3]
        assert (len(shards_of_in["sizes"]), tails) == (1, 0)
        first = next(writers[1]._site.glob("data/*/0/in-0.bin"))
        pieces = first.read_bytes()[:heads], first.read_bytes()[heads:]
        first.write_bytes(pieces[0])
        first.with_name("in-66.bin").write_bytes(pieces[1])
        shards_of_in["sizes"] = [len(pieces[0]), *[1 << 26] * 65, len(pieces[1])]
        shards_of_in["crc32"] = [crc32(pieces[0]), *[0] * 65, crc32(pieces[1])]
        blocks.sections[0, 2] = 65 << 26
        return blocks

    monkeypatch.setattr("wholinks_build.output.releases.write_graph", with_far_lists)
    monkeypatch.setattr(shards, "write_blocks", after_far_shards)
    links |= {(f"h{number}.aaa", f"h{number % 9}.aaa") for number in range(9, 700)}
    check_every_list(site_of(links, tmp_path, level="host"), links)
    for name in ("in", "out"):
        (tmp_path / name).unlink()


def test_a_site_or_an_index_builds_the_same_data(tmp_path):
    site = site_of(random_links(6, 2000, 30_000), tmp_path, title="Trees")
    build_index(tmp_path / "links.tsv", tmp_path / "index")
    index = files_in(tmp_path / "index")
    build_site(site, tmp_path / "from-site")
    build_site(tmp_path / "index", tmp_path / "from-index")
    assert files_in(tmp_path / "from-site") == files_in(site)
    assert files_in(tmp_path / "from-index/data") == files_in(site / "data")
    assert files_in(tmp_path / "index") == index


def test_an_index_merges_with_new_links_and_stays_as_it_is(tmp_path):
    old, new = random_links(7), random_links(8)
    build_index(write_links(tmp_path / "old.tsv", old), tmp_path / "index")
    index = files_in(tmp_path / "index")
    (tmp_path / "old.tsv").unlink()
    build_site([tmp_path / "index", write_links(tmp_path / "new.tsv", new)], tmp_path / "merged")
    assert files_in(tmp_path / "merged/data") == files_in(site_of(old | new, tmp_path / "fresh") / "data")
    assert files_in(tmp_path / "index") == index
    assert [source["name"] for source in wholinks.open(tmp_path / "merged").info()["sources"]] == ["old.tsv", "new.tsv"]


def test_a_damaged_index_is_no_source(tmp_path):
    build_index(write_links(tmp_path / "links.tsv", random_links(7)), tmp_path / "index")
    with (tmp_path / "index/in.dat").open("r+b") as file:
        file.write(b"\xff\xff\xff\x7f")
    with pytest.raises(wholinks.DataError, match="damaged"):
        build_site(tmp_path / "index", tmp_path / "site")


def test_a_new_title_rewrites_no_data(tmp_path):
    site = site_of(random_links(1), tmp_path, title="One", creator="A library")
    data = files_in(site / "data")
    site_of(random_links(1), tmp_path, title="Two", base_url="https://example.org/links")
    info = wholinks.open(site).info()
    assert (files_in(site / "data"), info["title"], info["creator"]) == (data, "Two", "A library")


@pytest.mark.parametrize("name", ["empty.tsv", "cut-short.tsv.gz", "missing.tsv"])
def test_bad_input_leaves_a_site_as_it_was(inputs, tmp_path, name):
    site = site_of(random_links(1), tmp_path)
    before = files_in(site)
    with pytest.raises(wholinks.InputError, match=name):
        build_site(inputs / "refused" / name, site)
    assert files_in(site) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["links.tsv", "site"]


def test_only_our_own_files_are_touched(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/notes.txt").write_text("mine")
    with pytest.raises(wholinks.InputError, match="not empty"):
        site_of(random_links(1), tmp_path)
    (tmp_path / "site/notes.txt").unlink()
    site = site_of(random_links(1), tmp_path)
    theirs = {"CNAME": b"links.example", "robots.txt": b"mine", "data/notes.txt": b"mine"}
    for name, content in theirs.items():
        (site / name).write_bytes(content)
    for seed in (2, 3, 4):
        site_of(random_links(seed), tmp_path, base_url="https://links.example/", keep=1)
    assert theirs.items() <= files_in(site).items()


def test_many_questions_share_their_rounds(tmp_path):
    links = random_links(1, 5000, 20_000)
    graph, inbound = wholinks.open(site_of(links, tmp_path)), neighbours(links)[0]
    hosts = sorted(inbound)[:200]
    answers = graph.ask(
        lambda release: together(ask(release, graph.question("in", [host], limit=50)) for host in hosts)
    )
    assert [answer.total for answer in answers] == [len(inbound[host]) for host in hosts]
    assert graph.traffic.rounds <= 5


def test_the_output_may_lie_in_the_source_folder(tmp_path):
    write_links(tmp_path / "links.tsv", links := random_links(1))
    for _ in range(2):
        assert build_index(tmp_path, tmp_path / "index").links == len(links)
        assert build_site(tmp_path, tmp_path / "site").links == len(links)
