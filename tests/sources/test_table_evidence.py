import csv
import gzip
import json
import re
from collections import Counter
from datetime import datetime
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pyarrow import parquet

from support.backlinks import EXPORT_COLUMNS, tidy, write_export
from wholinks.backlinks import with_host
from wholinks.errors import InputError
from wholinks.names import host_of
from wholinks_build.options import BuildOptions
from wholinks_build.sources.tables import text
from wholinks_build.sources.tables.evidence_texts import anchor_texts, url_texts
from wholinks_build.sources.tables.table import PADDING, Cells
from wholinks_build.sources.texts import hostless, rel_text

A, B = "https://a.org/p", "https://b.org/q"


@pytest.mark.parametrize("dialect", [{}, {"delimiter": ";"}, {"delimiter": "\t", "quoting": csv.QUOTE_ALL}])
def test_an_export_agrees_with_the_csv_module(read, tmp_path, monkeypatch, dialect):
    expected = write_export(path := tmp_path / "export.csv", 1000, **dialect)
    monkeypatch.setattr(text, "BLOCK", 40_000)
    found = read(path, evidence=True, task_memory=400_000)
    assert len(found.raw.backlinks) > 2
    assert found.backlinks == expected
    assert found.links == {key[:2] for key in expected}
    assert "Evidence is read from 'Referring page URL', 'Target URL', 'Anchor', 'Type', 'Nofollow'" in found.notes
    links = read(path, kinds=("link",))
    assert links.links == {key[:2] for key in expected if key[5] == "link"} != found.links
    assert not links.raw.backlinks
    assert "(pages, anchors, kinds, rel, dates). --evidence keeps that, and publishes it." in links.notes


def test_every_format_gives_the_same(read, tmp_path):
    expected = write_export(path := tmp_path / "export.csv", 150)
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row |= {name: row[name] == "true" for name in ("Nofollow", "UGC", "Sponsored")}
        row |= {name: datetime.fromisoformat(row[name]) if row[name] else None for name in ("First seen", "Last seen")}
        row |= {"Domain rating": float(row["Domain rating"]), "Anchor": row["Anchor"].replace("\x1b", "")}
    parquet.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row, default=datetime.isoformat) + "\n" for row in rows))
    book = openpyxl.Workbook()
    for row in [EXPORT_COLUMNS, *(list(row.values()) for row in rows)]:
        book.active.append(row)
    for cell in book.active["E"]:
        cell.data_type = "s"
    book.save(tmp_path / "a.xlsx")
    for name in ("a.parquet", "a.jsonl", "a.xlsx"):
        assert read(tmp_path / name, evidence=True).backlinks == expected, name


SEMRUSH = "Page ascore,Source url,Target url,Anchor,Nofollow,Sponsored,Ugc,Text,Frame,Image,First seen,Last seen"
MAJESTIC = "SourceURL,AnchorText,Date,FlagRedirect,FlagNoFollow,TargetURL,FirstIndexedDate,LastSeenDate,LinkType"
MOZ = "URL,Anchor Text,DA,Target URL,Link Type,Link State,Date First Seen,Date Last Seen"
FROG = "Type,Source,Destination,Alt Text,Anchor,Follow,Target,Rel"
OURS = "host,source_url,target_url,anchor,kind,rel,first_seen,last_seen"
DAYS, NO_DAYS = ("2024-01-02", "2025-03-04"), (None, None)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (
            f"{SEMRUSH}\n4,{A},{B},x,false,true,TRUE,true,false,true,2024-01-02,2025-03-04",
            ("x", "link", "sponsored ugc", *DAYS),
        ),
        (f"{SEMRUSH}\n4,{A},{B},,false,false,false,false,true,false,,", ("", "resource", "", *NO_DAYS)),
        (f"{MAJESTIC}\n{A},x,2020-01-01,0,1,{B},2024-01-02,2025-03-04,ImageLink", ("x", "link", "nofollow", *DAYS)),
        (f"{MAJESTIC}\n{A},,2020-01-01,1,0,{B},2024-01-02,2025-03-04,", ("", "redirect", "", *DAYS)),
        (f"{MOZ}\n{A},x,4,{B},nofollow,active,2024-01-02,2025-03-04", ("x", "link", "nofollow", *DAYS)),
        (f"{FROG}\nImage,{A},{B},logo,,true,,", ("logo", "resource", "", *NO_DAYS)),
        (f"{FROG}\nHyperlink,{A},{B},logo,x,false,,noopener", ("x", "link", "nofollow noopener", *NO_DAYS)),
        (f"{FROG}\nHyperlink,{A},{B},,x,false,,UGC", ("x", "link", "ugc", *NO_DAYS)),
        (f"{FROG}\nHTTP Redirect,{A},{B},,,true,,", ("", "redirect", "", *NO_DAYS)),
        (f"{OURS}\na.org,{A},{B},'=1,resource,me,2024,2025-03", ("=1", "resource", "me", "2024", "2025-03")),
        (f"{OURS}\na.org,{A},{B},'tis,,,,", ("'tis", None, "", *NO_DAYS)),
        (f"source,target\n{A},{B}", (None, None, None, *NO_DAYS)),
        (f"source,target,type,year\n{A},{B},Directed,1996", (None, None, None, "1996", "1996")),
        (f'source\ttarget\tanchor\r\n"{A}"\t"{B}"\t"a ""b"""\r\n', ('a "b"', "link", None, *NO_DAYS)),
        (f'source\ttarget\tanchor\n{A}\t{B}\t"a" or "b"\n', ('"a" or "b"', "link", None, *NO_DAYS)),
        (json.dumps({"from": A, "to": B, "anchor": None, "rel": ["ugc", "me"]}), (None, "link", "me ugc", *NO_DAYS)),
    ],
)
def test_columns_are_found(read, table, expected):
    assert read(table, evidence=True).rows == [("a.org", "b.org", A, B, *expected, 0)]


