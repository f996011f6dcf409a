"""Evidence through every kind of build, and what must not be left of it."""

import re

import pytest
import zstandard

import wholinks
from support.graphs import files_in, write_links
from support.plain_backlinks import Backlink, check_site, distinct, random_rows, rows_of, write_rows
from wholinks_build import Index, build_index, build_site
from wholinks_build.hosting.verify import verify
from wholinks_build.snapshot.packing import pack

ROWS = random_rows(2)
BACKLINKS = distinct(ROWS)


@pytest.fixture
def source(tmp_path):
    return write_rows(tmp_path / "backlinks.csv", ROWS)


def data_of(site):
    return files_in(site, "data/**/*")


def all_text(folder):
    """Every byte of a site or an index, with its frames decoded."""
    files = files_in(folder)
    decoder = zstandard.ZstdDecompressor()
    frames = (
        decoder.stream_reader(data, read_across_frames=True) for name, data in files.items() if name.startswith("data/")
    )
    return b"".join([*files.values(), *(frame.read() for frame in frames)])


def sitewide(pages, linker="www.blog.org"):
    return [
        (
            Backlink(
                linker, "shop.com", f"https://{linker}/{n:05}", f"https://shop.com/{n % 2}", f"a{n % 3}", "link", ""
            ),
            *[f"{2001 + n // 100}"] * 2,
        )
        for n in range(pages)
    ]


def test_every_way_to_a_site_gives_the_same_bytes(tmp_path, source):
    build_site(source, site := tmp_path / "site", evidence=True)
    check_site(wholinks.open(site), BACKLINKS)
    assert not verify(site).errors
    build_index(source, tmp_path / "index", evidence=True)
    build_index(site, tmp_path / "index-of-site", evidence=True)
    halves = [write_rows(tmp_path / f"{half}.csv", ROWS[half::2]) for half in (0, 1)]
    build_site(halves[0], tmp_path / "half", evidence=True)
    build_index(halves[1], tmp_path / "other-half", evidence=True)
    ways = [tmp_path / "index", tmp_path / "index-of-site", site, halves, [tmp_path / "half", tmp_path / "other-half"]]
    for suffix in (".zip", ".html"):
        pack(site, snapshot := tmp_path / f"snapshot{suffix}")
        check_site(wholinks.open(snapshot), BACKLINKS, levels=["domain"])
        assert not verify(snapshot).findings
        ways.append(snapshot)
    for number, way in enumerate(ways):
        build_site(way, tmp_path / str(number), evidence=True)
        assert data_of(tmp_path / str(number)) == data_of(site), way


def test_neither_memory_nor_jobs_change_a_byte(tmp_path, source, monkeypatch):
    build_site(source, tmp_path / "roomy", evidence=True, jobs=1)
    monkeypatch.setattr("wholinks_build.work.workers.Workers.items_a_task", lambda self, size, most: min(most, 70))
    build_site(source, tmp_path / "cramped", evidence=True, jobs=3)
    assert data_of(tmp_path / "roomy") == data_of(tmp_path / "cramped")


@pytest.mark.parametrize("level", ["host", "domain"])
def test_one_level_and_a_build_from_it(tmp_path, source, level):
    build_site(source, tmp_path / "site", evidence=True, level=level)
    check_site(wholinks.open(tmp_path / "site"), BACKLINKS, [level])
    build_site(tmp_path / "site", tmp_path / "again", evidence=True, level="both" if level == "host" else None)
    check_site(wholinks.open(tmp_path / "again"), BACKLINKS, ["domain"])


def test_a_cut_keeps_only_the_backlinks_of_its_links(tmp_path, source):
    build_site(source, tmp_path / "cut", evidence=True, top=8)
    build_site(tmp_path / "cut", tmp_path / "again", evidence=True)
    assert data_of(tmp_path / "again") == data_of(tmp_path / "cut")
    build_index(source, tmp_path / "index", evidence=True, top=8)
    kept = {row.host for row in wholinks.open(tmp_path / "cut").top()}
    names = (tmp_path / "index/hosts.dat").read_text()
    assert len(names) == sum(map(len, {name for each in BACKLINKS if kept >= set(each[:2]) for name in each[:2]}))


