"""A watched site's files against plain sets."""

import csv
import json
import re
import shutil
import zipfile

import feedparser
import lxml.etree
import lxml.html
import pytest

import wholinks
from support.graphs import files_in, run, site_of, write_links
from wholinks.errors import InputError
from wholinks.reader import SiteReader
from wholinks_build import build_site
from wholinks_build.prerender import site_files
from wholinks_build.prerender.templates import Templates
from wholinks_build.snapshot import pack

FILES = {"index.html", "linkers.json", "linkers.csv", "new.atom", "badge.svg", "embed.html"}
TITLE = '<script>alert(1)</script> & "Co" \x0b'
BOOKS = "xn--bcher-kva.example"
MONTHS = {"2026-01": range(6), "2026-02": range(2, 9), "2026-03": [0, 2, 3, 4, 5, 8, 9], "2026-04": range(2, 11)}


def names(numbers):
    return {f"l{number}.org" for number in numbers}


def links_of(month):
    own = {(name, "www.mine.com") for name in names(MONTHS[month])} | {("blog.mine.com", "www.mine.com")}
    return own | {(name, "rival.com") for name in names(range(8, 14))} | {("l2.org", "l3.org"), (BOOKS, "l2.org")}


def build(folder, month, **options):
    return site_of(links_of(month), folder, month, **options)


def report(site, name="mine.com"):
    return lxml.html.parse(site / "watch" / name / "index.html").getroot()


def listed(page, heading):
    return set(page.xpath(f"//section[h2='{heading}']//@data-host"))


def linkers(site, name="mine.com"):
    return json.loads((site / "watch" / name / "linkers.json").read_bytes())


def badge(site, name="mine.com"):
    return lxml.etree.parse(site / "watch" / name / "badge.svg").findall(".//{*}text")[-1].text


def feed(site, name="mine.com"):
    parsed = feedparser.parse((site / "watch" / name / "new.atom").read_bytes())
    assert (parsed.version, parsed.bozo) == ("atom10", False)
    return parsed


def entries(site):
    return {entry.link.split("/")[2]: (entry.id, entry.updated) for entry in feed(site).entries}


def watched(site):
    return {each["site"]: each["rivals"] for each in json.loads((site / "wholinks.json").read_bytes())["watch"]}


@pytest.fixture(scope="module")
def quarter(tmp_path_factory):
    """Only the first build is told what to watch."""
    folder = tmp_path_factory.mktemp("quarter")
    watch = {"https://www.mine.com/": ["rival.com", "unheard.com"], "fresh.com": ["rival.com"], "bücher.example": []}
    build(folder, "2026-01", watch=watch, title=TITLE)
    build(folder, "2026-02")
    return build(folder, "2026-03")


def test_the_files_have_the_linkers(quarter):
    now, before = names(MONTHS["2026-03"]), names(MONTHS["2026-02"])
    assert set(files_in(quarter / "watch")) == {
        f"{name}/{file}" for name in ("mine.com", "fresh.com", BOOKS) for file in FILES
    }
    assert {row["host"] for row in linkers(quarter)["results"]} == now
    with (quarter / "watch/mine.com/linkers.csv").open() as table:
        assert {row["host"] for row in csv.DictReader(table)} == now
    assert set(lxml.html.parse(quarter / "watch/mine.com/embed.html").xpath("//@data-host")) == now
    assert badge(quarter) == str(len(now))
    page = report(quarter)
    assert listed(page, "Best linkers") == now
    assert listed(page, "New linkers") == now - before
    assert listed(page, "Lost linkers") == before - now
    assert listed(page, "Against its rivals") == names(range(8, 14)) - now
    assert page.xpath("//dd/text()")[:3] == [str(len(each)) for each in (now, now - before, before - now)]


def test_the_list_is_what_the_command_gives(quarter):
    given = run("in", quarter, "mine.com", "--level", "domain", "--format", "json").stdout
    assert json.loads(given) == linkers(quarter)


def test_a_site_without_linkers_has_a_gap(quarter):
    answer = linkers(quarter, "fresh.com")
    assert (answer["results"], answer["total"], answer["exact"]) == ([], 0, True)
    assert (badge(quarter, "fresh.com"), feed(quarter, "fresh.com").entries) == ("0", [])
    assert listed(report(quarter, "fresh.com"), "Against its rivals") == names(range(8, 14))


def test_names_and_titles_stay_text(quarter):
    page = report(quarter, BOOKS)
    assert page.findtext(".//h1") == "Who links to bücher.example"
    assert page.xpath("//script") == []
    assert page.find_class("brand")[0].text_content().strip() == TITLE.strip()
    assert lxml.etree.parse(quarter / "watch/mine.com/new.atom").findtext("{*}subtitle").strip() == TITLE.strip()


