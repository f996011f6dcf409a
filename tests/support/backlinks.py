"""Backlinks as other libraries find them, and as a generated export holds them.

Each function gives {(linker, target, source_url, target_url, anchor, kind, rel): (first_seen, last_seen)}.
"""

import csv
import random
import re
import unicodedata
from datetime import date, timedelta
from urllib.parse import urljoin, urlsplit

import lxml.html
from warcio import ArchiveIterator

PORTS = {"http": 80, "https": 443, "ftp": 21}
DOCUMENT_RELS = {"alternate", "amphtml", "author", "bookmark", "canonical", "contents", "copyright", "first", "help"}
DOCUMENT_RELS |= {"home", "index", "last", "license", "me", "next", "prev", "previous", "privacy-policy", "publisher"}
DOCUMENT_RELS |= {"related", "shortlink", "start", "terms-of-service", "up"}


def host_and_url(url):
    """Without a password, a default port or a fragment. Both are None if it names no host."""
    url = url.partition("#")[0]
    parts = urlsplit(url)
    if parts.scheme not in PORTS or not parts.hostname:
        return None, None
    host = parts.hostname.removesuffix(".").encode("idna").decode()
    port = f":{parts.port}" if parts.port not in (None, PORTS[parts.scheme]) else ""
    return host, f"{parts.scheme}://{host}{port}{parts.path or '/'}{'?' * ('?' in url)}{parts.query}"


def tidy(anchor):
    kept = "".join(sign for sign in anchor if sign.isspace() or unicodedata.category(sign) != "Cc")
    return re.sub(r"\s+", " ", kept).strip()[:200].strip()


def add(backlinks, page, url, anchor, kind, rels, first, last):
    (linker, page), (target, url) = host_and_url(page), host_and_url(url)
    if linker and target and linker != target:
        key = (linker, target, page, url, tidy(anchor), kind, " ".join(sorted(set(rels))))
        known_first, known_last = backlinks.get(key, (None, None))
        backlinks[key] = (
            min(filter(None, (first, known_first)), default=None),
            max(filter(None, (last, known_last)), default=None),
        )


def archive_backlinks(*paths):
    """By warcio, lxml and urllib."""
    backlinks = {}
    for path in paths:
        with path.open("rb") as file:
            for record in ArchiveIterator(file, arc2warc=True):
                if record.rec_type in ("response", "revisit") and record.http_headers:
                    page, day = record.rec_headers["WARC-Target-URI"], record.rec_headers["WARC-Date"][:10]
                    for url, anchor, kind, rels in references(record, page):
                        add(backlinks, page, url, anchor, kind, rels, day, day)
    return backlinks


def resolved(base, url):
    url = re.sub(r"[\t\r\n]", "", url.strip()).replace(":///", "://")
    return url if urlsplit(url).scheme and urlsplit(url).netloc else urljoin(base, url)


def refreshed(content):
    return re.findall(r"""(?i)url=['"]?([^'"]+)""", content)


def references(record, page):
    headers = record.http_headers
    moved = [headers["Location"]] if headers.get_statuscode().startswith("3") and headers.get("Location") else []
    for url in moved + refreshed(headers.get("Refresh", "")):
        yield resolved(page, url), "", "redirect", []
    media = headers.get("Content-Type", "")
    if "html" not in media or not (body := record.content_stream().read()).strip():
        return
    charset = re.search(r"charset=([\w-]+)", media) or re.search(
        r"charset=[\"']?([\w-]+)", body[:1024].decode("latin-1")
    )
    encoding = charset[1].lower().replace("iso-8859-1", "cp1252") if charset else "utf-8"
    text = body.decode(encoding, "replace").encode()
    tree = lxml.html.document_fromstring(text, lxml.html.HTMLParser(encoding="utf-8"))
    base = resolved(page, "".join(tree.xpath("(//base/@href)[1]")))
    for value in tree.xpath("//*[not(self::base)]/@href | //@src | //form/@action | //object/@data"):
        element = value.getparent()
        rels = element.get("rel", "").lower().replace(",", " ").split()
        yield resolved(base, value), anchor_of(element), kind_of(element.tag, value.attrname, rels), rels
    for meta in tree.iter("meta"):
        if meta.get("http-equiv", "").lower() == "refresh":
            yield from ((resolved(base, url), "", "redirect", []) for url in refreshed(meta.get("content", "")))