def test_advertools_joins_anchors_as_it_joins_links(read):
    pages = [
        {
            "url": A,
            "links_url": f"{B}@@@@https://c.org/",
            "links_text": "b@@none@@c",
            "links_nofollow": "False@@False@@True",
        },
        {
            "url": A,
            "links_url": "https://d.org/@@images@@https://e.org/",
            "links_text": "a@@b@@c",
            "links_nofollow": "True@@False",
        },
    ]
    found = read(
        "".join(json.dumps({**page, "crawl_time": "2024-01-02 10:00:00"}) + "\n" for page in pages), evidence=True
    )
    assert [row[3:8] for row in found.rows] == [
        (B, "b", "link", "", "2024-01-02"),
        ("https://c.org/", "c", "link", "nofollow", "2024-01-02"),
        ("https://d.org/@@images", None, "link", "nofollow", "2024-01-02"),
        ("https://e.org/", None, "link", "", "2024-01-02"),
    ]


GEXF = """<gexf><graph defaultedgetype="directed">
    <nodes><node id="1" label="http://a.org/"/><node id="2" label="b.org"/>
    </nodes><edges><edge source="1" target="2" weight="3.0" start="2001" end="2004-05-06"/></edges></graph></gexf>"""


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("1996|a.org|b.org\t12\n", ("1996", "1996", 12)),
        ("1996\ta.org\tb.org\t12\n", ("1996", "1996", 12)),
        ("nodedef>name\na.org\nb.org\nedgedef>node1,node2,weight DOUBLE\na.org,b.org,3.0\n", (None, None, 3)),
        ('source,target,count\na.org,b.org,"1,234"\n', (None, None, 1234)),
        ("source,target,weight\na.org,b.org,1.2345678E7\n", (None, None, 12345678)),
        (GEXF, ("2001", "2004-05-06", 3)),
    ],
)
def test_counts_and_dates_alone(read, table, expected):
    assert read(table, evidence=True).rows == [("a.org", "b.org", None, None, None, None, None, *expected)]


def test_a_list_of_linkers(read):
    found = read('Domain,Domain ascore,Backlinks,Anchor\na.org,4,886,"x,\ny"\n', evidence=True, target="b.org")
    assert found.rows == [("a.org", "b.org", None, None, "x, y", "link", None, None, None, 886)]


@pytest.mark.parametrize(
    "table", ["a.org\tb.org\n", "a.org b.org 7\n", "source,target,weight\na.org,b.org,1\nc.org,b.org,0.5\n"]
)
def test_bare_pairs_have_no_evidence(read, table):
    found = read(table, evidence=True)
    assert found.raw.backlinks == []
    assert "--evidence found nothing to keep" in found.notes
    assert "--evidence" not in read(table).notes
    with pytest.raises(InputError, match=r"links\.txt: it does not say which kind"):
        read(table, kinds=("link",))