def test_a_copy_and_a_snapshot_have_the_same_files(quarter, tmp_path):
    build_site(quarter, tmp_path / "copy")
    assert files_in(tmp_path / "copy/watch") == files_in(quarter / "watch")
    pack(quarter, tmp_path / "site.zip")
    with zipfile.ZipFile(tmp_path / "site.zip") as archive:
        assert files_in(quarter, "watch/*/*").items() <= {(each, archive.read(each)) for each in archive.namelist()}


def test_an_entry_keeps_its_id_and_date(quarter, tmp_path):
    march = entries(quarter)
    dates = {name: date[:7] for name, (_, date) in march.items()}
    assert dates == dict.fromkeys(names([6, 7, 8]), "2026-02") | dict.fromkeys(names([0, 9]), "2026-03")
    shutil.copytree(quarter, tmp_path / "site")
    site = build(tmp_path, "2026-04", base_url="https://example.org/links")
    # 6 and 7 were lost in March, and are back.
    assert entries(site).items() >= march.items()
    assert entries(site).keys() - march.keys() == {"l10.org"}
    assert feed(site).feed.id == feed(quarter).feed.id
    assert feed(site).feed.links[0].href == "https://example.org/links/watch/mine.com/new.atom"


def test_withholding_and_stopping(quarter, tmp_path):
    (tmp_path / "drop.txt").write_text("rival.com\nfresh.com\nl9.org\n")
    site = tmp_path / "site"
    shutil.copytree(quarter, site)
    build_site(site, site, drop=tmp_path / "drop.txt")
    assert watched(site) == {"mine.com": ["unheard.com"], BOOKS: []}
    for name, content in files_in(site).items():
        assert not re.search(rb"rival\.com|fresh\.com|l9\.org", name.encode() + content), name
    build_site(f"{site}#2026-03", site, no_drop=True, watch="")
    assert (watched(site), (site / "watch").exists()) == ({}, False)


def test_a_site_that_left_the_withheld_list_may_only_seem_new(quarter, tmp_path):
    (drop := tmp_path / "drop.txt").write_text("l2.org\nl3.org\n")
    build(tmp_path, "2026-01", drop=drop, watch={"mine.com": []})
    drop.write_text("l3.org\n")
    withholding = build(tmp_path, "2026-02", drop=drop)
    assert listed(report(withholding), "New linkers") == names([2, 6, 7, 8])
    for site in (withholding, quarter):
        graph = wholinks.open(site)
        answers = [graph.answer(graph.question("diff", ["www.mine.com"]))]
        answers += [graph.history("www.mine.com", linkers=each) for each in (False, True)]
        texts = [" ".join(answer.notes) for answer in answers]
        texts += [report(site).xpath("string(//section[h2='New linkers'])"), feed(site).feed.subtitle]
        assert {"may only seem new" in text for text in texts} == {site == withholding}


@pytest.mark.parametrize("level", ["host", "domain"])
def test_around_watches_its_list_and_is_exact(tmp_path, level):
    site = build(tmp_path, "2026-01", around=["www.mine.com"], level=level)
    assert watched(site) == {"mine.com": []}
    assert linkers(site)["exact"]
    assert listed(report(site), "Best linkers") == names(MONTHS["2026-01"])


def test_a_cut_shows_nothing_false(tmp_path):
    watch = {"mine.com": ["rival.com"], "rival.com": ["mine.com"], "elsewhere.com": []}
    site = build(tmp_path, "2026-03", around=["mine.com", "l13.org"], watch=watch, level="domain")
    assert (linkers(site, "rival.com")["exact"], badge(site, "rival.com")) == (False, "6")
    assert listed(report(site, "rival.com"), "Against its rivals") == set()
    assert listed(report(site), "Against its rivals") == {"l13.org"}
    assert report(site).find_class("partial")
    assert (linkers(site, "elsewhere.com")["total"], badge(site, "elsewhere.com")) == (None, "unknown")


def test_a_release_that_keeps_www_brings_no_news(tmp_path):
    numbers = range(60)
    site_of({(name, "mine.com") for name in names(numbers)}, tmp_path, "2026-01", watch={"mine.com": []}, level="host")
    site = site_of({(f"www.{name}", "www.mine.com") for name in names([*numbers, 60])}, tmp_path, "2026-02")
    assert entries(site).keys() == {"www.l60.org"}
    assert listed(report(site), "Lost linkers") == set()


