import json
from datetime import date

import pytest

from sources.warcs import record, response
from support.backlinks import archive_backlinks
from wholinks_build.sources.archives import collection

HTML = """<link rel="Stylesheet alternate" href="//fonts.org/a.css"><link rel=canonical href="http://Canon.org:80">
    <link rel=profile href="//profile.org/"><script src="https://js.org/x.js?v=1#f"></script>
    <meta http-equiv=Refresh content="0; URL='//refresh.org/'">
    <a href=" https://me:secret@b.org:8443/x#top" rel="UGC nofollow  ugc"> Two <b>bold</b>\n words\x01 </a>
    <a href="//b.org/pic"><img src="/own.png" alt=""> <img src="//img.org/p.png" alt=" A  picture"></a>
    <a href="//b.org/icon"><svg><style>.a{fill:red}</style></svg>Größe (1)</a><a href="/own">own</a>
    <map><area href="//map.org/" alt="North"></map><form action="//form.org/go">Search</form>
    <iframe src="//frame.org/"></iframe><a href="mailto:a@b.org">mail</a>"""
UNCLOSED = '<p><a href="//b.org/">never closed</p> <p><a name=next></a>More</p>'
ARCHIVE = (
    response("https://a.org/page#x", HTML, day="2020-05-17")
    + response("https://a.org/page", HTML, day="2019-01-02")
    + response("http://c.org/", '<base href="//base.org/x/y"><a href="../z?q">up</a><a href="#top">top</a>')
    + response("http://moved.org/a", "", "Location: //new.org/b", "Refresh: 5; url=http://late.org", status="301 Moved")
)


def test_what_a_page_says_of_its_links(read, tmp_path):
    (path := tmp_path / "a.warc").write_bytes(ARCHIVE)
    found = read(path, evidence=True)
    assert found.backlinks == archive_backlinks(path)
    assert {key[3:] for key in found.backlinks} == {
        ("https://fonts.org/a.css", "", "resource", "alternate stylesheet"),
        ("http://canon.org/", "", "link", "canonical"),
        ("https://profile.org/", "", "resource", "profile"),
        ("https://js.org/x.js?v=1", "", "resource", ""),
        ("https://refresh.org/", "", "redirect", ""),
        ("https://b.org:8443/x", "Two bold words", "link", "nofollow ugc"),
        ("https://b.org/pic", "A picture", "link", ""),
        ("https://img.org/p.png", "A picture", "resource", ""),
        ("https://b.org/icon", "Größe (1)", "link", ""),
        ("https://map.org/", "North", "link", ""),
        ("https://form.org/go", "", "link", ""),
        ("https://frame.org/", "", "resource", ""),
        ("http://base.org/z?q", "up", "link", ""),
        ("http://base.org/x/y", "top", "link", ""),
        ("http://new.org/b", "", "redirect", ""),
        ("http://late.org/", "", "redirect", ""),
    }
    assert set(found.backlinks.values()) == {("2019-01-02", "2020-05-17"), ("2020-05-17", "2020-05-17")}
    plain = read(path)
    assert (found.links, found.captured, found.left_out) == (plain.links, plain.captured, plain.left_out)
    assert not plain.raw.backlinks
    assert "--evidence keeps that, and publishes it" in plain.notes
    assert {row[7] for row in read(path, evidence=True, until=date(2019, 12, 31)).rows} == {"2019-01-02"}


@pytest.mark.real_data
def test_real_archives_agree_with_another_extraction(read, real_data):
    paths = [real_data / "archive-org-2008.warc.gz", *sorted((real_data / "warc").glob("*arc*"))]
    found, expected = read(*paths, evidence=True), archive_backlinks(*paths)
    assert len(expected) > 400
    assert found.backlinks == expected
    assert found.links == {key[:2] for key in expected}


