"""Reads the captures in the records of a WARC, WAT or ARC stream."""

import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial

from fastwarc.stream_io import BrotliReader, GzipReader, WarcReader, ZstdReader
from fastwarc.warc import HeaderMap, WarcRecord
lazy from warcio.bufferedreaders import ChunkedDataReader

from wholinks.errors import quoted
from wholinks_build.sources.archives.framing import TOO_LARGE, DamageError, Record, records
from wholinks_build.sources.archives.references import References
from wholinks_build.sources.limits import LARGEST_PAGE, LONGEST_HEADERS, MIB

_HTML = ("text/html", "application/xhtml+xml")
_WEB = ("http:", "https:")
_CAPTURES = ("response", "resource", "revisit")
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.A)
_HTTP_RECORD = b"WARC/1.1\r\nWARC-Type: response\r\nContent-Type: application/http\r\nContent-Length: %d\r\n\r\n"
_DECOMPRESSORS: dict[str, Callable[[io.BytesIO], WarcReader]] = {
    "gzip": GzipReader,
    "x-gzip": GzipReader,
    "deflate": partial(GzipReader, zlib=True),
    "br": BrotliReader,
    "zstd": ZstdReader,
}
_GZIP_START = b"\x1f\x8b"
_REPLY = re.compile(rb"(?i)[\r\n]*(HTTP/)")
# A proxy's answer to CONNECT is one too.
_INTERIM = re.compile(rb"(?i)HTTP/[0-9.]+ +(?:1[0-9]{2}|200 Connection established)\b")
_MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")
_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_USUAL_HEADERS = 8 << 10
_MOST_ENCODINGS = 3
_DECOMPRESSED_PIECE = 64 << 10
_RAW_DEFLATE = -zlib.MAX_WBITS
_GOLDEN_RATIO = 0x9E3779B1


@dataclass(frozen=True)
class Capture:
    url: str
    day: str
    """As YYYY-MM-DD, or empty if the record gives none."""
    references: References | None
    """None if the response cannot be decoded. That is the server's fault, and no damage to the archive."""


class Captures:
    """Of every `shares` records, only the one numbered `share` is looked into."""

    def __init__(self, stream: io.BufferedReader, share: int, shares: int) -> None:
        self.record = 1
        """The number of the record that is being read."""
        self.mended = 0
        self.first_mended = ""
        """Its number and its flaw."""
        self._stream, self._share, self._shares = stream, share, shares

    def __iter__(self) -> Iterator[Capture]:
        for record in records(self._stream):
            is_mine = self._is_mine()
            capture = _capture(record) if is_mine else None
            record.finish()
            if is_mine and record.flaw:
                self.mended += 1
                self.first_mended = self.first_mended or f"{self.record}: {record.flaw}"
            if capture:
                yield capture
            self.record += 1

    def _is_mine(self) -> bool:
        # By a hash, since requests and responses alternate.
        hashed = (self.record * _GOLDEN_RATIO) >> 16
        return hashed % self._shares == self._share


def _capture(record: Record) -> Capture | None:
    if record.kind in _CAPTURES and _is_web(record.url):
        return Capture(
            record.url, _day(record.date), _resource(record) if record.kind == "resource" else _response(record)
        )
    if record.kind == "metadata" and record.media.startswith("application/json"):
        return _wat(record.page())
    return None


def _is_web(url: str) -> bool:
    return url[: len("https:")].lower().startswith(_WEB)


def _day(stamp: object) -> str:
    try:
        return date.fromisoformat(str(stamp).replace("-", "")[:8]).isoformat()
    except ValueError:
        return ""


def _resource(record: Record) -> References | None:
    references = References()
    if record.media.lower().startswith(_HTML):
        if (page := _unmarked_gzip_undone(record.page(), record)) is None:
            return None
        references.add_html(page, _charset(record.media))
    return references


def _charset(media: str) -> str | None:
    return found[1] if (found := _CHARSET.search(media.lower())) else None


def _http_headers(head: bytes) -> HeaderMap:
    """In a record of their own, so that a fault in them cannot stop the archive's reader."""
    record = WarcRecord.from_bytes(_HTTP_RECORD % len(head) + head)
    record.parse_http(auto_decode="none", max_header_len=LONGEST_HEADERS, quirks_mode=True)
    return record.http_headers


