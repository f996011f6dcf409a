"""Reads the captures of a WARC, WAT or ARC stream, and notices where one is damaged."""

import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

from fastwarc.stream_io import BrotliReader, GzipReader, WarcReader, ZstdReader
from fastwarc.warc import ArchiveIterator, HeaderMap, WarcRecord, WarcRecordType

from wholinks.errors import quoted
from wholinks_build.sources.archives.references import References
from wholinks_build.sources.limits import LARGEST_PAGE, LONGEST_HEADERS, MIB

_HTML = ("text/html", "application/xhtml+xml")
_WEB = ("http:", "https:")
_CAPTURES = (WarcRecordType.response, WarcRecordType.resource, WarcRecordType.revisit)
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.A)
_HTTP_RECORD = b"WARC/1.1\r\nWARC-Type: response\r\nContent-Type: application/http\r\nContent-Length: %d\r\n\r\n"
_DECOMPRESSORS: dict[str, Callable[[io.BytesIO], WarcReader]] = {
    "gzip": GzipReader,
    "x-gzip": GzipReader,
    "deflate": partial(GzipReader, zlib=True),
    "br": BrotliReader,
    "zstd": ZstdReader,
}
_ARC_START = b"filedesc://"
_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_USUAL_HEADERS = 8 << 10
_MOST_ENCODINGS = 3
_DECOMPRESSED_PIECE = 64 << 10
_RAW_DEFLATE = -zlib.MAX_WBITS
_GOLDEN_RATIO = 0x9E3779B1
_CUT_SHORT = "the record ends early: the archive is cut short."
_TOO_LARGE = f"the page is larger than the limit of {LARGEST_PAGE // MIB} MiB."


class DamageError(Exception):
    """The archive cannot be read to its end."""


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
        self._stream, self._share, self._shares = stream, share, shares

    def __iter__(self) -> Iterator[Capture]:
        start = self._stream.peek(len(_ARC_START))
        if not start:
            raise DamageError("it is empty.")
        if not start.lstrip().startswith((b"WARC/", _ARC_START)):
            raise DamageError(f"it is no web archive: it begins {quoted(start[:30].decode(errors='replace'))}.")
        return self._arc() if start.startswith(_ARC_START) else self._warc()

    def _is_mine(self) -> bool:
        # By a hash, since requests and responses alternate.
        hashed = (self.record * _GOLDEN_RATIO) >> 16
        return hashed % self._shares == self._share

    def _warc(self) -> Iterator[Capture]:
        try:
            for record in ArchiveIterator(
                self._stream, parse_http=False, stream_detect=False, max_header_len=LONGEST_HEADERS
            ):
                headers, kind, length = record.headers, record.record_type, record.content_length
                if not length and headers.get("Content-Length") != "0":
                    raise DamageError("the record has no valid Content-Length. The archive may be cut short.")
                url, media = (headers.get("WARC-Target-URI") or "").strip("<> "), headers.get("Content-Type") or ""
                is_capture = kind in _CAPTURES and _is_web(url)
                is_wat = kind == WarcRecordType.metadata and media.startswith("application/json")
                block = _Block(record.reader, length)
                capture = None
                if is_capture and self._is_mine():
                    references = _resource(block, media) if kind == WarcRecordType.resource else _response(block)
                    capture = Capture(url, _day(headers.get("WARC-Date")), references)
                elif is_wat and self._is_mine():
                    capture = _wat(block.page())
                if record.consume() < block.left:
                    raise DamageError(_CUT_SHORT)
                if capture:
                    yield capture
                self.record += 1
        except (OSError, OverflowError) as error:
            limit = f" Headers may take {LONGEST_HEADERS // MIB} MiB." if "length" in str(error) else ""
            raise DamageError(f"it is not a valid WARC record: {quoted(error)}.{limit}") from None

    def _arc(self) -> Iterator[Capture]:
        from warcio.exceptions import ArchiveLoadFailed
        from warcio.recordloader import ArcWarcRecordLoader

        loader = ArcWarcRecordLoader(arc2warc=False)
        while line := self._stream.readline(LONGEST_HEADERS):
            if not line.strip():
                continue
            if not line.endswith(b"\n"):
                raise DamageError(f"the record's first line is cut short, or over {LONGEST_HEADERS // MIB} MiB long.")
            try:
                record = loader.parse_record_stream(_Lines(self._stream), line, "arc", no_record_parse=True)
                int(record.rec_headers["length"])
            except (ArchiveLoadFailed, EOFError, ValueError):
                raise DamageError(f"it is not a valid ARC record: {quoted(line.decode(errors='replace'))}.") from None
            url, block = record.rec_headers["uri"], _Block(record.raw_stream, record.length)
            if _is_web(url) and self._is_mine():
                yield Capture(url, _day(record.rec_headers["archive-date"]), _response(block))
            while block.read(MIB):
                pass
            self.record += 1


