"""Files in the shapes of real ones that are easily misread."""

import gzip
import json
import zipfile

import pytest
import zstandard

import wholinks
from sources.warcs import record, response
from support.graphs import run
from wholinks.errors import InputError

A, B, C = "a.example.com", "b.example.org", "c.example.net"
ARCHIVED = {(A, "to.example.org"), ("b.example.com", "to.example.org")}
PAGE = b'<p>Some text. <a href="http://b.org/">'
RIGHT = {
    "numbered.csv": {(A, B), (C, B)},
    "moz.csv": {(A, B), (C, B)},
    "graph.gml": {(A, B), (B, C)},
    "graph.gexf": {(A, B)},
    "advertools.jl": {(A, B), (A, C)},
    "cr-in-url.csv": {(A, B), (A, C)},
    "stray-comma.gdf": {(A, B)},
    "entities.wat": ARCHIVED,
    "interim-100.warc": ARCHIVED,
    "lf-only.warc": ARCHIVED,
    "length-short.warc.gz": ARCHIVED,
    "length-short.arc.gz": ARCHIVED,
}
REFUSED = {
    "link-backlink.csv": "which way the links run.*--columns",
    "symmetric.mtx": "undirected",
    "friends.yml": "no link list.*looks like YAML",
    "domain-list.tsv": "no link list.*looks like a table",
}
MENDED = {"interim-100.warc": 1, "lf-only.warc": 2, "length-short.warc.gz": 1, "length-short.arc.gz": 1}


def mended(found):
    notes = [note for note in found.raw.notes if "mended" in note]
    return int(notes[0].split(": ")[1].split(",")[0]) if notes else 0


def test_no_sample_lacks_a_test(inputs):
    apart = {"semrush-refdomains.csv", "dictionary.warc.zst"}
    assert {path.name for path in (inputs / "mend").iterdir()} == RIGHT.keys() | REFUSED.keys() | apart


@pytest.mark.parametrize("name", RIGHT)
def test_each_sample_gives_its_links(read, inputs, name):
    found = read(inputs / "mend" / name)
    assert (found.links, found.hosts) == (RIGHT[name], {host for link in RIGHT[name] for host in link})
    assert mended(found) == MENDED.get(name, 0)
    assert "without a host" not in found.left_out
    assert found.left_out.get("with too many cells", 0) == (name == "stray-comma.gdf")


@pytest.mark.parametrize("target", [None, "example.com"])
@pytest.mark.parametrize("name", sorted(REFUSED.keys() - {"link-backlink.csv"}))
def test_what_is_no_link_list_is_refused_and_offered_no_target(read, inputs, name, target):
    with pytest.raises(InputError, match=f"{name}: .*{REFUSED[name]}") as refusal:
        read(inputs / "mend" / name, target=target)
    assert "--target" not in str(refusal.value)


def test_a_header_that_reads_both_ways_needs_columns(read, inputs):
    with pytest.raises(InputError, match=REFUSED["link-backlink.csv"]):
        read(inputs / "mend/link-backlink.csv")
    links = read(inputs / "mend/link-backlink.csv", columns=("link", "backlink")).links
    assert links == {("a.example.org", "www.example.com"), ("b.example.net", "www.example.com")}


@pytest.mark.parametrize("text", ["#,Ziel,Quelle\n1,b.org,a.org\n", "# target source\nb.org a.org 3\n"])
def test_a_header_behind_a_comments_sign_is_not_ignored(read, text):
    with pytest.raises(InputError, match="--columns"):
        read(text)


@pytest.mark.parametrize("columns", [[], ["--columns", "Domain"]])
def test_referring_domains(inputs, tmp_path, columns):
    source = inputs / "mend/semrush-refdomains.csv"
    done = run("build", source, "-o", tmp_path / "site", "--target", "example.com", *columns)
    assert f"from 'Domain' to --target, such as {source}, line 2: 'a.example.org' -> 'example.com'" in done.stderr
    linkers = {row.host for row in wholinks.open(tmp_path / "site").inbound("example.com")}
    assert linkers == {"a.example.org", "b.example.net"}


def test_a_list_of_hosts_is_offered_a_target(read, inputs):
    for source in inputs / "mend/semrush-refdomains.csv", "a.org\nb.org\n", "1,a.org\n2,b.org\n":
        with pytest.raises(InputError, match="--target HOST"):
            read(source)


