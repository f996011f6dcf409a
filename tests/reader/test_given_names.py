"""Names as people give them: pasted in bulk, run together, or taken from a list that the site showed."""

import csv
import io
import json
import re
import subprocess
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wholinks
from support.graphs import command, run, site_of
from support.views import shown
from wholinks.typed import host_in_row, pasted_hosts

ODD = ("s3.amazonaws.com", "gov.uk", "africa.com", "localhost")
LINKS = {
    *(("fan.org", host) for host in (*ODD, "a.com", "www.b.com", "news.c.com", "www.ox.ac.uk", "maths.ox.ac.uk")),
    ("one.org", "a.tumblr.com"),
    ("one.org", "b.tumblr.com"),
    ("two.org", "b.tumblr.com"),
    ("three.org", "c.tumblr.com"),
    ("three.org", "a.com"),
    ("four.org", "www.b.com"),
}
LINES = {
    "URL": ("url", "not in the graph", ""),
    "https://a.com/a page": ("a.com", "found", ""),
    '"https://a.com/x,y"': ("a.com", "found", ""),
    "7\ta.com\tb.org": ("a.com", "found", ""),
    "a.com,12,c.org": ("a.com", "found", ""),
    "#N/A": ("", "names no host", ""),
    "mailto:post@a.com": ("", "names no host", ""),
    "/about": ("", "names no host", ""),
    "": ("", "empty", ""),
    "=1+1\x1b[2J": ("", "names no host", ""),
    "https://b.com/": ("b.com", "not in the graph", "www.b.com"),
    "c.com": ("c.com", "not in the graph", "c.com"),
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return site_of(LINKS, tmp_path_factory.mktemp("given"))


@pytest.fixture(scope="module")
def hosts_only(tmp_path_factory):
    return site_of(LINKS, tmp_path_factory.mktemp("given"), level="host")


@pytest.mark.parametrize(("style", "separator"), [("csv", ","), ("tsv", "\t")])
def test_a_lookup_gives_one_row_for_each_line(site, style, separator):
    done = run("lookup", site, "-", "--format", style, input="\r\n".join(LINES) + "\r\n")
    rows = list(csv.DictReader(io.StringIO(done.stdout), delimiter=separator))
    assert [(row["host"], row["status"], row["instead"]) for row in rows] == list(LINES.values())
    assert [row["input"] for row in rows] == [re.sub("^=", "'=", re.sub("[\t\x1b]", " ", line)) for line in LINES]
    assert (done.returncode, done.stderr.splitlines()[-1]) == (
        1,
        "Lines read: 12. Not in the graph: 3. Naming no host: 4.",
    )


@pytest.mark.parametrize(
    "line",
    [
        *("1. a.com", "- a.com", "a.com (client)", "See https://a.com/ now", "[x](https://a.com/)"),
        *("sc-domain:a.com", "*.a.com", "report.pdf,a.com", "Ask me@b.com about a.com", "Not b.com\ta.com"),
    ],
)
def test_a_host_among_other_words_is_found(site, line):
    assert [(row.host, row.status) for row in wholinks.open(site).lookup(line)] == [("a.com", "found")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_piped_lines_in_each_encoding_that_excel_saves(site, encoding):
    asking = command("lookup", site, "-", "--format", "jsonl")
    done = subprocess.run(asking, input="a.com\r\nfan.org\r\n".encode(encoding), capture_output=True, check=True)
    assert [json.loads(line)["input"] for line in done.stdout.splitlines()] == ["a.com", "fan.org"]


def test_a_page_of_a_lookup_says_how_many_lines_it_read(site):
    assert wholinks.open(site).lookup("a.com", "b.com").headline == "2 lines looked up"
    assert run("lookup", site, "a.com", "b.com", "--limit", "1").stdout.startswith("1 of 2 lines looked up")


def test_a_host_that_was_cut_away_is_not_called_unknown(tmp_path):
    cut = wholinks.open(site_of(LINKS, tmp_path, top=2))
    assert [row.status for row in cut.lookup("four.org")] == ["not in this cut"]


def test_a_yes_or_no_is_not_written_as_an_empty_list(site):
    graph = wholinks.open(site)
    with pytest.raises(wholinks.InputError, match="yes or no"):
        graph.write(graph.question("links", ["fan.org", "a.com"]), io.StringIO())


def test_a_lookup_in_python_and_on_a_terminal(site):
    rows = wholinks.open(site).lookup(["a.com", None, float("nan")], "=x").results
    assert [(row.input, row.in_degree) for row in rows] == [("a.com", 2), ("", None), ("nan", None), ("=x", None)]
    done = run("lookup", site, "-", input="\n".join([*LINES, *(f"miss{n}.org" for n in range(5000))]))
    assert (len(done.stderr) < 200, "\x1b" in done.stdout) == (True, False)


def test_the_page_looks_up_what_its_search_would_open(site):
    state, html = shown(site, urlencode({"view": "lookup", "hosts": "https://c.com/\n<b c>\nnews.c.com\nx.b.com"}))
    assert (state, "&lt;b c&gt;<small>names no host" in html) == ("ready", True)
    assert re.findall(r'href="\?host=([^"]*)"', html) == [
        "c.com&amp;level=domain",
        "news.c.com",
        "b.com&amp;level=domain",
    ]


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        ("https://a.com/,https://b.com/", ["https://a.com/", "https://b.com/"]),
        ("a.com;b.com, c.com\nd.com", ["a.com", "b.com", "c.com", "d.com"]),
        ("https://a.com/x,y.html b.com", ["https://a.com/x,y.html", "b.com"]),
        ("https://a.com/a page,b.com/", ["https://a.com/a page", "b.com/"]),
        ("https://a.com/?utm=1,https://b.com/?q=c.com,d.com", ["https://a.com/?utm=1", "https://b.com/?q=c.com,d.com"]),
    ],
)
def test_hosts_that_are_run_together(text, hosts):
    assert pasted_hosts(text) == hosts