def test_anchors_and_own_templates(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/footer.html").write_text("<p>By Acme for {{ site.title }}</p>")
    (tmp_path / "links.csv").write_text("source_url,target_url,anchor\nhttps://a.org/x,https://mine.com/,<b>Hi</b>\n")
    options = {"evidence": True, "watch": {"mine.com": []}, "templates": tmp_path / "own", "title": "Us"}
    build_site(tmp_path / "links.csv", tmp_path / "site", **options)
    page = report(tmp_path / "site")
    assert page.xpath("//section[h2='Anchor texts']//bdi/text()") == ["<b>Hi</b>"]
    assert page.xpath("//footer/p/text()") == ["By Acme for Us"]


def test_a_hub_with_a_long_history_stays_small(tmp_path):
    dense = {(f"{'x' * 50}{a}.org", f"{'x' * 50}{b}.org") for a in range(40) for b in range(40) if a != b}
    hub = {(each, "mine.com") for each in {source for source, _ in dense} | names(range(10_000))}
    site = site_of(dense | hub, tmp_path, level="domain", watch={"mine.com": []})
    manifest = SiteReader.open(site).manifest
    releases = [{**manifest["releases"][0], "name": str(year)} for year in range(2050, 1990, -1)]
    files = dict(site_files(SiteReader.from_manifest({**manifest, "releases": releases}, f"{site}/"), Templates()))
    loaded = [files[name] for name in files if name.endswith(("mine.com/index.html", "icon.svg"))]
    assert sum(map(len, loaded)) < 100_000
    assert b"Over time" in files["watch/mine.com/index.html"]
    answer = linkers(site)
    assert (len(answer["results"]), answer["more"], badge(site)) == (10_000, True, "10,040")


@pytest.mark.parametrize(
    ("watch", "cause"),
    [
        ({f"s{number}.com": [] for number in range(101)}, "101 sites, and at most 100"),
        ({"mine.com": sorted(names(range(21)))}, "21 rivals, and the limit is 20"),
        ({"../up": []}, "names no host"),
        ({"[::1]": []}, "IPv6"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, watch, cause):
    with pytest.raises(InputError, match=cause):
        build(tmp_path, "2026-01", watch=watch)


@pytest.mark.parametrize("watch", [{"blog.mine.com": []}, {"www.rival.com": ["blog.mine.com"]}])
def test_a_part_of_a_domain_is_refused_before_the_sources_are_read(tmp_path, watch):
    with pytest.raises(InputError, match=r"has blog\.mine\.com, .* all of mine\.com"):
        build_site(tmp_path / "absent.tsv", tmp_path / "site", level="domain", watch=watch)


def test_a_part_of_a_domain_is_refused_wherever_the_list_or_the_level_comes_from(tmp_path):
    site = build(tmp_path, "2026-01", watch={"blog.mine.com": []})
    before = files_in(site)
    with pytest.raises(InputError, match=r"all of mine\.com"):
        build_site(tmp_path / "absent.tsv", site, level="domain")
    domains = build(tmp_path / "domains", "2026-02", level="domain")
    with pytest.raises(InputError, match=r"all of mine\.com"):
        build_site(domains, site)
    assert files_in(site) == before


def test_around_a_part_of_a_domain_watches_what_was_cut(tmp_path):
    site = build(tmp_path, "2026-01", around=["blog.mine.com"], level="domain")
    assert (watched(site), badge(site)) == ({"mine.com": []}, str(len(MONTHS["2026-01"])))


def test_a_long_around_list_is_watched_in_part(tmp_path):
    around = ["mine.com", *(f"s{number}.com" for number in range(150))]
    assert list(watched(build(tmp_path, "2026-01", around=around))) == around[:100]


def test_a_report_is_partial_only_where_a_figure_is_missing(tmp_path):
    build(tmp_path, "2026-01", around=["mine.com"], level="domain")
    site = build(tmp_path, "2026-02", around=["mine.com", "rival.com"])
    assert listed(report(site), "Lost linkers") == names([0, 1])
    assert report(site).find_class("partial") == []
    assert report(site, "rival.com").xpath("//section[h2='Over time']/p[contains(@class, 'partial')]")


@pytest.mark.parametrize("date", [None, "2026-02"])
def test_the_summary_warns_of_an_undated_feed(tmp_path, date):
    site = site_of(links_of("2026-01"), tmp_path, "old", watch={"mine.com": []})
    summary = build_site(write_links(tmp_path / "new.tsv", links_of("2026-02")), site, date=date)
    assert ("Give --date" in str(summary)) == feed(site).entries[0].updated.startswith("1970") == (date is None)