def test_it_is_never_remembered(tmp_path, source):
    build_site(source, tmp_path / "plain")
    build_site(source, site := tmp_path / "site", evidence=True)
    build_index(source, tmp_path / "index", evidence=True)
    for built in (site, tmp_path / "index"):
        assert "unless you give --evidence" in str(build_site(built, copy := tmp_path / f"{built.name}-copy"))
        assert data_of(copy) == data_of(tmp_path / "plain")
    summary = str(build_site(site, site))
    assert ("keeps its evidence" in summary, "is gone" in summary) == (True, False)
    assert b"words 1" in all_text(site)
    assert re.search("The evidence of backlinks is gone.* --evidence to keep it", str(build_site(source, site)))
    assert ["index is gone" in str(build_index(source, tmp_path / "index")) for _ in range(2)] == [True, False]
    assert b"words 1" not in all_text(site)
    graph, host = wholinks.open(site), next(iter(BACKLINKS)).target
    asked = {"backlinks": {}, "anchors": {}, "targets": {}, "in": {"follow": True}, "out": {"order": "count"}}
    for name, options in asked.items():
        with pytest.raises(wholinks.CannotTellError, match="Build it with --evidence"):
            graph.answer(graph.question(name, [host], **options))


@pytest.mark.parametrize("way", ["sources", "in place", "later release", "index", "domains alone"])
def test_a_withheld_host_goes_with_all_that_names_it(tmp_path, way):
    dates = "2020", "2020"
    secret = [
        Backlink("secret.blog.org", "a.com", "https://secret.blog.org/my-notes", "https://a.com/", "mine", "link", ""),
        Backlink("a.com", "secret.blog.org", "https://a.com/", "https://secret.blog.org/my-notes", "hers", "link", ""),
    ]
    mentions = [
        Backlink(
            "b.com", "a.com", "https://b.com/1", "https://a.com/go?to=https%3A%2F%2Fsecret.blog%2Eorg", "", "link", ""
        ),
        Backlink("b.com", "a.com", "https://b.com/2", "https://a.com/", "As on Secret.Blog.org.", "link", ""),
    ]
    others = [
        Backlink("b.com", "a.com", "https://b.com/3", "https://a.com/", "nosecret.blog.org", "link", ""),
        Backlink("www.blog.org", "a.com", "https://www.blog.org/", "https://a.com/", "open", "link", ""),
    ]
    source = write_rows(tmp_path / "old.csv", [(each, *dates) for each in secret + mentions + others])
    (drop := tmp_path / "drop").write_text("secret.blog.org\n")
    site, level = tmp_path / "site", "domain" if way == "domains alone" else None
    if way == "index":
        build_index(source, tmp_path / "index", evidence=True, drop=drop)
        assert b"my-notes" not in all_text(tmp_path / "index")
        build_site(tmp_path / "index", site, evidence=True, release="old")
    else:
        build_site(source, site, evidence=True, level=level, drop=drop if way == "sources" else None)
    if way in ("in place", "domains alone"):
        build_site(site, site, drop=drop)
    if way == "later release":
        build_site(write_links(tmp_path / "new.tsv", {("x.com", "y.com")}), site, drop=drop)
    text = all_text(site).lower().replace(b"nosecret", b"")
    assert [word for word in (b"secret.b", b"secret.\n", b"my-notes") if word in text] == []
    graph = wholinks.open(site, "old")
    assert {row.anchor for row in graph.backlinks("a.com")} == {"nosecret.blog.org", "open"}
    assert {row.host: row.count for row in graph.inbound("a.com")}["b.com"] == 3
    assert not graph.backlinks("a.com", from_host="b.com").exact


def test_a_long_list_is_shortened_and_its_counts_are_exact(tmp_path):
    source = write_rows(tmp_path / "wide.csv", sitewide(1201) + sitewide(1000, "blog.org") + sitewide(5, "z.blog.org"))
    build_site(source, tmp_path / "first", evidence=True)
    build_site(tmp_path / "first", tmp_path / "site", evidence=True)
    (tmp_path / "drop").write_text("elsewhere.org")
    before = data_of(tmp_path / "first")
    build_site(write_links(tmp_path / "later.tsv", {("a.com", "b.com")}), tmp_path / "first", drop=tmp_path / "drop")
    assert before.items() <= data_of(tmp_path / "first").items()
    site = wholinks.open(tmp_path / "site")
    assert {row.host: (row.count, row.last_seen) for row in site.inbound("shop.com")} == {
        "www.blog.org": (1201, "2013"),
        "blog.org": (1000, "2010"),
        "z.blog.org": (5, "2001"),
    }
    shortened = site.backlinks("shop.com", from_host="www.blog.org")
    assert [row.source_url for row in shortened] == [each.source_url for each, *_ in sitewide(1000)]
    assert (shortened.exact, "shortened" in shortened.notes[0]) == (False, True)
    assert shortened.whole_total == 1201
    assert site.backlinks("shop.com", from_host="blog.org").total == 1000
    assert site.backlinks("shop.com", exclude="www.blog.org").total == 1005
    assert [site.backlinks("shop.com", to=f"/{page}").exact for page in (1, 2)] == [False, True]
    assert site.backlinks("shop.com", from_host="z.blog.org", level="domain").headline.endswith("from blog.org")
    whole = rows_of(site.backlinks("shop.com", level="domain"))
    assert len(whole) == 2005
    assert rows_of(site.backlinks("shop.com", level="domain", offset=1990, limit=50)) == whole[1990:]
    for filters in ({}, {"only": "org"}):
        anchors = site.anchors("shop.com", **filters)
        assert (rows_of(anchors), anchors.exact) == ([("a0", 3, 737), ("a1", 3, 735), ("a2", 3, 734)], True)


