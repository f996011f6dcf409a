"""A withheld site is in no file and no answer, and no later build brings it back unasked."""

import gzip
import hashlib
from pathlib import Path

import openpyxl
import pytest

import wholinks
from sources.warcs import response
from support.graphs import files_in, hosts_of, random_links, run, write_links
from support.inspection import holders, names_of, releases_of
from support.plain import Plain, under
from wholinks_build import build_index, build_site
from wholinks_build.derive.withheld import Withheld
from wholinks_build.hosting.verify import verify
from wholinks_build.sources.host_list import read_host_list

PUBLIC = random_links(1, 20, 40)
SOME = sorted(hosts_of(PUBLIC))[:6]
LINKS = PUBLIC | {(host, "qzxq.org") for host in SOME[:3]} | {("www.qzxq.org", host) for host in SOME[3:]}


@pytest.fixture(autouse=True)
def _in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("drop").write_text("qzxq.org\n")


def build(name, links=LINKS, output="site", **options):
    return str(build_site(write_links(Path(f"{name}.tsv"), links), output, **options))


def test_the_next_build_needs_the_list_or_a_decision():
    build("jan", drop="drop")
    before = files_in(Path("site"))
    assert not holders(before, "qzxq") | holders(before, hashlib.sha256(b"qzxq.org").hexdigest()[:8])
    done = run("build", write_links(Path("feb.tsv"), LINKS), "-o", "site")
    assert (done.returncode, "--drop FILE" in done.stderr, "--no-drop" in done.stderr) == (2, True, True)
    for sources in (["site"], ["site", "feb.tsv"]):
        with pytest.raises(wholinks.InputError, match="withholds"):
            build_site(sources, "empty-folder")
    assert files_in(Path("site")) == before
    build("feb", no_drop=True)
    assert releases_of("site") == {"feb": LINKS, "jan": PUBLIC}
    with pytest.raises(wholinks.InputError, match="withholds"):
        build("mar")


def test_a_list_that_matches_nothing_yet_is_still_recorded():
    build("jan", PUBLIC, drop="drop")
    with pytest.raises(wholinks.InputError, match="withholds"):
        build("feb")


def test_an_index_passes_the_record_on():
    build_index(write_links(Path("jan.tsv"), LINKS), "index", drop="drop")
    build_site("index", "site")
    for again in (lambda: build("feb"), lambda: build_index("jan.tsv", "index")):
        with pytest.raises(wholinks.InputError, match="withholds"):
            again()


@pytest.mark.parametrize("entry", ["https://www.qzxq.org/", "blog.shared.org"])
def test_earlier_domain_graphs_are_folded_again(entry):
    links = LINKS | {("blog.shared.org", SOME[0]), ("shared.org", SOME[5])}
    Path("drop").write_text(entry)
    build("jan", links)
    build("feb", links, drop="drop")
    site = entry.removeprefix("https://www.").rstrip("/")
    left = {link for link in links if not any(under(host, site) for host in link)}
    assert releases_of("site") == {"feb": left, "jan": left}
    assert releases_of("site", "domain") == dict.fromkeys(["feb", "jan"], Plain(left).folded().links)


def test_www_before_a_public_suffix_is_one_site():
    Path("drop").write_text("www.gov.uk")
    build("jan", {("www.gov.uk", "a.org"), ("leeds.gov.uk", "a.org")}, drop="drop")
    assert releases_of("site") == {"jan": {("leeds.gov.uk", "a.org")}}


def test_a_withheld_link_does_not_count_as_cut():
    Path("around").write_text("a.org\nb.org\n")
    links = {("qzxq.org", "a.org"), ("x.org", "a.org"), ("y.org", "b.org"), ("y.org", "z.org")}
    build("jan", links, around="around")
    build_site("site", "site", drop="drop")
    graph = wholinks.open("site")
    assert (graph.inbound("a.org").whole_total, graph.lookup("a.org").results[0].in_degree) == (None, 1)
    assert [row.host for row in graph.gap("a.org", "b.org")] == ["y.org"]
    assert not verify("site").findings


@pytest.mark.parametrize(
    "text",
    [
        "a.org\nb.org",
        "name,url\nAlder,https://a.org/\nBirch,https://b.org/x,y\n",
        "Take-downs\n\nName;URL;Contact\r\nOther.net;a.org;post@c.org\r\n;;\r\nB;B.ORG.;\r\n",
        "1,https://a.org/\n2,https://b.org/\n",
        'Client\tHomepage\nAlder, Inc.\t"https://a.org/a b"\n"Birch"\t<https://b.org>\n',
        "# asked in May\n*.a.org  # by mail\n.b.org,\n",
        'requester,note,url\nd.com,"case #12",a.org\nSecret #1,,b.org\n',
        "sep=;\nurl;note\na.org;see c.org\nurl;note\nb.org;\n",
    ],
)
def test_a_list_is_read_like_any_table(text):
    for content in (text.encode(), text.encode("utf-16"), gzip.compress(text.encode("utf-8-sig"))):
        Path("list").write_bytes(content)
        assert read_host_list(Path("list")) == ["a.org", "b.org"]


def test_a_list_may_be_a_workbook():
    book = openpyxl.Workbook()
    for row in (["Name", "URL"], ["Alder", "https://a.org/"], [], ["Birch", "b.org"]):
        book.active.append(row)
    book.save("list.xlsx")
    assert read_host_list(Path("list.xlsx")) == ["a.org", "b.org"]


