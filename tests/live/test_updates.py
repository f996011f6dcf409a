import gc
import subprocess
import sys
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wholinks.errors import InputError
from wholinks_build import Index, build_index
from wholinks_build.live import UnsavedChangesWarning

SMALL = {("a.com", "b.com"), ("b.com", "a.com"), ("b.com", "c.com"), ("c.com", "d.com")}


def saved_links(folder):
    return set(Index.open(folder).to_networkx().edges)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_closing_with_unsaved_changes_warns_and_leaves_the_files(small):
    before = contents(small)
    with pytest.warns(UnsavedChangesWarning, match="compact") as caught, Index.open(small) as index:
        index.add_link("a.com", "new.org")
    index.close()
    assert len(caught) == 1
    assert contents(small) == before
    with pytest.raises(InputError, match="closed"):
        index.successors("a.com")


def test_dropping_an_index_with_unsaved_changes_warns(small):
    index = Index.open(small)
    index.remove_link("a.com", "b.com")
    with pytest.warns(UnsavedChangesWarning):  # noqa: PT031
        del index
        gc.collect()


def test_leaving_python_with_unsaved_changes_warns(small):
    code = "import sys, wholinks_build as w; index = w.Index.open(sys.argv[1]); index.add_link(0, 3)"
    assert (
        "unsaved changes" in subprocess.run([sys.executable, "-c", code, small], capture_output=True, text=True).stderr
    )


def test_saved_or_discarded_changes_do_not_warn(small):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UnsavedChangesWarning)
        with Index.open(small) as index:
            index.add_link("a.com", "new.org")
            index.compact()
        with Index.open(small) as index:
            index.add_link("a.com", "other.org")
            index.close(discard=True)
    assert not caught
    assert saved_links(small) == SMALL | {("a.com", "new.org")}


def test_a_reader_keeps_its_version_through_a_compaction(small):
    reader, writer = Index.open(small), Index.open(small)
    writer.add_link("0.com", "a.com")
    writer.compact()
    assert set(reader.to_networkx().edges) == SMALL
    assert writer.id_of("0.com") == 0


def test_a_second_writer_builds_on_the_first(small):
    first, second = Index.open(small), Index.open(small)
    first.add_links(["0.com", "a.com"], ["a.com", "both.org"])
    first.remove_link("c.com", "d.com")
    second.add_links(["d.com", "b.com"], ["z.com", "both.org"])
    second.remove_links(["b.com", "c.com"], ["a.com", "d.com"])
    first.compact()
    second.compact()
    added = {("0.com", "a.com"), ("a.com", "both.org"), ("d.com", "z.com"), ("b.com", "both.org")}
    assert saved_links(small) == SMALL - {("c.com", "d.com"), ("b.com", "a.com")} | added


def test_what_changed_nothing_does_not_undo_another_writer(small):
    first, second = Index.open(small), Index.open(small)
    first.add_link("d.com", "a.com")
    first.remove_link("c.com", "d.com")
    second.add_link("d.com", "a.com")
    second.remove_link("d.com", "a.com")
    second.add_link("c.com", "d.com")
    first.compact()
    second.compact()
    assert saved_links(small) == SMALL - {("c.com", "d.com")} | {("d.com", "a.com")}


def test_writers_at_the_same_time_lose_nothing(small):
    writers = [Index.open(small, jobs=1) for _ in range(4)]
    for number, writer in enumerate(writers):
        writer.add_link(f"w{number}.org", "a.com")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(Index.compact, writers))
    assert saved_links(small) == SMALL | {(f"w{number}.org", "a.com") for number in range(4)}


def test_a_failed_compaction_keeps_the_changes_and_the_files(small):
    index = Index.open(small)
    index.add_link("a.com", "new.org")
    with pytest.raises(InputError, match="no ranking"):
        index.compact(rank_by="fame")
    assert saved_links(small) == SMALL
    index.compact(rank_by="indegree")
    index.add_link("new.org", "a.com")
    index.compact()
    assert index.facts["ranking"] == "indegree"
    assert saved_links(small) == SMALL | {("a.com", "new.org"), ("new.org", "a.com")}


def test_a_refused_batch_adds_nothing(small):
    index = Index.open(small, max_changes=2)
    for sources, targets, message in (
        (["new.org", "not a host"], ["a.com", "a.com"], "names no host"),
        (["new.org", "a.com"], ["a.com"], "as many of each"),
        (["x.org", "y.org", "z.org"], ["a.com"] * 3, "at most 2 unsaved changes"),
    ):
        with pytest.raises(InputError, match=message):
            index.add_links(sources, targets)
    assert (len(index), index.unsaved_changes) == (4, 0)


def test_inserts_allocate_nothing_as_the_chains_grow(small):
    index = Index.open(small)
    sources = np.arange(1000) % 3
    index.add_links(sources, sources + 1)
    tracemalloc.start()
    for _ in range(1000):
        index.add_links(sources, sources + 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert index.unsaved_changes == 1_001_000
    assert peak < 100_000
    assert index.link_count == 4
    index.close(discard=True)


def test_many_new_hosts_keep_their_names(small):
    index = Index.open(small)
    names = [f"h{number}.org" for number in range(10_000)]
    index.add_links(names, ["a.com"] * len(names))
    assert index.names_of(index.predecessors("a.com")) == ["b.com", *names]
    assert index.ids_of(names).tolist() == list(range(4, 10_004))
    index.close(discard=True)


def test_an_index_as_a_source_is_merged_and_not_changed(small, tmp_path):
    before = contents(small)
    (tmp_path / "new.tsv").write_text("d.com\tnew.org\n")
    build_index([small, tmp_path / "new.tsv"], tmp_path / "merged")
    assert saved_links(tmp_path / "merged") == SMALL | {("d.com", "new.org")}
    assert contents(small) == before


def test_compaction_drops_only_the_hosts_that_it_left_without_links(fresh):
    index = Index.open(fresh([*sorted(SMALL), ("alone.org", "alone.org")]), memory="400MB")
    index.remove_link("c.com", "d.com")
    index.compact()
    assert index.names_of(range(len(index))) == ["a.com", "b.com", "c.com", "alone.org"]


def test_an_index_is_not_compacted_to_nothing(small):
    index = Index.open(small)
    index.remove_links(*zip(*SMALL, strict=True))
    assert index.matrix().nnz == 0
    with pytest.raises(InputError, match="without any link"):
        index.compact()
    index.close(discard=True)
    assert saved_links(small) == SMALL


def test_in_an_index_of_domains_a_host_stands_for_its_domain(fresh):
    index = Index.open(fresh([("www.a.com", "shop.b.co.uk")], level="domain"))
    index.add_links(["blog.new.org", "x.a.com"], ["https://www.b.co.uk/", "y.a.com"])
    index.compact()
    assert index.facts["level"] == "domain"
    assert saved_links(index.folder) == {("a.com", "b.co.uk"), ("new.org", "b.co.uk")}


def test_a_cut_index_takes_no_changes(fresh):
    index = Index.open(fresh(sorted(SMALL), top=3))
    for change in (lambda: index.add_link(0, 1), lambda: index.compact("indegree")):
        with pytest.raises(InputError, match="cut from a larger graph"):
            change()