def _response(record: Record) -> References | None:
    references = References()
    message = record.read(_USUAL_HEADERS)
    if not (reply := _REPLY.match(message)):
        if _MARKUP_START.match(message):  # HTTP/0.9 had no headers.
            references.add_html(message + record.page(), None)
        return references
    if reply[0] != b"HTTP/":
        record.flaw = "an odd start of a reply"
    head, body = _final_reply(message[reply.start(1) :], record)
    try:
        headers = _http_headers(head)
    except OSError:
        return None
    references.add_headers(
        headers.status_code or 0, _url_header(headers, b"Location"), _url_header(headers, b"Refresh")
    )
    media = (headers.get("Content-Type") or "").lower()
    if media.startswith(_HTML) or (not media and _starts_as_markup(body, headers, record)):
        if (page := _decoded(body + record.page(), headers, record)) is None:
            return references if references.redirects else None
        references.add_html(page, _charset(media))
    return references


def _url_header(headers: HeaderMap, name: bytes) -> str:
    """As UTF-8, like browsers."""
    return (headers.get_bytes(name) or b"").decode(errors="surrogateescape")


def _starts_as_markup(body: bytes, headers: HeaderMap, record: Record) -> bool:
    """Only its start is decoded, since a body of no stated type may be a large download."""
    flaw = record.flaw
    start = _decoded(body[:_USUAL_HEADERS], headers, record)
    record.flaw = flaw
    return start is not None and _MARKUP_START.match(start) is not None


def _final_reply(message: bytes, record: Record) -> tuple[bytes, bytes]:
    """The headers, past any such as `100 Continue`, and as much of the body as was read with them."""
    if _INTERIM.match(message) or not _END_OF_HEADERS.search(message):
        message += record.read(LONGEST_HEADERS - len(message))
    start = 0
    while end := _END_OF_HEADERS.search(message, start):
        following = _REPLY.match(message, end.end())
        if not (following and _INTERIM.match(message, start)):
            return b"HTTP" + message[start + len("HTTP") : end.end()], message[end.end() :]
        start, record.flaw = following.start(1), "an interim reply"
    if record.left:
        raise DamageError(f"the HTTP headers are longer than the limit of {LONGEST_HEADERS // MIB} MiB.")
    return message[start:] + record.finish(), b""


def _decoded(body: bytes, headers: HeaderMap, record: Record) -> bytes | None:
    if "chunked" in (headers.get("Transfer-Encoding") or "").lower():
        body = _unchunked(body)
    encodings = (headers.get("Content-Encoding") or "").lower().replace(",", " ").split()
    for encoding in reversed(encodings[:_MOST_ENCODINGS]):
        if body and encoding != "identity":
            if (page := _decompressed(body, encoding)) is None:
                return None
            body = page
    return _unmarked_gzip_undone(body, record)


def _unmarked_gzip_undone(body: bytes, record: Record) -> bytes | None:
    """No page begins with these bytes."""
    if not body.startswith(_GZIP_START):
        return body
    page = _decompressed(body, "gzip")
    if page is not None:
        record.flaw = "a gzipped page with no header that says so"
    return page


def _unchunked(body: bytes) -> bytes:
    """warcio's reader takes a body that is cut short, or whose chunks the crawler has joined already."""
    return bytes(ChunkedDataReader(io.BytesIO(body)).read())


def _decompressed(body: bytes, encoding: str) -> bytes | None:
    """As much of the page as there is. Crawlers often undo an encoding and keep the header that names it."""
    page = bytearray()
    with suppress(OSError, KeyError):
        reader = _DECOMPRESSORS[encoding](io.BytesIO(body))
        while len(page) <= LARGEST_PAGE and (more := reader.read(_DECOMPRESSED_PIECE)):
            page += more
    if not page and encoding == "deflate":
        with suppress(zlib.error):  # Some servers leave out the zlib wrapper.
            page += zlib.decompressobj(_RAW_DEFLATE).decompress(body, LARGEST_PAGE + 1)
    if len(page) > LARGEST_PAGE:
        raise DamageError(TOO_LARGE)
    if page:
        return bytes(page)
    return body if _is_markup(body) else None


def _is_markup(page: bytes) -> bool:
    return re.match(rb"[^\x00-\x08<]{0,1024}<[!?a-zA-Z]", page) is not None


def _wat(text: bytes) -> Capture | None:
    if b'"Envelope"' not in text:
        return None
    try:
        envelope = json.loads(text.decode(errors="replace"))["Envelope"]
        header = envelope.get("WARC-Header-Metadata") or envelope.get("ARC-Header-Metadata") or {}
        url = (header.get("WARC-Target-URI") or header.get("Target-URI") or "").strip("<> ")
        is_capture = header.get("WARC-Type", "response") in _CAPTURES
        if not is_capture or not _is_web(url):
            return None
        references = References()
        references.add_wat(envelope.get("Payload-Metadata", {}).get("HTTP-Response-Metadata", {}))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise DamageError(f"it is not a valid WAT record: {quoted(error)}.") from None
    return Capture(url, _day(header.get("WARC-Date") or header.get("Date")), references)