@pytest.mark.real_data
def test_real_counts_add_up(read, real_data):
    def totals(path):
        counts = Counter()
        for row in read(path, evidence=True).rows:
            counts[row[0], row[1], row[7]] += row[9]
        return counts

    expected = Counter()
    with gzip.open(path := real_data / "ukwa-years.tsv.gz", "rt") as file:
        for year, source, target, count in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if host_of(source) and host_of(target) and host_of(source) != host_of(target):
                expected[host_of(source), host_of(target), year] += int(count)
    assert totals(path) == expected
    expected = Counter()
    with gzip.open(path := real_data / "auk-4867.graphml.gz") as file:
        graph = ElementTree.parse(file)
    hosts = {node.get("id"): host_of(node.findtext("{*}data[@key='label']")) for node in graph.iterfind(".//{*}node")}
    for edge in graph.iterfind(".//{*}edge"):
        ends, (weight, day) = (hosts[edge.get("source")], hosts[edge.get("target")]), (data.text for data in edge)
        if all(ends) and ends[0] != ends[1]:
            expected[*ends, f"{day[:4]}-{day[4:6]}-{day[6:]}"] += int(weight)
    assert totals(path) == expected != Counter()


def test_kinds(read):
    table = "source,target,kind\na.org,b.org,Link\na.org,c.org,resource\na.org,d.org,\ne.org,e.org,resource\n"
    found = read(table, kinds=("link",), evidence=True)
    assert (found.hosts, [row[1] for row in found.rows]) == ({"a.org", "b.org", "e.org"}, ["b.org"])
    assert found.left_out == {"of another kind than --kinds": 1, "of no known kind": 1, "within one host": 1}
    assert BuildOptions.of(kinds="Redirect, LINK").reading.kinds == ("link", "redirect")
    assert BuildOptions.of(kinds=["link", "resource", "redirect"]).reading.kinds is None
    for wrong in ("links", "", []):
        with pytest.raises(InputError, match="one or more of link, resource, redirect"):
            BuildOptions.of(kinds=wrong)


def dated(*dates):
    return "source,target,date\n" + "".join(f'https://a.org/{at},b.org,"{each}"\n' for at, each in enumerate(dates))


def test_dates(read):
    day = ["2024-03-04", "2024/3/4", "20240304", "20240304235959", "2024-03-04T23:00:00-08:00", "4 Mar 2024"]
    day += ["March 4th, 2024 9:05 PM", "04-MAR-2024", "Mon, 04 Mar 2024 10:00:00 GMT", "1709550000", " 2024-03-04 "]
    odd = ["", "soon", "2023-02-29", "1970-01-01", "0000-00-00", "3/4/24", "45355", "4 Mars 2024", "2024-13"]
    found = read(dated(*day, "2024-03", "March 2024", "2024", "3/3/2024", *odd), evidence=True)
    expected = [*["2024-03-04"] * len(day), "2024-03", "2024-03", "2024", "2024-03-03", *[None] * len(odd)]
    assert [row[7] for row in found.rows] == [row[8] for row in found.rows] == expected
    assert f"missing or odd: {len(odd)}, such as" in found.notes
    found = read(
        f"from,to,first_seen,last_seen\n{A},{B},2024-03-02,2024-03-01\n{A},{B},2024-03-02,2024\n", evidence=True
    )
    assert [row[7:9] for row in found.rows] == [(None, None), ("2024-03-02", "2024")]
    assert "the first is after the last: 1." in found.notes


@pytest.mark.parametrize(
    ("proof", "expected"),
    [
        (["13/01/2024"], "2024-02-01"),
        (["01/13/2024"], "2024-01-02"),
        ([], "2024"),
        (["13/1/2024", "1/13/2024"], "2024"),
    ],
)
def test_only_the_whole_column_says_whether_the_day_is_first(read, tmp_path, monkeypatch, proof, expected):
    monkeypatch.setattr(text, "BLOCK", 12_000)
    (path := tmp_path / "dates.csv").write_text(dated(*["01/02/2024 10:30"] * 900, *proof))
    (other := tmp_path / "other.csv").write_text(dated("25/12/2020"))
    for memory in (None, 100_000):
        found = read(path, other, evidence=True, task_memory=memory)
        assert Counter(row[7:9] for row in found.rows)[expected, expected] == 900
        assert ("whether the day or the month comes first: 900." in found.notes) == (expected == "2024")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://user:pw@Example.COM:8080/a?b#c", "https://:8080/a?b"),
        ("HTTP://example.com:80", "http:///"),
        ("https://example.com?a", "https:///?a"),
        ("https://example.com\\@evil.org/", "https:///@evil.org/"),
        ("https://example.com#@evil.org/", "https:///"),
        ("https://a:1@b@example.com//evil.org", "https:////evil.org"),
        ("https://[::1]:0443/a\tb\x01\x85 ü\udcff", "https:///ab%01%C2%85 ü%FF"),
        ("example.com/path", "/path"),
        ("//example.com:81/", ":81/"),
        ("example.com", ""),
    ],
)
def test_the_rule_for_urls(url, expected):
    assert hostless(url) == expected


