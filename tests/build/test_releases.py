"""No build loses a release that it was not asked to remove, and a site keeps its settings."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
from binascii import crc32
from pathlib import Path
from xml.etree import ElementTree

import pytest

import wholinks
from bench.generator import Release
from sources.warcs import response
from support.graphs import command, files_in, random_links, run, write_links
from support.inspection import links_of, names_of, releases_of
from support.workers import interrupted
from wholinks.format.dates import common_crawl_date, date_in, parse_date
from wholinks_build import Index, build_index, build_site
from wholinks_build.hosting.verify import verify
from wholinks_build.indexing import pipeline


def links(seed):
    return random_links(seed, 20, 40)


@pytest.fixture(autouse=True)
def _in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def source(name, seed):
    Path(name).parent.mkdir(exist_ok=True)
    return write_links(Path(name), links(seed))


def build(name, seed, **options):
    return str(build_site(source(name, seed), "site", **options))


def edit_manifest(change):
    manifest = json.loads(Path("site/wholinks.json").read_text())
    del manifest["checksum"]
    change(manifest)
    checksum = crc32(json.dumps(manifest, sort_keys=True, separators=(",", ":")).encode())
    Path("site/wholinks.json").write_text(json.dumps(manifest | {"checksum": checksum}))


def test_backfilling_changes_neither_the_default_nor_what_keep_protects():
    for month in (11, 12):
        build(f"2026-{month}.tsv", month)
    assert "still opens with 2026-12" in build("2026-09.tsv", 9)
    assert names_of("site") == ["2026-12", "2026-11", "2026-09"]
    said = build("2026-10.tsv", 10, keep=2)
    assert list(releases_of("site").items()) == [("2026-12", links(12)), ("2026-11", links(11))]
    assert "removed: 2026-09" in said
    assert "not added, as --keep holds newer ones: 2026-10" in said


def test_where_a_date_comes_from():
    build("2030.tsv", 1, date="2001-5")
    Release(50, 200, name="cc-main-2025-26-nov-dec-jan").write(Path("release"))
    build_site("release", "site")
    Path("2031.warc").write_bytes(response("http://a.org/", "<a href=//b.org>", day="1998-02-03"))
    build_site("2031.warc", "site")
    build("crawl 20000708.tsv", 2)
    build("undated.tsv", 3)
    dates = [(name, wholinks.open("site", name).info()["date"]) for name in names_of("site")]
    assert dates == [
        ("undated", None),
        ("cc-main-2025-26-nov-dec-jan", "2026-01"),
        ("2030", "2001-05"),
        ("crawl-20000708", "2000-07-08"),
        ("2031", "1998-02-03"),
    ]
    build("2030.tsv", 1, title="The same data keeps its date")
    assert names_of("site") == [name for name, _ in dates]


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("2026-11", "2026-11"),
        ("links_2026_11_03", "2026-11-03"),
        ("ARCHIVE-227-20091218231916-00000", "2009-12-18"),
        ("202611", "2026-11"),
        ("Nov-2026", "2026-11"),
        ("2026-september", "2026-09"),
        ("ukwa-1996", "1996"),
        ("2026-01+2026-02", "2026-02"),
        ("2026-11~2", "2026-11"),
        ("01-02-2024", "2024"),
        ("expo2020.com", None),
        ("top-100000", None),
        ("top-2000", None),
        ("2026-9", "2026-09"),
        ("links-09-2026", "2026-09"),
        ("mayor-links", None),
    ],
)
def test_a_plain_date_in_a_name(name, date):
    assert date_in(name) == date


def test_other_dates():
    ids = ["cc-main-2026-may-jun-jul", "cc-main-2025-26-nov-dec-jan", "cc-main-2018-jan", "release"]
    assert list(map(common_crawl_date, ids)) == ["2026-07", "2026-01", "2018-01", None]
    typed = ["2026", "2026/3", "20260304", "2026-13", "2026-02-30", "03-04-2026"]
    assert list(map(parse_date, typed)) == ["2026", "2026-03", "2026-03-04", None, None, None]
    with pytest.raises(wholinks.InputError, match="--date takes"):
        build("links.tsv", 1, date="last week")


def test_releases_that_were_stored_out_of_order_are_put_in_order():
    for month in (9, 11, 12):
        build(f"2026-{month:02}.tsv", month)
    edit_manifest(lambda manifest: manifest["releases"].insert(0, manifest["releases"].pop()))
    build("2026-10.tsv", 10, keep=3)
    assert names_of("site") == ["2026-12", "2026-11", "2026-10"]


def test_namesakes_are_both_kept_and_a_rerun_adds_nothing():
    build("jan/links.csv", 1)
    assert "It is called links~2" in build("feb/links.csv", 2, keep=12)
    before = files_in(Path("site"))
    build("feb/links.csv", 2, keep=12)
    build("jan/links.csv", 1)
    assert files_in(Path("site")) == before
    assert list(releases_of("site").items()) == [("links~2", links(2)), ("links", links(1))]
    for seed in (3, 4):
        build("links.csv", seed, keep=2)
    assert list(releases_of("site").items()) == [("links~4", links(4)), ("links~3", links(3))]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["a", "b", "c", "jan.tsv"], ["a", "b", "c", "feb.tsv"]),
        (["links (1).csv"], ["links 1.csv"]),
        (["links.csv"], ["links.tsv"]),
    ],
)
def test_other_sources_with_one_default_name_are_both_kept(first, second):
    for seed, names in enumerate((first, second)):
        build_site([source(name, seed) for name in names], "site")
    assert list(releases_of("site").values()) == [links(1), links(0)]


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_standard_input_twice(name):
    for seed in (1, 2):
        assert run("build", name, "-o", "site", input=source("piped", seed).read_text()).returncode == 0
    assert list(releases_of("site").values()) == [links(2), links(1)]


def test_only_edit_and_rebuild_replaces_without_a_name():
    build("links.tsv", 1)
    build("links.tsv", 2)
    build("links.tsv", 3, keep=1)
    assert releases_of("site") == {"links": links(3)}
    build("other.tsv", 4)
    build("links.tsv", 5)
    build("links.tsv", 6, release="other")
    assert releases_of("site") == {"links~2": links(5), "other": links(6), "links": links(3)}


@pytest.mark.parametrize("dates", [("2026-01", "2026-02"), (None, "2026-02"), ("2026-01", None)])
def test_another_date_is_another_release(dates):
    build("jan/links.csv", 1, date=dates[0])
    build("feb/links.csv", 2, date=dates[1])
    assert list(releases_of("site").values()) == [links(2), links(1)]


def test_a_crawl_of_other_days_is_another_release():
    for day in ("2026-11-02", "2026-03-02"):
        Path("crawl.warc").write_bytes(response("http://a.org/", "<a href=//b.org>", day=day))
        build_site("crawl.warc", "site")
    assert names_of("site") == ["crawl", "crawl~2"]


def test_the_same_file_read_or_cut_another_way_is_other_data():
    Path("linkers.csv").write_text("Site,Linking pages\nx.com,3\ny.com,4\n")
    for target in ("a.com", "b.com", "b.com"):
        build_site("linkers.csv", "site", target=target, keep=12)
    assert [{target for _, target in found} for found in releases_of("site").values()] == [{"b.com"}, {"a.com"}]
    hosts = sorted({source for source, _ in links(1)})
    for listed, releases in [(hosts[:1], 1), (hosts[:2], 1), (hosts[-1:], 2)]:
        Path("around").write_text("\n".join(listed))
        build_site(source("jan.tsv", 1), "cuts", around="around", keep=12)
        assert len(names_of("cuts")) == releases


def test_keep_removes_nothing_on_half_a_date():
    for month in (11, 12):
        build(f"2026-{month}.tsv", month)
    with pytest.raises(wholinks.InputError, match=r"dated only 2026.*--date"):
        build("01-02-2026.tsv", 1, keep=2)
    assert "(dated 2000; --date gives another)" in build("best-2000.tsv", 2, keep=2)


def test_an_edited_index_is_other_data():
    build_index(source("links.tsv", 1), "index")
    build_site("index", "site")
    with Index.open("index") as index:
        index.add_link("new.org", "newer.org")
        index.compact()
    build_site("index", "site", keep=12)
    assert list(releases_of("site").values()) == [links(1) | {("new.org", "newer.org")}, links(1)]


@pytest.mark.parametrize("less", [{"top": 3}, {"level": "domain"}])
def test_a_lesser_copy_does_not_replace_the_whole(less):
    build("jan.tsv", 1)
    build_site("site", "copy", **less)
    build_site("copy", "site")
    assert names_of("site") == ["jan~2", "jan"]
    assert releases_of("copy", "domain")["jan"] == links_of(wholinks.open("site"), level="domain")
    assert links_of(wholinks.open("site"), "jan") == links(1)


@pytest.mark.parametrize("stages", [35, 60, 85])
@pytest.mark.parametrize(("first", "again"), [(None, "mar"), ("mar", "feb")])
def test_a_rerun_under_another_name_takes_no_other_releases_stages(stages, first, again):
    Path("drop").write_text("secret.org")
    for seed, month in enumerate(("jan", "feb", "mar"), 1):
        Path(month).mkdir()
        write_links(Path(month, "links.csv"), links(seed) | {(min(links(seed))[0], "secret.org")})
    build_site("jan/links.csv", "site")
    build_site("feb/links.csv", "site", release="feb")
    assert interrupted(stages, build_site, "mar/links.csv", "site", drop="drop", release=first)
    build_site("mar/links.csv", "site", drop="drop", release=again)
    assert releases_of("site") == {"feb": links(2), "links": links(1), again: links(3)}


def test_a_source_that_changed_with_its_size_and_time_kept_is_read_again():
    path = Path("links.tsv")
    path.write_text("a.org\tb.org\n")
    before = path.stat()
    assert interrupted(15, build_site, path, "site")
    path.write_text("c.org\td.org\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    build_site(path, "site")
    assert releases_of("site") == {"links": {("c.org", "d.org")}}


def own_templates():
    Path("own/parts").mkdir(parents=True)
    Path("own/footer.html").write_text('{% include "parts/line.html" %}')
    Path("own/parts/line.html").write_text("My own footer")
    return "own"


def shape(site="site"):
    graphs = wholinks.open(site).info()["graphs"]
    return [graph["level"] for graph in graphs], graphs[0]["ranking"], "My own" in Path(site, "index.html").read_text()


def test_a_site_keeps_its_level_ranking_and_templates():
    build("jan.tsv", 1, level="host", rank_by="indegree", templates=own_templates())
    shutil.rmtree("own")
    Path("drop").write_text(min(links(1))[0])
    build_site("site", "site", drop="drop")
    assert shape() == (["host"], "indegree", True)
    build("feb.tsv", 2, drop="drop")
    assert shape() == (["host"], "indegree", True)
    build("mar.tsv", 3, drop="drop", level="both", rank_by="", templates="")
    build("apr.tsv", 4, drop="drop")
    assert shape() == (["host", "domain"], "pagerank", False)


def test_a_site_that_records_no_settings_keeps_what_it_shows():
    build("jan.tsv", 1, level="host", rank_by="indegree")
    edit_manifest(lambda manifest: manifest.pop("settings"))
    build("feb.tsv", 2)
    assert shape() == (["host"], "indegree", False)


def test_templates_never_come_with_a_site(monkeypatch, tmp_path):
    build("jan.tsv", 1, level="host", templates=own_templates())
    assert not [name for name, content in files_in(Path("site")).items() if b"{% include" in content]
    assert "never taken over" in str(build_site("site", "copy"))
    assert shape("copy") == (["host"], "pagerank", False)
    monkeypatch.setenv("WHOLINKS_CACHE", str(tmp_path / "another-machine"))
    with pytest.raises(wholinks.InputError, match="--templates"):
        build("feb.tsv", 2)


@pytest.mark.parametrize("make", [build_site, build_index])
def test_a_cut_cannot_be_ranked_anew(make):
    make(source("links.tsv", 1), "cut", top=5, rank_by="indegree")
    with pytest.raises(wholinks.InputError, match="cannot be ranked by pagerank"):
        build_site("cut", "site", rank_by="pagerank")
    build_site("cut", "site", rank_by="indegree")
    assert not verify("site").findings


def test_verify_finds_ranks_that_make_no_sense(monkeypatch):
    build_site(write_links(Path("links.tsv"), random_links(1)), "cut", top=12, level="host")
    rank = pipeline._rank
    monkeypatch.setattr(pipeline, "_rank", lambda raw, ids, hosts, _, *rest: rank(raw, ids, hosts, "indegree", *rest))
    build_site("cut", "site")
    assert "A rank is past the number of hosts" in str(verify("site"))


def test_all_data_is_on_the_disk_before_the_manifest_names_it(monkeypatch):
    flushed, at_the_swap, fsync, replace = set(), set(), os.fsync, Path.replace

    def swap(draft, path):
        if path.name == "wholinks.json":
            at_the_swap.update(flushed)
            flushed.clear()
        return replace(draft, path)

    monkeypatch.setattr(os, "fsync", lambda file: (fsync(file), flushed.add(os.fstat(file).st_ino)))
    monkeypatch.setattr(Path, "replace", swap)
    build("links.tsv", 1)
    needed = [Path("site/wholinks.json"), Path("site/data"), *Path("site/data").rglob("*")]
    assert {path.stat().st_ino for path in needed} <= at_the_swap
    assert Path("site").stat().st_ino in flushed


def test_a_reader_that_leaves_early_is_no_failure():
    build_site(write_links(Path("links.tsv"), random_links(1, 9000, 20_000)), "site")
    for arguments in (["top", "site", "--format", "csv"], ["top", "site", "--limit", 9000], ["export", "site"]):
        with subprocess.Popen(command(*arguments), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdout.readline()
            process.stdout.close()
            assert (process.wait(), process.stderr.read()) == (0, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="root is made to heed permissions in Linux's way")
@pytest.mark.parametrize("verb", ["build", "index"])
def test_a_writable_output_in_a_read_only_folder(verb):
    def heed_permissions():
        drop_capability, override_permissions = 24, 1
        ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0)

    Path("parent/out").mkdir(parents=True)
    Path("parent").chmod(0o555)
    try:
        assert subprocess.run(["mkdir", "parent/x"], preexec_fn=heed_permissions, capture_output=True).returncode
        done = run(verb, source("links.tsv", 1), "-o", "parent/out", preexec_fn=heed_permissions)
    finally:
        Path("parent").chmod(0o755)
    assert done.returncode == 0, done.stderr
    assert not list(Path("parent").rglob(".*"))


def test_odd_bytes_in_a_title():
    done = run("build", source("links.tsv", 1), "-o", "site", "--title", os.fsdecode(b"caf\xe9"))
    assert (done.returncode, "--title is not UTF-8, at character 4" in done.stderr) == (2, True)
    build("links.tsv", 1, title="A\x0bB <&>", base_url="https://example.org/")
    assert ElementTree.parse("site/opensearch.xml").getroot()[0].text == "A B <&>"