def test_the_summary_names_each_pair_of_columns_with_a_link_that_was_used(read, tmp_path):
    texts = ["to,from,lost\nx.org,y.org,true\nb.org,a.org,\n", "to,from\nd.org,c.org\n", "7 e.org f.org\n"]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.txt").write_text(text)
    assert read(*sorted(tmp_path.glob("*.txt"))).raw.notes == [
        f"Links run from 'from' to 'to', such as {tmp_path}/0.txt, line 3: 'a.org' -> 'b.org'.",
        f"Links run from column 2 to column 3, such as {tmp_path}/2.txt, line 1: 'e.org' -> 'f.org'.",
    ]


def test_advertools_in_any_table(read):
    links = "mailto:x@y.org@@https://b.org/@@images/logo@@https://c.org@@https://d.org/@@@https://e.org/"
    pages = [{"url": "https://a.org/", "links_url": links, "img_src": "https://i.org/1@@https://j.org/2"}]
    pages.append({"url": "https://bare.org/"})
    lines = "\n".join(map(json.dumps, pages))
    for text in lines, f"url,links_url\nhttps://a.org/,{links}\nhttps://bare.org/,\n":
        found = read(text)
        assert (found.links, found.left_out) == ({("a.org", f"{x}.org") for x in "bcde"}, {"without a host": 2})
    assert read(lines, columns=("url", "img_src")).links == {("a.org", "i.org"), ("a.org", "j.org")}


def test_two_urls_in_a_cell_do_not_fuse_into_a_host(read):
    found = read('source,target\na.org,"http://b.\torg/"\na.org,"http://c.org\nhttp://d.org"\na.org,"e.org\nf.org"\n')
    assert (found.links, found.left_out) == ({("a.org", "b.org")}, {"without a host": 2})


def test_a_zips_directory_is_parsed_once(read, tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "many.zip", "w", zipfile.ZIP_DEFLATED) as bundle:
        for number in range(50):
            bundle.writestr(f"{number}.csv", f"source,target\n{number}.org,b.org\n")
    opened, real = [], zipfile.ZipFile
    monkeypatch.setattr(zipfile, "ZipFile", lambda *given: opened.append(1) or real(*given))
    assert (read(path).links, len(opened)) == ({(f"{number}.org", "b.org") for number in range(50)}, 1)


def with_length_off(content, by):
    head, _, rest = content.partition(b"Content-Length: ")
    length, _, rest = rest.partition(b"\r")
    return b"%sContent-Length: %d\r%s" % (head, int(length) + by, rest)


def three_records(by, at):
    records = [response(f"http://{number}.org/", PAGE) for number in range(3)]
    records[at] = with_length_off(records[at], by)
    return b"".join(records)


@pytest.mark.parametrize("at", [0, 2])
@pytest.mark.parametrize("by", [-16, -2, -1, 1, 4])
def test_a_length_that_is_a_little_off_loses_not_even_the_last_link(read, by, at):
    found = read(three_records(by, at))
    assert (found.links, mended(found)) == ({(f"{number}.org", "b.org") for number in range(3)}, 1)


@pytest.mark.parametrize("by", [-40, -17, 5, 9, 60, 200])
def test_a_length_that_could_hide_a_record_is_damage(read, by):
    with pytest.raises(InputError, match="record 1: where its length says that it ends"):
        read(three_records(by, 0))


def test_an_arc_length_never_eats_the_next_url(read, inputs):
    whole = gzip.decompress((inputs / "mend/length-short.arc.gz").read_bytes())
    assert read(whole.replace(b" 107\n", b" 109\n")).links == ARCHIVED
    with pytest.raises(InputError, match="record 2: its length reaches into the next record"):
        read(whole.replace(b" 107\n", b" 110\n"))


@pytest.mark.parametrize("name", ["lf-only.warc", "length-short.warc.gz", "length-short.arc.gz"])
def test_a_flawed_archive_that_is_cut_short_is_refused(read, inputs, name):
    content = (inputs / "mend" / name).read_bytes()
    content = gzip.decompress(content) if name.endswith(".gz") else content
    second = content.rindex(b"WARC/1.0" if "warc" in name else b"http://b.example.com/")
    for length in range(second + 1, len(content.rstrip()), 7):
        with pytest.raises(InputError, match="cut short"):
            read(content[:length])


