import gzip
import json
import random
import re
import subprocess
import threading
import zipfile
import zlib
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urljoin, urlsplit

import brotli
import lxml.html
import pytest
from warcio import ArchiveIterator

from sources.warcs import record, response
from support import zstd
from wholinks.errors import InputError

PAGE = b'<p>Some text. <a href="http://b.org/">b</a>'
AB = {("a.org", "b.org")}
GOOD = response("http://a.org/", PAGE)


def independent_links(path):
    """By warcio, lxml and urllib."""
    links = set()
    with path.open("rb") as file:
        for found in ArchiveIterator(file, arc2warc=True):
            if found.rec_type not in ("response", "revisit"):
                continue
            page, headers = found.rec_headers["WARC-Target-URI"], found.http_headers
            urls = [urljoin(page, headers["Location"])] if headers.get_statuscode().startswith("3") else []
            if "html" in headers.get("Content-Type", "") and (body := found.content_stream().read()):
                tree = lxml.html.document_fromstring(body)
                base = urljoin(page, "".join(tree.xpath("(//base/@href)[1]")))
                values = tree.xpath("//*[not(self::base)]/@href | //@src | //form/@action | //object/@data")
                values += re.findall(r"(?i)url=(\S+)", " ".join(tree.xpath("//meta[@http-equiv]/@content")))
                urls += [urljoin(base, value.strip().replace(":///", "://")) for value in values]
            links |= {(urlsplit(page).hostname, urlsplit(url).hostname) for url in urls if url.startswith("http")}
    return {(source, target) for source, target in links if source != target}


@pytest.mark.real_data
def test_real_archives_agree_with_another_extraction(read, real_data):
    paths = sorted((real_data / "warc").glob("*arc*"))
    assert len(paths) == 5
    for path in paths:
        assert read(path).links == independent_links(path) != set()


def test_a_crawl_by_wget(read, tmp_path):
    pages = {
        "/": '<a href="moved">x</a> <a href="sub/">y</a> <img src="//cdn.example/a.png"> <a href="mailto:a@b.c">',
        "/sub/": '<base href="http://base.example/"><a href="leaf">z</a> <a href="https://Far.example:8/">',
    }

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            body = gzip.compress(pages.get(self.path, "<p>Moved").encode())
            self.send_response(200 if self.path in pages else 301)
            headers = {"Content-Type": "text/html", "Content-Encoding": "gzip", "Transfer-Encoding": "chunked"}
            for header in {**headers, "Connection": "close", "Location": "http://new.example/"}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(chunked(body))

    (folder := tmp_path / "crawl").mkdir()
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        urls = [f"http://127.0.0.1:{server.server_port}{path}" for path in ("/", "/sub/", "/moved")]
        command = ["wget", "-q", "--no-proxy", "--max-redirect=0", "--warc-file=site", "--warc-cdx", "-O", "../pages"]
        subprocess.run([*command, *urls], cwd=folder, check=False)
        server.shutdown()
    found = read(folder)
    assert found.links == independent_links(folder / "site.warc.gz")
    assert found.links == {("127.0.0.1", f"{name}.example") for name in ("cdn", "base", "far", "new")}
    assert found.captured == {"127.0.0.1"}


def test_what_counts_as_a_link(read):
    html = """<base href="//base.org/x/"><base href="//second.org/"><a href=relative><area href=" ht\ntp://area.org">
        <link href="\\\\link.org"><script src="//script.org">"<a href=//in-script.org>"</script>
        <!-- <a href=//no.org> -->
        <form action="//form.org"></form><object data="//object.org"></object><a href="https://b&uuml;cher.org/">
        <meta http-equiv=Refresh content="0; URL='//refresh.org/'"><a href="whatsapp://send"><a href="javascript:x">
        <a href="https://me:secret@a.org/"><a href="https:same"><p data="//no.org">http://text.org</p>"""
    found = read(
        response("https://a.org/", html)
        + response("https://moved.org/", "", "Location: //new.org/", status="301 Moved")
        + response("https://picture.org/", PAGE, media="image/png")
        + record("resource", "https://resource.org/", PAGE, media="text/html")
        + record("request", "https://asked.org/", b"GET / HTTP/1.1\r\n\r\n")
        + record("response", "dns:a.org", b"a.org. IN A 192.0.2.1", media="text/dns")
    )
    targets = ["base", "area", "link", "script", "form", "object", "xn--bcher-kva", "refresh"]
    assert found.links == {("a.org", f"{name}.org") for name in targets} | {
        ("moved.org", "new.org"),
        ("resource.org", "b.org"),
    }
    assert found.captured == {"a.org", "moved.org", "picture.org", "resource.org"} <= found.hosts
    assert (found.raw.rows, found.left_out) == (14, {"within one host": 1, "without a host": 2})
    assert "record 1: 'https://a.org/' -> 'whatsapp://send'" in found.raw.left_out["without a host"].example


