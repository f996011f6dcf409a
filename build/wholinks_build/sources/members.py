"""Opens a file, or a file in a ZIP, as plain bytes. The first bytes decide how, never the name."""

import bz2
import io
import lzma
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import zstandard
from isal import igzip, isal_zlib

from wholinks.errors import InputError, quoted
from wholinks_build.sources.limits import FREELY_UNPACKED, MOST_GROWTH
from wholinks_build.sources.zstd_stream import DICTIONARY_FRAME, FRAME, ZstdStream

ZIP_START = b"PK\x03\x04"


class _Compression(NamedTuple):
    name: str
    magic_numbers: tuple[bytes, ...]
    open: Callable[[Any], Any]


_COMPRESSIONS = (
    _Compression("gzip", (b"\x1f\x8b",), igzip.open),
    # pzstd begins with a skippable frame.
    _Compression("zstd", (FRAME, DICTIONARY_FRAME, b"\x50\x2a\x4d\x18"), ZstdStream),
    _Compression("xz", (b"\xfd7zXZ\x00",), lzma.open),
    _Compression("bzip2", tuple(b"BZh%d" % level for level in range(1, 10)), bz2.open),
)
_DAMAGE: tuple[Any, ...] = (
    OSError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    zstandard.ZstdError,
    zipfile.BadZipFile,
)
_MOST_LAYERS = 3
_BUFFER = 1 << 16
_LONGEST_MAGIC = 8
_START = 512
# What precedes an entry's bytes in a ZIP: a signature, and at its end the lengths of two more fields.
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_ENCRYPTED = 1


class UnreadableError(InputError):
    """The bytes of a file cannot be had, or are past a limit."""

    def __init__(self, label: str, cause: str) -> None:
        super().__init__(f"{label}: {cause}")
        self.cause = cause


@dataclass(frozen=True)
class Member:
    path: Path
    label: str
    """What messages call it."""
    size: int
    """Its bytes on disk."""
    entry: zipfile.ZipInfo | None = None
    """Its entry in the ZIP at `path`."""
    fault: str = ""
    """Why it cannot be opened, if that is known already."""

    @contextmanager
    def open(self, advance: Callable[[int], object] = int) -> Iterator[io.BufferedReader]:
        """The unpacked bytes. `advance` is told of each stretch of the file that has been read."""
        if self.fault:
            raise UnreadableError(self.label, self.fault)
        with ExitStack() as stack:
            stream: Any
            try:
                stream = file = stack.enter_context(self.path.open("rb"))
                if self.entry is not None:
                    stream = stack.enter_context(_open_entry(file, self.entry))
            except OSError as error:
                raise UnreadableError(self.label, f"it cannot be read: {error.strerror}.") from None
            except (zipfile.BadZipFile, RuntimeError) as error:
                raise UnreadableError(self.label, f"it cannot be unpacked: {error}.") from None
            start = file.tell()
            packing = "file" if self.entry is None else "ZIP"
            for _ in range(_MOST_LAYERS):
                guard = _Guard(stream, self.label, packing, lambda: file.tell() - start)
                stream = io.BufferedReader(guard, _BUFFER)
                first = stream.peek(_LONGEST_MAGIC)
                found = next((each for each in _COMPRESSIONS if first.startswith(each.magic_numbers)), None)
                if found is None:
                    guard.advance = advance
                    yield stream
                    return
                packing, stream = found.name, stack.enter_context(found.open(stream))
            raise UnreadableError(self.label, "it is compressed more than twice over. Unpack it first.")

    def start(self) -> bytes:
        """Enough of the unpacked bytes to tell their format."""
        with self.open() as stream:
            return stream.read(_START)


def _open_entry(file: IO[bytes], entry: zipfile.ZipInfo) -> zipfile.ZipExtFile:
    """`ZipFile` would parse the whole directory again for each entry."""
    if entry.flag_bits & _ENCRYPTED:
        raise zipfile.BadZipFile("it needs a password")
    file.seek(entry.header_offset)
    signature, name_length, extra_length = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size))
    if signature != ZIP_START:
        raise zipfile.BadZipFile("the ZIP is damaged")
    file.seek(name_length + extra_length, io.SEEK_CUR)
    return zipfile.ZipExtFile(file, "r", entry)


class _Guard(io.RawIOBase):
    """Names a decompressor's failures, and stops it when it gives too much."""

    def __init__(self, stream: Any, label: str, packing: str, taken: Callable[[], int]) -> None:
        self.advance: Callable[[int], object] = int
        self._stream, self._label, self._packing, self._taken = stream, label, packing, taken
        self._given = self._told = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._given

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._stream.readinto(buffer)
        except EOFError:
            raise UnreadableError(self._label, f"the {self._packing} stream ends early: it is cut short.") from None
        except _DAMAGE as error:
            raise UnreadableError(self._label, f"the {self._packing} stream is damaged: {quoted(error)}.") from None
        self._given += count
        taken = self._taken()
        if self._given > max(FREELY_UNPACKED, MOST_GROWTH * taken):
            cause = f"it unpacks to more than {MOST_GROWTH} times its size, which is the limit. Unpack it first."
            raise UnreadableError(self._label, cause)
        self.advance(taken - self._told)
        self._told = taken
        return count