def anchor_of(element):
    if element.tag != "a":
        return element.get("alt", "") if element.tag in ("img", "area") else ""
    text = "".join(element.xpath(".//text()[not(parent::script or parent::style)]"))
    return next((each for each in (text, *element.xpath(".//img/@alt")) if each.strip()), "")


def kind_of(tag, attribute, rels):
    if tag == "link":
        return "link" if DOCUMENT_RELS & set(rels) and not {"stylesheet", "icon"} & set(rels) else "resource"
    return "link" if attribute in ("href", "action") and tag not in ("image", "use", "script") else "resource"


EXPORT_COLUMNS = ["Referring page title", "Referring page URL", "Domain rating", "Target URL", "Anchor", "Type"]
EXPORT_COLUMNS += ["Nofollow", "UGC", "Sponsored", "Lost status", "First seen", "Last seen"]
EXPORT_KINDS = {"text": "link", "image": "link", "form": "link", "frame": "resource", "redirect": "redirect"}
EXPORT_TARGETS = ["example.com", "www.example.com", "shop.example.org"]
ANCHORS = ["Example", "read more", "", " two\n lines ", 'the "best", really', "Größe 木", "=1+1", "<b>x</b>", "a\x1bb"]
ANCHORS += ["long " * 60]


def write_export(path, rows=2000, linkers=60, seed=1, **dialect):
    """Writes a backlink export with Ahrefs' columns and awkward cells, and gives its backlinks.

    The first linker has about a quarter of the rows. Some rows repeat with other dates, and some give no link.
    """
    generator = random.Random(seed)
    pick = generator.choice
    hosts = [f"{pick(['', 'www.', 'blog.'])}linker{number // 2}.{pick(['com', 'co.uk'])}" for number in range(linkers)]
    ratings = {host: generator.randrange(100) for host in [*hosts, *EXPORT_TARGETS]}
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, **dialect)
        writer.writerow(EXPORT_COLUMNS)
        for _ in range(rows):
            host = pick(EXPORT_TARGETS) if generator.random() < 0.02 else hosts[int(linkers * generator.random() ** 3)]
            origin = pick([*[f"https://{host}"] * 6, f"http://{host}:80", f"HTTPS://me:secret@{host.upper()}:8443"])
            page = origin + pick(["", "/", "/über", f"/post/{generator.randrange(rows)}", "/a?b=c,d#comments"])
            url = f"https://{pick(EXPORT_TARGETS)}{pick(['', '/', '/pricing', '/docs/start#top', '?ref=1'])}"
            first = date(2020, 1, 1) + timedelta(generator.randrange(1000))
            last = first + timedelta(generator.randrange(500))
            for _ in range(pick([1, 1, 1, 2])):
                flags = [str(generator.random() < share).lower() for share in (0.3, 0.05, 0.05)]
                kind, lost = pick([*EXPORT_KINDS, *["text"] * 8]), pick([*[""] * 20, "removedfromhtml"])
                cells = ["A title, with a comma", page, ratings[host], url, pick(ANCHORS), kind, *flags, lost]
                writer.writerow([*cells, f"{first} 09:30:00", f"{last} 23:00:01"])
                if generator.random() < 0.1:
                    writer.writerow([*cells, f"{first - timedelta(40)} 09:30:00", ""])
    return export_backlinks(path, **dialect)


def export_rows(path, **dialect):
    with path.open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file, **dialect) if not row["Lost status"]]


def export_backlinks(path, **dialect):
    """By the csv module and urllib."""
    backlinks = {}
    for row in export_rows(path, **dialect):
        rels = [name.lower() for name in ("Nofollow", "UGC", "Sponsored") if row[name] == "true"]
        link = row["Referring page URL"], row["Target URL"], row["Anchor"], EXPORT_KINDS[row["Type"]]
        add(backlinks, *link, rels, row["First seen"][:10], row["Last seen"][:10])
    return backlinks