@pytest.mark.parametrize(
    "content",
    [
        response("http://a.org/", gzip.compress(PAGE)),
        record("resource", "http://a.org/", gzip.compress(PAGE), media="text/html"),
        record(
            "response",
            "http://a.org/",
            b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" * 300 + b"HTTP/1.1 301 Moved\nLocation: //b.org\n\n",
        ),
    ],
)
def test_flawed_responses_give_their_links_and_are_counted(read, content):
    found = read(content)
    assert (found.links, mended(found)) == ({("a.org", "b.org")}, 1)


def test_zstd_with_a_dictionary(read, inputs):
    content = (inputs / "mend/dictionary.warc.zst").read_bytes()
    links = read(content).links
    assert (len(links), {source for source, _ in links}) == (300, {"s.example"})
    end = 8 + int.from_bytes(content[4:8], "little")

    def with_dictionary(dictionary):
        return content[:4] + len(dictionary).to_bytes(4, "little") + dictionary + content[end:]

    assert read(with_dictionary(zstandard.compress(content[8:end]))).links == links
    for length in 6, end - 1, len(content) - 1:
        with pytest.raises(InputError, match="cut short"):
            read(content[:length])
    with pytest.raises(InputError, match="dictionary is over the limit of 8 MiB"):
        read(with_dictionary(zstandard.compress(bytes(9 << 20))))


@pytest.mark.parametrize("title", ["", "me.com\n\n", "Report for,www.me.com\n", "Target,me.com\nDate,2020\n"])
@pytest.mark.parametrize("columns", [None, ("Domain",)])
def test_titles_and_sums_around_a_list_of_linkers(read, title, columns):
    rows = "Domain,DR,Lost\na.com,5,\nb.com,5,\ngone.com,5,2020-01-01\nTotal,15,\n"
    assert read(title + rows, target="me.com", columns=columns).links == {("a.com", "me.com"), ("b.com", "me.com")}


def test_addresses_beside_a_list_of_linkers_are_no_targets(read):
    assert read("a.com,1.2.3.1\nb.com,1.2.3.2\n", target="me.com").links == {("a.com", "me.com"), ("b.com", "me.com")}


@pytest.mark.parametrize("form", ["{} {} {{}}", "{} {} {{'weight': 3}}", "{} -> {}", "{} {} /about", "{} {} «home»"])
def test_pairs_with_more_on_their_line(read, form):
    links = {(A, B), (B, C), (C, A)}
    assert read("".join(form.format(*link) + "\n" for link in links)).links == links


def test_an_adjacency_list_is_not_read_as_pairs(read):
    with pytest.raises(InputError, match="more than two columns"):
        read("a.com b.com\nb.com c.org\nc.org d.net\nd.net a.com b.com c.org\n")


def test_joined_links_in_any_column(read):
    line = json.dumps({"url": f"https://{A}/", "nav_links_url": f"https://{B}/@@https://{C}/"})
    assert read(line + "\n", columns=("url", "nav_links_url")).links == {(A, B), (A, C)}


@pytest.mark.parametrize(
    "message",
    [
        b"HTTP/1.1 100 Continue\r\n\r\n\r\nHTTP/1.1 200 OK\r\n\r\n" + PAGE,
        b"HTTP/1.0 200 Connection established\r\n\r\nHTTP/1.1 200 OK\r\n\r\n" + PAGE,
        b"\r\nHTTP/1.1 200 OK\r\n\r\n" + PAGE,
        b"http/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + PAGE,
        b"HTTP/1.1 200 OK\r\n\r\n\xef\xbb\xbf" + PAGE,
        b"HTTP/1.1 200 OK\r\n\r\n" + gzip.compress(PAGE, mtime=0),
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(PAGE, mtime=0),
    ],
    ids=["interim", "proxy", "empty line", "lower case", "byte-order mark", "bare gzip", "gzip of no type"],
)
def test_a_page_behind_an_odd_reply_keeps_its_links(read, message):
    assert read(record("response", "http://a.org/", message)).links == {("a.org", "b.org")}