def test_rivals_in_one_argument_all_count(site):
    assert wholinks.open(site).gap("c.com", "https://a.com/,https://b.com/").hosts == ["c.com", "a.com", "b.com"]


def test_whatever_is_listed_can_be_opened(site, hosts_only):
    for folder in (site, hosts_only):
        graph = wholinks.open(folder)
        for level in (each["level"] for each in graph.info()["graphs"]):
            for row in graph.top(level=level):
                assert graph.inbound(row.host, level=level).total == row.in_degree
        for name in ODD:
            assert graph.shared(name, "a.com").total == 1
            assert shown(folder, f"q={name}")[0] == "ready"


def test_a_domain_that_is_no_host_leads_to_its_subdomains(hosts_only):
    with pytest.raises(wholinks.UnknownHostError, match=r"ox\.ac\.uk with --subdomains"):
        wholinks.open(hosts_only).inbound("ox.ac.uk")
    assert "1 host links to ox.ac.uk with its subdomains" in shown(hosts_only, "q=ox.ac.uk")[1]
    html = shown(hosts_only, "host=ox.ac.uk")[1]
    assert ("subdomains=1" in html, "No link to or from" in html) == (True, False)


def test_a_client_with_no_links_gets_a_gap(site):
    answer = wholinks.open(site).gap("fam.org", "b.com")
    assert ({row.host for row in answer}, answer.total) == ({"fan.org", "four.org"}, 2)
    assert "fam.org is not in the domain graph" in answer.notes[0]
    assert "Did you mean fan.org?" in answer.notes[0]
    assert "host=fam.org&amp;view=gap" in shown(site, "q=fam.org")[1]
    assert 'name="with"' in shown(site, "host=fam.org&view=gap")[1]
    assert 'data-host="four.org"' in shown(site, "host=fam.org&view=gap&with=b.com")[1]


def test_blogs_on_a_platform_are_compared_as_named(site, hosts_only):
    for graph in map(wholinks.open, (site, hosts_only)):
        assert [row.host for row in graph.gap("a.tumblr.com", "b.tumblr.com")] == ["two.org"]
        assert {row.host for row in graph.gap("a.tumblr.com", "www.a.com")} == {"fan.org", "three.org"}


@given(st.lists(st.sampled_from(["a", "B", "-", "_", "1", "html", "xn--a", "a" * 125, ""]), min_size=1, max_size=4))
def test_a_line_of_one_cell_names_what_that_cell_does(labels):
    name = ".".join(labels)
    assert host_in_row(name) == host_in_row(f"{name}\t")
