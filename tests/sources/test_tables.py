import csv
import gzip
import io
import json
import random
import re

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from wholinks.errors import InputError
from wholinks_build.sources.tables import text as text_module
from wholinks_build.summary import rows_read

AB = {("a.org", "b.org")}
TWO = AB | {("c.org", "d.org")}
SAME = [
    "ahrefs.csv",
    "archive.gdf",
    "crawler.jsonl",
    "gephi-edges.csv",
    "header.csv",
    "screaming-frog.csv",
    "semrush.csv",
    "spaces.txt",
    "spreadsheet.csv",
    "target-first.csv",
    "uk-web-archive.tsv",
    "urls.csv",
]
SAVED_AS = {
    "as it is": lambda text: text.encode(),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("name", SAME)
def test_each_sample_gives_the_same_graph(read, inputs, expected, name, form):
    text = (inputs / "same" / name).read_text("utf-16" if name == "ahrefs.csv" else "utf-8-sig")
    found = read(SAVED_AS[form](text), names=inputs / "gephi-nodes.csv" if "gephi" in name else None)
    assert found.links == expected
    assert found.hosts == {host for link in expected for host in link}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("search-console.csv", "no target column.*--target HOST"),
        ("error-page.csv", "an HTML page"),
        ("empty.tsv", "holds no links"),
        ("cut-short.tsv.gz", "gzip stream ends early"),
    ],
)
def test_each_refused_sample_names_its_cause(read, inputs, name, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(inputs / "refused" / name)


@pytest.mark.parametrize(
    "text",
    [
        "Target URL,Source URL,Flag Deleted,Date Lost\nb.org,a.org,0,2020-01-01\nb.org,x.org,1,2021-01-01\n",
        "URL,Title,Target URL,Date Lost\nhttp://a.org/,A,http://b.org/,\nhttp://x.org/,X,http://b.org/,2021-01-01\n",
        "Source url;Target url;Lost link\na.org;b.org;FALSCH\nx.org;b.org;WAHR\n",
        "crawl_date,src_domain,dest_domain,count\n20091027,a.org,b.org,2\n",
        "20091027,a.org,b.org,2\n",
        ",target,source\n0,b.org,a.org\n",
        "url_to,url_from,source_domain\nb.org,a.org,x.org\n",
        "# to\tfrom\nb.org\ta.org\n",
        "# Links from here to there\na.org b.org\n",
        "sep=;\nsource;target\na.org;b.org\n",
        "source,target\na.org,b.org\nsource,target\na.org,b.org\n",
        'source, target\n"a.org", "http://b.org/x,y"\n',
        "source,target\na.org,b.org,,\nNA,b.org\nx.org,n/a\n#N/A,b.org\ny.org\n",
        "a.org\tb.org\t3\na.org\tb.org\n\n\t\n",
        "  a.org   b.org  \r\n",
        '"1996|a.org|b.org","1"\n',
        "nodedef>name VARCHAR,label VARCHAR\ns1,'a.org'\ns2,'b.org'\nedgedef>node1 VARCHAR,node2 VARCHAR\ns1,s2\n",
        '{"to": "b.org", "from": "a.org", "x": [1]}\n\n{"from": "x.org", "to": null}\n',
    ],
)
def test_columns_are_found(read, text):
    found = read(text)
    assert (found.links, found.hosts) == (AB, {"a.org", "b.org"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("one,other\na.org,b.org\n", "which way the links run.*'one', 'other'.*--columns"),
        (",0,1\n0,a.org,b.org\n1,c.org,d.org\n", "which way the links run"),
        ("source,from,to\na.org,b.org,c.org\n", "several columns"),
        ("a.org b.org c.org\n", "more than two columns"),
        ("Source,Target,Type\na.org,b.org,Undirected\n", "undirected"),
        ("source,target\n", "holds no links"),
        ("a.org\ta.org\n", "no links between hosts. Rows within one host: 1"),
        ("source,target\na.org,b.org\nhttp://a.org/?1,2,b.org\n", "line 3: the row has 3 cells"),
        ('source,target,text\na.org,b.org,"x\nc.org,d.org,y\n', "line 2: a quote opens"),
        ('source,target,text\na.org,b.org,"x\nc.org,d.org,"y\ne.org,f.org,z\n', "line 2: a quote opens"),
        ('source,target\na.org,b.org\nx.org,"y.org\nc.org,d.org"\n', "line 3: a quote opens"),
        ('"Title\nx.org,y.org\nx.org,"z"x\nsource,target\na.org,b.org\n', "line 1: a quote opens"),
        ("Exported from the tool\non a Monday morning\n", "it is no link list"),
        ("source,target,lost\na.org,b.org,perhaps\n", "line 2: 'perhaps' does not say"),
        ("a.org,b.org\nfaß.org,b.org\n".encode("cp1252"), "line 2: .* not UTF-8"),
        ("a.org,b.org\n".encode("utf-16-le"), "not text in UTF-8"),
        ('{"source": "a.org", "target": "b.org"}\n{"source": "a.or', "line 2: it is not valid JSON"),
        ('{"source": "a.org", "target": ["b.org"]}\n', "line 1: 'target' holds several values"),
        ('[{"source": "a.org", "target": "b.org"}]', "not JSON Lines"),
        ("nodedef>name\na.org\n", "no line that begins with edgedef"),
        (b"PAR1 and nothing more", "cannot be read as Parquet"),
    ],
)
def test_doubt_is_refused(read, text, cause):
    with pytest.raises(InputError, match=f"links.txt.*{cause}"):
        read(text)


def test_options_choose_columns_and_rows(read, inputs):
    for columns in ("Other", "one"), ("2", "1"):
        assert read("one,other\nb.org,a.org\n", columns=columns).links == AB
    assert read("one,other\na.org,x.org\n", columns=("one", ""), target="b.org").links == AB
    with pytest.raises(InputError, match="no column 'third'"):
        read("one,other\nb.org,a.org\n", columns=("one", "third"))
    linkers = read(inputs / "refused/search-console.csv", target="https://Alder.example/")
    assert linkers.links == {("cedar.example", "alder.example"), ("blog.birch.example", "alder.example")}
    assert ("gone.example", "alder.example") in read(inputs / "same/ahrefs.csv", keep_lost=True).links
    assert read("", allow_empty=True).hosts == set()


def test_single_labels_are_hosts_even_in_the_first_rows(read):
    assert read("a\tb\nb\tc\n").links == {("a", "b"), ("b", "c")}
    assert read("a\tb\n", columns=("1", "2")).links == {("a", "b")}
    assert read("a\tb\nc\td\na.org\tb.org\n").links == AB | {("a", "b"), ("c", "d")}


RELATIVE = ["page.html", "about", "img/logo.png", "blog", "Index.PHP?to=http://x.org", " café.html", "'wiki'", "7"]
PLAIN_HOSTS = {
    "example.com/page": "example.com",
    "Shop.example": "shop.example",
    "пример.рф": "xn--e1afmkfd.xn--p1ai",
    "gov.ck": "gov.ck",
    "www.old.yu": "www.old.yu",
    "192.0.2.7/a": "192.0.2.7",
    "2001:db8::1": "[2001:db8::1]",
    "localhost": "localhost",
    "nas:8080/a": "nas",
    "http://wiki/": "wiki",
    " 'FTP://files/a'": "files",
    "//cdn/a.js": "cdn",
}


@pytest.mark.parametrize("header", ["source,target", "target,source"])
def test_among_urls_a_relative_link_names_no_host(read, monkeypatch, header):
    monkeypatch.setattr(text_module, "BLOCK", 256)
    monkeypatch.setattr("wholinks_build.sources.tables.sniffing.HEAD_ROWS", 8)
    hosts = {f"https://b.org/{number}": "b.org" for number in range(30)} | PLAIN_HOSTS
    rows = [f"intranet,{cell}" for cell in [*hosts, *RELATIVE, *RELATIVE]]
    found = read("\n".join([header, *rows, header, "about,about"]), columns=("source", "target"))
    step = 1 if header == "source,target" else -1
    assert found.links == {("intranet", host)[::step] for host in hosts.values()}
    assert found.hosts == {"intranet", *hosts.values()}
    assert found.left_out == {"without a host": 2 * len(RELATIVE) + 1}


def test_a_few_urls_leave_bare_names_as_they_are(read):
    found = read("source,target\na.org,wiki\na.org,http://b.org/\na.org,c.lan\n", columns=("source", "target"))
    assert found.links == AB | {("a.org", "wiki"), ("a.org", "c.lan")}


def test_ids(read, tmp_path):
    snap = "# Nodes: 2\n# FromNodeId\tToNodeId\n1.0\t2\n"
    assert read(snap).links == {("1", "2")}
    (names := tmp_path / "names.txt").write_text("2 b.org\n1 a.org\n3 alone.org\n")
    found = read(snap, names=names)
    assert (found.links, found.hosts) == (AB, {"a.org", "b.org", "alone.org"})
    with pytest.raises(InputError, match="line 4: the id '9' is not among"):
        read(snap + "1\t9\n", names=names)
    names.write_text("1 a.org\n2 b.org\n1 c.org\n")
    with pytest.raises(InputError, match="line 3: the id '1' has another name"):
        read(snap, names=names)


def test_a_gdf_line_that_cannot_be_read_is_named_with_its_cause(read):
    nodes = "nodedef>name,label\n1,a.org\n2,b.org\n3,Foo, c.org\n4,\n5,Bar, d.org\n"
    found = read(nodes + "edgedef>node1,node2\n1,2\n1,3\n4,2\n2,1,x\n")
    assert (found.links, found.left_out) == (AB, {"without a host": 2, "with too many cells": 1})
    assert "line 11" in found.raw.left_out["with too many cells"].example
    assert re.search(r"with their edges, as .* too many cells: 2, such as .*links.txt, line 4\.", found.notes)
    assert re.search(r"with their edges, as their name is empty: 1, such as .*links.txt, line 5\.", found.notes)


def test_one_row_is_counted_in_the_singular(read):
    assert rows_read(read("a.org,b.org\n").raw, used=1)[0] == "Read 1 row:"


def test_every_row_is_accounted_for(read):
    found = read(
        'source,target,text,lost\na.org,b.org,"two\nlines",\n\nself.org,http://SELF.org/x,,\n'
        "lone.org,mailto:x@y.org,,\ngone.org,b.org,,true\nA.org,b.org,,\n"
    )
    assert (found.links, found.hosts, found.raw.rows) == (AB, {"a.org", "b.org", "self.org"}, 5)
    assert found.left_out == {"within one host": 1, "without a host": 1, "lost": 1}
    assert found.raw.left_out["within one host"].example.endswith("txt, line 5: 'self.org' -> 'http://SELF.org/x'")
    assert "line 6" in found.raw.left_out["without a host"].example
    assert "line 7" in found.raw.left_out["lost"].example
    assert "line 8" in found.raw.repeat_example
    assert "crawl of one site" in read("a.org a.org\n" * 3 + "a.org b.org\n").raw.notes[-1]


@pytest.mark.parametrize("text", ["text", '"text"', '"two\nlines"'])
def test_quotes_in_one_row_do_not_change_how_the_others_are_read(read, text):
    others = '"",   ,\n# a comment, that has, more cells, than a row\n#N/A,b.org,\n "c.org", "d.org",x\n'
    found = read(f"source,target,text\na.org,b.org,{text}\n{others}")
    assert (found.links, found.raw.rows, found.left_out) == (TWO, 3, {"without a host": 1})


def test_doubled_quotes_are_single_in_a_cell(read):
    found = read('source,target\na.org,b.org\n"say ""x"", y"z,b.org\n')
    assert """'say "x", yz' -> 'b.org'""" in found.raw.left_out["without a host"].example


@pytest.mark.parametrize("last", ["y", 'y"', '"y'])
def test_stray_quotes_in_tab_separated_text_swallow_nothing(read, last):
    assert read(f'a.org\tb.org\t"x\nc.org\td.org\t{last}\n').links == TWO


@given(
    st.lists(st.tuples(st.text('x", ;\t\n', max_size=6), st.integers(0, 9), st.integers(10, 19)), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.integers(20, 200),
)
def test_what_a_csv_writer_wrote_is_read_wherever_blocks_end(read, rows, delimiter, quoting, block):
    rows = [(text, f"{a}.org", f"http://{b}.org/{text}".replace("\n", "")) for text, a, b in rows]
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, quoting=quoting).writerows([("text", "source", "target"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_module, "BLOCK", block)
        patch.setattr("wholinks_build.sources.tables.sniffing.HEAD_ROWS", 8)
        found = read(written.getvalue())
    assert (found.links, found.raw.rows) == ({(a, url.split("/")[2]) for _, a, url in rows}, len(rows))


@pytest.mark.parametrize(
    "form", ["{}\t{}\n", '"http://{}/a","two\nlines","http://{}"\n', '{{"from":"{}","to":"{}"}}\n']
)
def test_the_graph_is_the_same_for_any_budget(read, form):
    generator = random.Random(1)
    links = [(f"www.{generator.randrange(30_000)}.org", f"{generator.randrange(900)}.ORG.uk") for _ in range(130_000)]
    text = "".join(form.format(*link) for link in [*links, ("a.org", "")])
    whole, pieces = read(text, jobs=1), read(text, jobs=3, task_memory=100_000)
    assert whole.links == pieces.links == {(a, b.lower()) for a, b in links}
    assert len(whole.raw.parts) == 1 < len(pieces.raw.parts)
    for found in whole, pieces:
        assert f"line {len(links) * form.count(chr(10)) + 1}:" in found.raw.left_out["without a host"].example


def test_parquet_and_json_with_ids_and_gaps(read, tmp_path):
    (names := tmp_path / "names.csv").write_text("label,id\na.org,1\nb.org,2\n")
    table = pa.table({"dst": [2.0, None, 1.0], "src": [1, 2, 2], "lost": [False, False, True], "tags": [[1], [], []]})
    parquet.write_table(table, path := tmp_path / "links.parquet")
    for source in path, gzip.compress(path.read_bytes()), "\n".join(map(json.dumps, table.to_pylist())):
        found = read(source, names=names)
        assert (found.links, found.left_out) == (AB, {"lost": 1, "without a host": 1})


def test_every_sheet_with_links_is_read(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported by", "a tool"])
    book.active.append(["Rows", 2])
    for row in [], ["Report"], [None, "Target", "Source"], [None, "b.org", "a.org"], [], [None, "x.org"]:
        (book["One"] if "One" in book else book.create_sheet("One")).append(row)
    book.create_sheet("Two").append(["c.org", "d.org"])
    book.save(path := tmp_path / "links.xlsx")
    found = read(path)
    assert found.links == TWO
    assert "sheet 'One', row 6" in found.raw.left_out["without a host"].example
    assert "sheet 'Sheet'" in found.raw.notes[0]


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["indie-map.tsv.gz", "ukwa-1996.tsv.gz"])
def test_real_graphs_lose_nothing(read, real_data, name):
    lines = gzip.decompress((real_data / name).read_bytes()).decode().splitlines()
    assert read(real_data / name).links == {tuple(line.split("\t")) for line in lines}


@pytest.mark.real_data
def test_a_real_table_of_years_and_suffixes(read, real_data):
    rows = [
        line.split("\t")
        for line in gzip.decompress((real_data / "ukwa-years.tsv.gz").read_bytes()).decode().splitlines()
    ]
    assert read(real_data / "ukwa-years.tsv.gz").raw.rows == len(rows)


def test_paths_from_the_root_also_show_that_a_column_holds_urls(read):
    targets = ["https://b.org/", "https://b.org/x", "https://b.org/y", "page.html", "about", "img/a.png", "/x", "/y"]
    assert read("source,target\n" + "".join(f"https://a.org/,{target}\n" for target in targets)).links == AB