@pytest.mark.parametrize("option", ["drop", "around"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("https://a.org/ https://b.org/", "names several hosts"),
        ("https://a.org/,https://b.org/", "names several hosts"),
        ("a.org\tb.org", "names several hosts"),
        ("a org", "names no host"),
        ("3,Alder", "names no host"),
        ("News", "may be a heading"),
    ],
)
def test_a_doubtful_line_is_refused_by_cause(option, line, cause):
    Path("list").write_text(f"qzxq.org\n{line}\n")
    with pytest.raises(wholinks.InputError, match=f"list, line 2: .* {cause}"):
        build("jan", **{option: "list"})


@pytest.mark.parametrize(
    ("text", "line"),
    [("ticket,url\n#12,a.org\n13,b.org", 2), ("a.org asked by phone, May\nb.org,June", 1), ("a,org\nb.org", 1)],
)
def test_no_row_is_passed_over_on_a_guess(text, line):
    Path("list").write_text(text)
    with pytest.raises(wholinks.InputError, match=f"list, line {line}: "):
        read_host_list(Path("list"))


def test_a_release_with_nothing_left_is_removed():
    build("only", {("a.qzxq.org", "qzxq.org")})
    build("jan")
    assert "Release removed: only" in str(build_site("site", "site", drop="drop"))
    assert releases_of("site") == {"jan": PUBLIC}


def test_links_that_a_domain_keeps_are_pointed_out():
    build("jan", level="domain")
    Path("drop").write_text("blog.qzxq.org")
    said = str(build_site("site", "site", drop="drop"))
    assert ("may still count for their domains in jan" in said, "mistyped" in said) == (True, False)


def test_a_cut_does_not_name_a_withheld_site_that_it_was_made_around():
    Path("around").write_text(f"{SOME[0]}\nqzxq.org\nunlinked.qzxq.org")
    build("jan", around="around")
    build("feb", around="around", drop="drop")
    assert not holders(Path("site"), "qzxq")


def test_entries_that_match_nothing_are_named():
    build("jan", LINKS | {("old.org", "qzxq.org")})
    Path("drop").write_text("qzxq.org\nqxzq.org\nold.org\n")
    assert "mistyped or withheld already: qxzq.org.\n" in build("feb", drop="drop")


@pytest.mark.parametrize(
    ("text", "blanked"),
    [
        ("microsoft.com", "microsoft.com"),
        ("t.com", "t.com"),
        ("t.co.uk.tsv", "t.co.uk.tsv"),
        ("T.CO.warc.gz", "withheld.warc.gz"),
        ("crawl-www.t.co_2020.zip", "crawl-withheld_2020.zip"),
        ("t_co+t.co", "withheld+withheld"),
        ("Bücher.de-links", "withheld-links"),
        ("bu\u0308cher.de.csv", "withheld.csv"),
        ("xn--bcher-kva.de", "withheld"),
        ("ru-sites", "ru-sites"),
        ("alder.ru", "withheld"),
        ("t.co.domains.csv", "withheld.domains.csv"),
        ("https%3A%2F%2Ft.co%2F.csv", "https%3A%2F%2Fwithheld%2F.csv"),
        ("t.co2026.csv", "withheld2026.csv"),
    ],
)
def test_only_whole_names_are_blanked(text, blanked):
    assert Withheld(["t.co", "xn--bcher-kva.de", "ru"]).blank(text) == blanked


def test_blanked_names_stay_apart_and_a_rerun_changes_nothing():
    Path("drop").write_text("qzxq.org\nt.co\n")
    graphs = {name: random_links(seed, 20, 40) for seed, name in enumerate(["microsoft.com", "a.qzxq.org", "qzxq.org"])}
    for name, links in graphs.items():
        build(name, links | LINKS, title="Not qzxq.org's links")
    assert "The site's title names a withheld host" in str(build_site("site", "site", drop="drop"))
    build_site("site", "site", drop="drop", title="Links")
    before = files_in(Path("site"))
    assert not holders(before, "qzxq")
    build_site("site", "site", drop="drop")
    assert files_in(Path("site")) == before
    for name in graphs:
        build_site(f"{name}.tsv", "site", drop="drop")
    assert names_of("site") == ["withheld~2", "withheld", "microsoft.com"]
    assert list(releases_of("site").values()) == [links | PUBLIC for links in reversed(graphs.values())]


def test_nothing_private_is_left_in_or_beside_the_site():
    Path("crawl.warc").write_bytes(
        response("http://a.org/private-page", "<a href=//qzxq.org><a href=//b.org><a href=/x>")
    )
    Path("public/.links.wholinks-cache").mkdir(parents=True)
    Path("public/.links.wholinks-cache/left-by-0.1.0").write_text("qzxq.org")
    build_site("crawl.warc", "public/links", drop="drop")
    assert [path.name for path in Path("public").iterdir()] == ["links"]
    assert not holders(Path("public"), "qzxq") | holders(Path("public"), "private-page")
    assert "not read again" in str(build_site("crawl.warc", "public/links", drop="drop"))
    with pytest.raises(wholinks.InputError, match="would be published"):
        build_site("crawl.warc", "public/links", drop="drop", cache="public/links/cache")


def test_an_old_address_goes_when_a_site_takes_the_same_data_from_one_that_withholds():
    build("jan", {(host, "qzxq.org") for host in SOME})
    build("feb", PUBLIC, keep=1)
    assert list(Path("site").rglob("*qzxq*"))
    build_site("site", "source", drop="drop")
    build_site("source", "site", no_drop=True)
    assert not list(Path("site").rglob("*qzxq*"))


def test_withheld_hosts_do_not_pass_for_changes_or_for_a_site_without_links():
    build("jan", drop="drop")
    build("feb", no_drop=True)
    graph = wholinks.open("site")
    with pytest.raises(wholinks.CannotTellError, match="withholds"):
        graph.diff("jan", SOME[3])
    assert "withholds" in graph.gap("qzxq.org", SOME[3], release="jan").notes[0]
