"""Cuts a WARC or ARC stream into records.

A record's length says where it ends. Real ones can be a few bytes off, which is mended only where the next record, or
the end of the file, stands right there. Searching any further could pass over a record unseen. The WARC libraries
either stop at such a flaw or search on without telling how far.
"""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from wholinks.errors import quoted
from wholinks_build.sources.limits import LARGEST_PAGE, LONGEST_HEADERS, MIB, MOST_OVERHANG

TOO_LARGE = f"the page is larger than the limit of {LARGEST_PAGE // MIB} MiB."

_ARC_START = b"filedesc://"
_WARC_VERSION = re.compile(rb"WARC/[0-9]\.[0-9]+\r?\n")
_ARC_SCHEME = re.compile(rb"(?i)[a-z][a-z0-9+.-]*:")
_ARC_DATE = re.compile(r"[0-9]{8,17}")
_USUAL_SCHEMES = (b"http:", b"https:", b"ftp:", b"dns:")
_LENGTH = re.compile(r"[0-9]{1,18}")
_WARC_END = b"\r\n\r\n"
_CUT_SHORT = "the record ends early: the archive is cut short."
_WRONG_LENGTH = "a wrong length"


class DamageError(Exception):
    """The archive cannot be read to its end."""


@dataclass
class Record:
    """Its content can be read until the next record is asked for."""

    kind: str
    url: str
    date: str
    media: str
    left: int
    """The bytes of its content that are not read yet."""
    stream: io.BufferedReader
    read_end: Callable[[Record], bytes]
    """Reads on to the next record, and gives the content that the length left out."""
    flaw: str = ""
    """What was mended in it."""
    _ended: bool = field(default=False, init=False)

    def read(self, count: int) -> bytes:
        count = min(count, self.left)
        data = self.stream.read(count)
        if len(data) < count:
            raise DamageError(_CUT_SHORT)
        self.left -= count
        return data

    def page(self) -> bytes:
        """All the rest of the content."""
        if self.left > LARGEST_PAGE:
            raise DamageError(TOO_LARGE)
        return self.read(self.left) + self.finish()

    def finish(self) -> bytes:
        while self.left:
            self.read(MIB)
        if self._ended:
            return b""
        self._ended = True
        return self.read_end(self)


def records(stream: io.BufferedReader) -> Iterator[Record]:
    start = stream.readline(LONGEST_HEADERS)
    if not start:
        raise DamageError("it is empty.")
    if not start.lstrip().startswith((b"WARC/", _ARC_START)) and start.strip():
        raise DamageError(f"it is no web archive: it begins {_shown(start)}.")
    reader = _Arc(stream) if start.startswith(_ARC_START) else _Warc(stream)
    if start.strip():
        reader.first_line = start.lstrip()
    elif (gap := reader.read_gap()).strip() or not reader.first_line:
        raise DamageError(f"it is no web archive: it begins {_shown(start + gap)}.")
    while reader.first_line:
        record = reader.record()
        yield record
        record.finish()


class _Reader:
    def __init__(self, stream: io.BufferedReader) -> None:
        self.stream = stream
        self.first_line = b""
        """Of the next record. It is empty at the end of the file."""

    def begins_record(self, line: bytes) -> bool:
        raise NotImplementedError

    def read_gap(self) -> bytes:
        """What stands before the next record. It stops early at more text than a wrong length can explain."""
        gap, text = bytearray(), 0
        while (line := self.stream.readline(LONGEST_HEADERS)) and not self.begins_record(line):
            gap += line
            text += len(line.strip())
            if text > MOST_OVERHANG or len(gap) > LONGEST_HEADERS:
                break
        self.first_line = line
        return bytes(gap)

    def overhang(self, record: Record, gap: bytes, endings: tuple[bytes, ...]) -> bytes:
        """The content that lies past the record's length. One of the `endings` must close it."""
        content = gap.rstrip()
        found_next = not self.first_line or self.begins_record(self.first_line)
        if not found_next or len(content) > MOST_OVERHANG or (content and not gap.endswith(endings)):
            raise DamageError(
                f"where its length says that it ends, no record follows but {_shown(gap.lstrip())}. "
                "The length is wrong, or the archive is cut short."
            )
        if content:
            record.flaw = _WRONG_LENGTH
        return content


class _Warc(_Reader):
    def begins_record(self, line: bytes) -> bool:
        return _WARC_VERSION.fullmatch(line) is not None

    def record(self) -> Record:
        headers = self._headers()
        length = headers.get("content-length", "")
        if not _LENGTH.fullmatch(length):
            raise DamageError("the record has no valid Content-Length. The archive may be cut short.")
        return Record(
            headers.get("warc-type", "").lower(),
            headers.get("warc-target-uri", "").strip("<> "),
            headers.get("warc-date", ""),
            headers.get("content-type", ""),
            int(length),
            self.stream,
            self._read_end,
            flaw="" if self.first_line.endswith(b"\r\n") else "bare line feeds",
        )

    def _headers(self) -> dict[str, str]:
        """By their lower-case names."""
        headers: dict[str, str] = {}
        name, room = "", LONGEST_HEADERS
        while (line := self.stream.readline(room)) not in (b"\r\n", b"\n"):
            room -= len(line)
            if not room:
                raise DamageError(f"it is not a valid WARC record. Headers may take {LONGEST_HEADERS // MIB} MiB.")
            if not line:
                raise DamageError(_CUT_SHORT)
            text = line.decode(errors="surrogateescape")
            if text[0] in " \t":
                headers[name] = headers.get(name) or text.strip()
                continue
            name, _, value = text.partition(":")
            name = name.strip().lower()
            if name == "warc-type" and name in headers:
                raise DamageError("another record begins among its headers: it is cut short.")
            headers.setdefault(name, value.strip())
        return headers

    def _read_end(self, record: Record) -> bytes:
        gap = self.read_gap()
        if not gap.startswith(_WARC_END):
            record.flaw = record.flaw or _WRONG_LENGTH
        return self.overhang(record, gap, (_WARC_END, b"\n\n"))


class _Arc(_Reader):
    def begins_record(self, line: bytes) -> bool:
        return _arc_fields(line) is not None

    def record(self) -> Record:
        fields = _arc_fields(self.first_line)
        if fields is None:
            raise DamageError(f"it is not a valid ARC record: {_shown(self.first_line)}.")
        url, date, length = fields
        return Record("response", url, date, "", length, self.stream, self._read_end)

    def _read_end(self, record: Record) -> bytes:
        gap = self.read_gap()
        if not gap and self.first_line:
            # The length took in the line's end. With one more byte it would have cut `http:` to `ttp:`.
            if not self.first_line.lower().startswith(_USUAL_SCHEMES):
                raise DamageError(f"its length reaches into the next record: {_shown(self.first_line)}.")
            if not record.url.startswith(_ARC_START.decode()):  # Writers differ on the length of that one.
                record.flaw = _WRONG_LENGTH
        return self.overhang(record, gap, (b"\n",))


def _arc_fields(line: bytes) -> tuple[str, str, int] | None:
    """The URL, the date and the length in `URL address date type ... length`. A URL or a type may hold spaces."""
    fields = line.decode(errors="surrogateescape").split()
    if not (_ARC_SCHEME.match(line) and line.endswith(b"\n") and _LENGTH.fullmatch(fields[-1])):
        return None
    for at in range(2, len(fields) - 1):
        if _ARC_DATE.fullmatch(fields[at]):
            return " ".join(fields[: at - 1]), fields[at], int(fields[-1])
    return None


def _shown(text: bytes) -> str:
    return quoted(text[:40].decode(errors="replace"))