@pytest.mark.parametrize("evidence", [False, True])
@pytest.mark.parametrize("kinds", [("link",), ("resource", "redirect")])
def test_kinds_choose_references(read, tmp_path, kinds, evidence):
    (path := tmp_path / "a.warc").write_bytes(ARCHIVE)
    read(path)
    found = read(path, kinds=kinds, evidence=evidence)
    expected = {key: dates for key, dates in archive_backlinks(path).items() if key[5] in kinds}
    assert found.links == {key[:2] for key in expected}
    assert found.hosts == {key[1] for key in expected} | {"a.org", "c.org", "moved.org"}
    assert found.backlinks == (expected if evidence else {})
    assert found.left_out["of another kind than --kinds"] == 14


def test_a_link_that_is_never_closed_counts_once(read):
    assert [row[4] for row in read(response("http://a.org/", UNCLOSED), evidence=True).rows] == ["never closed"]


def test_wat_and_odd_records(read):
    html = {
        "Head": {
            "Scripts": [{"path": "SCRIPT@/src", "url": "//js.org/x.js"}],
            "Metas": [{"name": "x"}, {"http-equiv": "refresh", "content": "0;url=//r.org"}],
        },
        "Links": [
            {"path": "A@/href", "url": "/own\0//no.org"},
            {"path": "A@/href", "url": "http://b.org/?a&amp;b", "text": "Q &amp; A\ud800", "rel": "nofollow"},
            {"path": "IMG@/src", "url": "http://i.org/", "alt": "logo"},
        ],
    }
    envelope = {
        "WARC-Header-Metadata": {"WARC-Target-URI": "http://a.org/", "WARC-Date": "2011-01-02"},
        "Payload-Metadata": {"HTTP-Response-Metadata": {"HTML-Metadata": html}},
    }
    archive = record("metadata", "http://a.org/", json.dumps({"Envelope": envelope}).encode(), media="application/json")
    archive += response("http://a.org/_", "", "Location: http://raw.org/ü", status="302 x", day="never").replace(
        b"org/_", b"org/\xe9"
    )
    archive += response(
        "http://a.org/", f"<a href=//long.org/{'x' * 9000}>long</a>" + "<div>" * 60_000 + "<a href=//z.org>z"
    )
    found = read(archive, evidence=True)
    assert {row[2:8] for row in found.rows} == {
        ("http://a.org/", "http://b.org/?a&b", "Q & A\ufffd", "link", "nofollow", "2011-01-02"),
        ("http://a.org/", "http://i.org/", "logo", "resource", "", "2011-01-02"),
        ("http://a.org/", "http://js.org/x.js", "", "resource", "", "2011-01-02"),
        ("http://a.org/", "http://r.org/", "", "redirect", "", "2011-01-02"),
        ("http://a.org/%E9", "http://raw.org/ü", "", "redirect", "", None),
        ("http://a.org/", None, "long", "link", "", "2020-05-17"),
        ("http://a.org/", "http://z.org/", "z", "link", "", "2020-05-17"),
    }
    assert "missing or odd: 1," in found.notes
    assert "longer than 4,096 bytes: 1." in found.notes


def test_the_cache_holds_pages_only_when_asked(read, tmp_path, monkeypatch):
    def cached():
        return b"".join(file.read_bytes() for file in (tmp_path / "cache").rglob("*.*"))

    done, reduce = [], collection.reduce_archive
    monkeypatch.setattr(collection, "reduce_archive", lambda job: (done.append(job.evidence), reduce(job)))
    (path := tmp_path / "a.warc").write_bytes(ARCHIVE)
    assert read(path).raw.left_out["without a host"].example.endswith("-> 'mailto:a@b.org'")
    assert read(path).raw.left_out["without a host"].example.endswith("a.warc, record 1")
    assert b"a.org" in cached()
    assert b"/" not in cached()
    assert read(path, evidence=True).backlinks == read(path, evidence=True).backlinks != {}
    assert done == [False, True]
    assert b"secret" not in cached()
    assert {folder.stat().st_mode & 0o777 for folder in (tmp_path / "cache").iterdir() if folder.is_dir()} == {0o700}
