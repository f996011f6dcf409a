import os
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.graphs import files_in, hosts_of, neighbours, random_links, write_links
from support.plain import reversed_name
from support.workers import cramped
from wholinks import InputError
from wholinks_build import Index, build_index
from wholinks_build.csr.name_sort import distinct, positions
from wholinks_build.csr.name_table import NameTable
from wholinks_build.indexing.pipeline import make_index
from wholinks_build.indexing.raw import PairFile, Part, RawGraph
from wholinks_build.work.stages import Stages


def numbers(folder, name):
    return np.fromfile(folder / name, "<u8" if name.endswith(".off") else "<u4").tolist()


def test_seven_hosts(inputs, tmp_path):
    build_index(inputs / "traps/seven-hosts.tsv", tmp_path / "index")
    assert {name: numbers(tmp_path / "index", name) for name in ("out.off", "out.dat", "in.off", "in.dat")} == {
        "out.off": [0, 2, 3, 5, 7, 10, 10, 10],
        "out.dat": [1, 2, 2, 0, 6, 0, 2, 2, 3, 5],
        "in.off": [0, 2, 3, 7, 8, 8, 9, 10],
        "in.dat": [2, 3, 0, 0, 1, 3, 4, 4, 4, 2],
    }


keys = st.lists(st.sampled_from(["com.", "example", ".", "-", "a", "abcdefgh"]), max_size=5).map("".join)


@given(st.lists(keys, min_size=1, max_size=300), st.lists(keys))
def test_names_sort_as_python_sorts_them(names, sought):
    table, places = distinct(NameTable.of(names))
    expected = sorted(set(names))
    assert [table[number] for number in range(len(table))] == expected
    assert [expected[place] for place in (range(len(names)) if places is None else places)] == names
    assert positions(table, NameTable.of(sought)).tolist() == [sum(name < key for name in expected) for key in sought]


@given(st.data(), st.sampled_from([2_000, 20_000, 10**8]))
def test_parts_are_merged_alike_within_any_budget(tmp_path_factory, data, memory):
    folder, parts, links, hosts = tmp_path_factory.mktemp("parts"), [], set(), {"a"}
    for number in range(data.draw(st.integers(1, 3))):
        names = ["a", *data.draw(st.lists(keys, max_size=40))]
        ends = st.integers(0, len(names) - 1)
        pairs = data.draw(st.lists(st.tuples(ends, ends), max_size=200))
        np.array(pairs, np.uint32).tofile(folder / f"{number}.pairs")
        parts.append(Part((NameTable.of(names).save(folder / str(number)),), (PairFile(folder / f"{number}.pairs"),)))
        hosts |= set(names) - {""}
        links |= {(names[a], names[b]) for a, b in pairs if names[a] and names[b] and names[a] != names[b]}
    with cramped(memory) as workers:
        index = make_index(RawGraph(parts, {"sources": []}), Stages(folder / "work"), workers, "indegree")
    names = [index.names[number] for number in range(len(index.names))]
    assert names == sorted(hosts)
    inbound, outbound = neighbours(links)
    for lists, expected in ((index.inbound, inbound), (index.outbound, outbound)):
        found = [
            [names[other] for other in lists.ids[a:b]] for a, b in zip(lists.offsets, lists.offsets[1:], strict=False)
        ]
        assert found == [sorted(expected[name]) for name in names]
    assert [names[host] for host in index.order] == sorted(names, key=lambda name: -len(inbound[name]))
    assert index.ranks[index.order].tolist() == list(range(1, len(names) + 1))


def test_ties_go_by_name(tmp_path):
    links = {("hub.example", f"{name}.{ending}") for name in "abcxyz" for ending in ("org", "com")}
    build_index(write_links(tmp_path / "links.tsv", links), tmp_path / "index")
    index = Index.open(tmp_path / "index")
    order = [index.name_of(host) for host in numbers(tmp_path / "index", "order.dat")]
    assert order[:-1] == sorted(hosts_of(links) - {"hub.example"}, key=reversed_name)


def test_a_rebuild_is_seen_whole_or_not_at_all_and_spares_other_files(tmp_path):
    graphs = [random_links(1, 100, 500), random_links(2, 200, 900)]
    sources = [write_links(tmp_path / f"{number}.tsv", links) for number, links in enumerate(graphs)]
    build_index(sources[0], tmp_path / "index")
    (tmp_path / "index/notes.txt").write_text("mine")
    first, seen = Index.open(tmp_path / "index"), set()
    builder = threading.Thread(
        target=lambda: [build_index(sources[turn % 2], tmp_path / "index") for turn in range(1, 12)]
    )
    builder.start()
    while builder.is_alive():
        seen.add(Index.open(tmp_path / "index", verify=True).matrix().nnz)
    assert seen == set(map(len, graphs))
    assert first.matrix().nnz == len(graphs[0])
    assert (tmp_path / "index/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("moved", range(10))
def test_a_swap_that_stops_half_way_leaves_the_new_index(tmp_path, monkeypatch, moved):
    old, new = random_links(1, 100, 500), random_links(2, 200, 900)
    build_index(write_links(tmp_path / "old.tsv", old), tmp_path / "index")
    replace, moves = os.replace, []

    def stopping(source, target):
        if ".incoming" in str(source):
            moves.append(source)
            if len(moves) > moved:
                raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", stopping)
        try:
            build_index(write_links(tmp_path / "new.tsv", new), tmp_path / "index")
        except KeyboardInterrupt:
            assert moved < 9
    assert Index.open(tmp_path / "index", verify=True).matrix().nnz == len(new)
    build_index(tmp_path / "new.tsv", tmp_path / "index")
    build_index(tmp_path / "new.tsv", tmp_path / "fresh")
    assert files_in(tmp_path / "index") == files_in(tmp_path / "fresh")


def test_a_folder_that_is_not_ours_is_refused(inputs, tmp_path):
    (tmp_path / "index").mkdir()
    (tmp_path / "index/index.json").write_text("{}")
    with pytest.raises(InputError, match="not empty"):
        build_index(inputs / "expected.tsv", tmp_path / "index")
    assert files_in(tmp_path / "index") == {"index.json": b"{}"}