def test_a_shortened_list_is_not_merged_on_a_guess(tmp_path):
    build_site(write_rows(tmp_path / "wide.csv", sitewide(1201)), tmp_path / "site", evidence=True)
    apart, more = (
        write_rows(tmp_path / "apart.csv", sitewide(2, "b.org")),
        write_rows(tmp_path / "more.csv", sitewide(1300)),
    )
    build_site([tmp_path / "site", apart], tmp_path / "merged", evidence=True)
    assert {row.count for row in wholinks.open(tmp_path / "merged").inbound("shop.com")} == {1201, 2}
    with pytest.raises(wholinks.InputError, match=r"from www\.blog\.org to shop\.com"):
        build_site([tmp_path / "site", more], tmp_path / "refused", evidence=True)
    build_index(tmp_path / "wide.csv", tmp_path / "index", evidence=True)
    build_site([tmp_path / "index", more], tmp_path / "whole", evidence=True)
    assert [row.count for row in wholinks.open(tmp_path / "whole").inbound("shop.com")] == [1300]


def test_links_with_only_counts_or_with_nothing(tmp_path):
    (counts := tmp_path / "counts.csv").write_text(
        "source,target,count,year\na.com,shop.com,7,1997\na.com,shop.com,5,1999\n"
    )
    plain = write_links(tmp_path / "plain.tsv", {("b.com", "shop.com")})
    build_site([counts, plain, write_rows(tmp_path / "rows.csv", sitewide(2))], tmp_path / "site", evidence=True)
    site = wholinks.open(tmp_path / "site")
    assert {row[0]: row[4:] for row in rows_of(site.inbound("shop.com"))} == {
        "a.com": (12, "1997", "1999", None),
        "b.com": (None, None, None, None),
        "www.blog.org": (2, "2001", "2001", True),
    }
    for answer in site.backlinks("shop.com"), site.anchors("shop.com"), site.targets("shop.com"):
        assert (len(answer), answer.exact) == (2, False)
    for answer in site.inbound("shop.com", follow=True), site.inbound("shop.com", kind="link"):
        assert ([row.host for row in answer], answer.exact) == (["www.blog.org"], False)


def test_links_within_one_domain_alone(tmp_path):
    build_site(write_rows(tmp_path / "own.csv", sitewide(3, "www.shop.com")), tmp_path / "site", evidence=True)
    site = wholinks.open(tmp_path / "site")
    assert [site.backlinks("shop.com", level=level).total for level in ("host", "domain")] == [3, 0]
    assert not verify(tmp_path / "site").errors


def test_a_bare_pair_of_urls_is_no_second_backlink(tmp_path):
    bare = write_links(tmp_path / "bare.tsv", {(f"https://www.blog.org/0000{n}", "https://shop.com/0") for n in (0, 7)})
    build_site([write_rows(tmp_path / "rows.csv", sitewide(2)), bare], tmp_path / "site", evidence=True)
    assert [row.anchor for row in wholinks.open(tmp_path / "site").backlinks("shop.com")] == ["a0", "a1", None]


def test_no_password_reaches_the_summary(tmp_path):
    rows = ["https://me:hunter1@a.com/\tb.com"] * 2 + ["https://me:hunter2@/\tb.com", "me:hunter3@a.com\ta.com"]
    (tmp_path / "links.tsv").write_text("\n".join(["x.com\ty.com"] * 9 + rows))
    summary = str(build_site(tmp_path / "links.tsv", tmp_path / "site"))
    assert ("such as" in summary, "hunter" in summary) == (True, False)


def test_hosts_that_are_all_domains(tmp_path):
    rows = sitewide(3, "blog.org")
    build_site(write_rows(tmp_path / "rows.csv", rows), tmp_path / "site", evidence=True)
    check_site(wholinks.open(tmp_path / "site"), distinct(rows))


def test_an_index_keeps_it_through_live_updates(tmp_path, source):
    build_index(source, tmp_path / "index", evidence=True)
    gone = next(iter(BACKLINKS))[:2]
    index = Index.open(tmp_path / "index", verify=True)
    index.remove_link(*gone)
    index.compact()
    build_site(tmp_path / "index", tmp_path / "site", evidence=True)
    check_site(wholinks.open(tmp_path / "site"), {each: dates for each, dates in BACKLINKS.items() if each[:2] != gone})