def test_a_long_rel_still_says_that_it_is_not_followed():
    rel = rel_text(" ".join(f"a{number}" for number in range(100)) + " UGC")
    assert len(rel) <= 100
    assert rel.endswith(" ugc")


def through(texts_of, cell):
    texts = texts_of(Cells(np.frombuffer(cell + PADDING, np.uint8), np.array([0]), np.array([len(cell)])))
    texts.values.validate(full=True)
    return texts.values[int(texts.places[0])].as_py()


PIECES = [
    *(sign.encode() for sign in "/\\?#@:. aZ8\t\x01\x7f\x85\xa0ü木\u2003😀"),
    b"\xff",
    b"\xc3",
    b"\xed\xa0\x80",
    b"\xe0\x80\xaf",
]
JUNK = st.lists(st.sampled_from(PIECES), max_size=6).map(b"".join)


@given(
    st.sampled_from([b"https://a.org", b"http://a.org/", b"a.org", b"a.org/"]), st.lists(JUNK, min_size=10, max_size=20)
)
def test_kernels_follow_the_rule_for_urls_and_keep_the_host(start, endings):
    for cell in (start + ending for ending in endings):
        url = cell.decode(errors="surrogateescape")
        assert through(url_texts, cell) == hostless(url)
        assert host_of(with_host(hostless(url), "row.org") or "row.org") == "row.org"


@given(st.lists(JUNK, min_size=10, max_size=20))
@example(["木".encode() * 200, "木".encode() * 201, b"a" * 199 + b" b"])
def test_kernels_follow_the_rule_for_anchors(cells):
    for cell in cells:
        replaced = "".join(
            "\ufffd" if "\udc80" <= sign <= "\udcff" else sign for sign in cell.decode(errors="surrogateescape")
        )
        assert through(anchor_texts, cell) == tidy(replaced)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("https://bob:pw@foo.com/", "https://foo.com/"),
        ("ftp://bob@x.org:p@w&1@foo.com&cc=a@b.org", "ftp://foo.com&cc=a@b.org"),
        ("https%3A%2F%2Fu%3Ap%252Fw%40foo.com%2Fa%40b", "https%3A%2F%2Ffoo.com%2Fa%40b"),
        ("https%3a//u%3apw%40foo.com/", "https%3a//foo.com/"),
        ("https%253A%252F%252Fu%253Apw%2540foo.com", "https%253A%252F%252Ffoo.com"),
        ("https://foo.com/@bob:a@b", None),
        ("https://foo.com:8080&cc=mailto:a@b.org", None),
        ("https%3A%2F%2Ffoo.com%2Fa%3Ab%40c%20d", None),
    ],
)
def test_a_password_within_an_anchor_or_a_url_is_removed(read, text, clean):
    (row,) = read(
        f"source,target,anchor\nhttp://a.org/?from={text},http://b.org/?to={text},see {text}\n", evidence=True
    ).rows
    clean = clean or text
    assert row[2:5] == (f"http://a.org/?from={clean}", f"http://b.org/?to={clean}", f"see {clean}")


@pytest.mark.parametrize("anchor", ["Café Müller", '"Café, ""Müller"""'])
def test_texts_that_are_not_utf_8_are_counted(read, anchor):
    text = f"source,target,anchor\na.org,b.org,plain\na.org,c.org,{anchor}\nhttp://a.org/é,d.org,é\n"
    notes = read(text.encode("cp1252"), evidence=True).notes
    assert re.search(r"not UTF-8: 3, such as .*links.txt, line 3: 'Caf.*\. Save the file as UTF-8\.", notes)
    assert "UTF-8" not in read(text + "a.org,e.org,\x85\ufffd\n", evidence=True).notes