@dataclass(frozen=True)
class _Lines:
    """Keeps warcio from reading a line of any length."""

    stream: io.BufferedReader

    def read(self, count: int) -> bytes:
        return self.stream.read(count)

    def readline(self, count: int = LONGEST_HEADERS) -> bytes:
        return self.stream.readline(count)


@dataclass
class _Block:
    """A record's content, which must be as long as it says."""

    reader: Any
    left: int

    def read(self, count: int) -> bytes:
        count = min(count, self.left)
        data: bytes = self.reader.read(count) if count else b""
        while len(data) < count:
            if not (more := self.reader.read(count - len(data))):
                raise DamageError(_CUT_SHORT)
            data += more
        self.left -= count
        return data

    def page(self) -> bytes:
        if self.left > LARGEST_PAGE:
            raise DamageError(_TOO_LARGE)
        return self.read(self.left)


def _is_web(url: str) -> bool:
    return url[: len("https:")].lower().startswith(_WEB)


def _day(stamp: object) -> str:
    try:
        return date.fromisoformat(str(stamp).replace("-", "")[:8]).isoformat()
    except ValueError:
        return ""


def _resource(block: _Block, media: str) -> References:
    references = References()
    if media.lower().startswith(_HTML):
        references.add_html(block.page(), _charset(media))
    return references


def _charset(media: str) -> str | None:
    return found[1] if (found := _CHARSET.search(media.lower())) else None


def _http_headers(head: bytes) -> HeaderMap:
    """In a record of their own, so that a fault in them cannot stop the archive's reader."""
    record = WarcRecord.from_bytes(_HTTP_RECORD % len(head) + head)
    record.parse_http(auto_decode="none", max_header_len=LONGEST_HEADERS, quirks_mode=True)
    return record.http_headers


def _response(block: _Block) -> References | None:
    references = References()
    message = block.read(_USUAL_HEADERS)
    if not message.startswith(b"HTTP/"):
        if message.lstrip().startswith(b"<"):  # HTTP/0.9 had no headers.
            references.add_html(message + block.page(), None)
        return references
    if not (end := _END_OF_HEADERS.search(message)):
        message += block.read(LONGEST_HEADERS - len(message))
        if not (end := _END_OF_HEADERS.search(message)) and block.left:
            raise DamageError(f"the HTTP headers are longer than the limit of {LONGEST_HEADERS // MIB} MiB.")
    split = end.end() if end else len(message)
    try:
        headers = _http_headers(message[:split])
    except OSError:
        return None
    references.add_headers(headers.status_code or 0, headers.get("Location"), headers.get("Refresh"))
    media = (headers.get("Content-Type") or "").lower()
    if media.startswith(_HTML) or (not media and message[split:].lstrip().startswith(b"<")):
        body = message[split:] + block.page()
        if "chunked" in (headers.get("Transfer-Encoding") or "").lower():
            body = _unchunked(body)
        encodings = (headers.get("Content-Encoding") or "").lower().replace(",", " ").split()
        for encoding in reversed(encodings[:_MOST_ENCODINGS]):
            if body and encoding != "identity":
                if (page := _decompressed(body, encoding)) is None:
                    return references if references.redirects else None
                body = page
        references.add_html(body, _charset(media))
    return references


def _unchunked(body: bytes) -> bytes:
    """warcio's reader takes a body that is cut short, or whose chunks the crawler has joined already."""
    from warcio.bufferedreaders import ChunkedDataReader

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
        raise DamageError(_TOO_LARGE)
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
        is_capture = header.get("WARC-Type", "response") in ("response", "revisit", "resource")
        if not is_capture or not _is_web(url):
            return None
        references = References()
        references.add_wat(envelope.get("Payload-Metadata", {}).get("HTTP-Response-Metadata", {}))
        "".join([*references.urls, references.base or ""])  # Fails unless all are strings.
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise DamageError(f"it is not a valid WAT record: {quoted(error)}.") from None
    return Capture(url, _day(header.get("WARC-Date") or header.get("Date")), references)