def chunked(body):
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in (body[:25], body[25:], b""))


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (chunked(PAGE), ["Transfer-Encoding: chunked"]),
        (chunked(gzip.compress(PAGE)), ["Transfer-Encoding: chunked", "Content-Encoding: gzip"]),
        (gzip.compress(PAGE), ["Transfer-Encoding: chunked", "Content-Encoding: gzip"]),
        (PAGE, ["Transfer-Encoding: chunked", "Content-Encoding: gzip"]),
        (chunked(PAGE)[:-10], ["Transfer-Encoding: chunked"]),
        (gzip.compress(PAGE + random.Random(1).randbytes(900).hex().encode())[:-300], ["Content-Encoding: gzip"]),
        (brotli.compress(PAGE), ["Content-Encoding: br"]),
        (zstd.compress(PAGE), ["Content-Encoding: zstd"]),
        (zlib.compress(PAGE), ["Content-Encoding: deflate"]),
        (zlib.compress(PAGE, wbits=-15), ["Content-Encoding: deflate"]),
        (PAGE, ["Content-Encoding: UTF-8"]),
        (PAGE.decode().encode("utf-16"), []),
        (b"<div>" * 100_000 + PAGE, []),
    ],
    ids=lambda value: str(value)[:40],
)
def test_encodings_are_undone(read, body, headers):
    assert read(response("http://a.org/", body, *headers)).links == AB


def test_a_pages_character_set_decides_international_names(read):
    body = '<a href="http://пример.рф/">'.encode("cp1251")
    for page, media in (body, "text/html; charset=windows-1251"), (b"<meta charset=windows-1251>" + body, "text/html"):
        assert read(response("http://a.org/", page, media=media)).links == {("a.org", "xn--e1afmkfd.xn--p1ai")}


def test_long_and_odd_headers_are_read(read):
    block = b"HTTP/1.1 200\nSet-Cookie: %s\nno colon\nX: \xff\ncontent-type: TEXT/HTML\n\n" % (b"x" * 100_000)
    assert read(record("response", "<http://a.org/>", block + PAGE)).links == AB


def test_a_page_that_cannot_be_decoded_is_reported(read):
    found = read(response("http://x.org/", bytes(range(200)), "Content-Encoding: gzip") + GOOD)
    assert found.links == AB
    assert "could not be decoded" in found.raw.notes[0]


def arc(*pages):
    version = b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"
    text = b"filedesc://x.arc 0.0.0.0 19970101000000 text/plain %d\n%s\n" % (len(version), version)
    return text + b"".join(b"http://a.org/ 192.0.2.1 19970203040506 text/html %d\n%s\n" % (len(p), p) for p in pages)


def test_arc_wat_and_wacz(read, tmp_path):
    found = read(arc(b"HTTP/1.0 200 OK\nContent-type: text/html\n\n" + PAGE, b"<a href=//old.org>"))
    assert (found.links, found.raw.provenance["first_capture"]) == (AB | {("a.org", "old.org")}, "1997-02-03")
    html = {
        "Head": {"Base": "http://base.org/", "Scripts": [{"path": "SCRIPT@/src", "url": "x.js"}]},
        "Links": [{"path": "A@/href", "url": "http://b.org/"}, {"path": "Q@/cite", "url": "http://no.org/"}],
    }
    envelope = {
        "WARC-Header-Metadata": {
            "WARC-Type": "response",
            "WARC-Target-URI": "http://a.org/",
            "WARC-Date": "2011-01-02",
        },
        "Payload-Metadata": {"HTTP-Response-Metadata": {"Response-Message": {"Status": "200"}, "HTML-Metadata": html}},
    }
    found = read(
        record("metadata", "http://a.org/", json.dumps({"Envelope": envelope}).encode(), media="application/json")
    )
    assert (found.links, found.raw.provenance["last_capture"]) == (AB | {("a.org", "base.org")}, "2011-01-02")
    with zipfile.ZipFile(path := tmp_path / "site.wacz", "w") as bundle:
        bundle.writestr("archive/data.warc.gz", gzip.compress(GOOD))
        bundle.writestr("pages/pages.jsonl", '{"url": "http://a.org/"}')
    assert read(path).links == AB


def test_dates_choose_captures(read, inputs):
    archive = b"".join(response(f"http://{day}.org/", PAGE, day=f"2020-01-0{day}") for day in (3, 1, 4, 2))
    found = read(archive, since=date(2020, 1, 2), until=date(2020, 1, 3))
    assert found.links == {("2.org", "b.org"), ("3.org", "b.org")}
    assert [found.raw.provenance[end] for end in ("first_capture", "last_capture")] == ["2020-01-02", "2020-01-03"]
    with pytest.raises(InputError, match="no column of dates, which --since needs"):
        read(inputs / "expected.tsv", since=date(2020, 1, 2))


def test_every_damaged_archive_is_listed_and_can_be_skipped(read, tmp_path):
    other = response("http://x.org/", PAGE)
    damaged = {
        "body.warc": (other + other[:-20], "record 2: the record ends early"),
        "image.warc": (
            other + response("http://x.org/", bytes(20_000), media="image/png")[:-99],
            "record 2: the record",
        ),
        "head.warc": (other + other[:40], "record 2: .*cut short"),
        "junk.warc": (other + b"junk\r\n" + other, "record 1: .*no record follows but 'junk"),
        "stream.warc.gz": (gzip.compress(other)[:-9], "record 1: the gzip stream ends early"),
        "empty.warc": (b"", "record 1: it is empty"),
        "page.warc.gz": (b"<html>", "record 1: it is no web archive"),
        "old.arc": (arc(PAGE)[:-9], "record 2: the record ends early"),
        "site.wacz": (b"PK\x03\x04 and no more", "record 1: it cannot be unpacked"),
    }
    (folder := tmp_path / "crawl").mkdir()
    for name, (content, _) in {
        **damaged,
        "good.warc": (GOOD, ""),
        "seeds.txt": (b"x", ""),
        "a.cdx": (b"x", ""),
    }.items():
        (folder / name).write_bytes(content)
    with pytest.raises(InputError, match="--skip-damaged") as refusal:
        read(folder)
    for name, (_, cause) in damaged.items():
        assert re.search(f"{name}, {cause}", str(refusal.value))
    found = read(folder, skip_damaged=True)
    assert (found.links, found.hosts) == (AB, {"a.org", "b.org"})
    assert found.raw.provenance["skipped"] == sorted(damaged)


def test_only_new_and_changed_archives_are_read_again(read, tmp_path, monkeypatch):
    from wholinks_build.sources.archives import collection

    done, reduce = [], collection.reduce_archive
    monkeypatch.setattr(collection, "reduce_archive", lambda job: (done.append(job.member.path.name), reduce(job)))
    (folder := tmp_path / "crawl").mkdir()
    (folder / "1.warc").write_bytes(GOOD)
    first = read(folder)
    assert read(folder).raw.provenance == first.raw.provenance
    (folder / "2.warc").write_bytes(response("http://c.org/", PAGE))
    assert read(folder).links == AB | {("c.org", "b.org")}
    (folder / "2.warc").write_bytes(response("http://dd.org/", PAGE))
    assert read(folder).links == AB | {("dd.org", "b.org")}
    assert done == ["1.warc", "2.warc", "2.warc"]


def test_processes_share_one_large_archive(read, tmp_path):
    generator = random.Random(1)
    pages = [f"<a href=//{generator.randrange(50)}.org>{'text ' * 4000}</a>" for _ in range(300)]
    (path := tmp_path / "large.warc").write_bytes(
        b"".join(response(f"http://{n}.org/", p) for n, p in enumerate(pages))
    )
    found = read(path, jobs=2)
    assert (found.links, found.raw.rows, len(found.captured)) == (independent_links(path), 300, 300)
    assert len(list((tmp_path / "cache").glob("*/*.tsv"))) == 2
