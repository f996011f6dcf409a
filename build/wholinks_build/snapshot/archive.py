"""Writes a stored ZIP whose first member says where the others lie, so that a reader needs no ZIP directory."""

import json
import zipfile
from binascii import crc32
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO

from wholinks.fetch.zipped import CONTENTS

_LARGEST_NUMBER = 10**15 - 1
_CRC_IN_LOCAL_HEADER = 14
_CRC_IN_DIRECTORY = 16
_UNIX, _PLAIN_FILE = 3, 0o100644


class Archive:
    """Nothing of the machine or the moment gets in: every member has the same date and mode."""

    def __init__(self, file: IO[bytes], zipped: zipfile.ZipFile) -> None:
        self._file = file
        self._zipped = zipped
        self.places: dict[str, tuple[int, int]] = {}

    def add(self, name: str, content: bytes) -> None:
        with self.open(name, len(content)) as member:
            member.write(content)

    @contextmanager
    def open(self, name: str, size: int | None = None) -> Iterator[IO[bytes]]:
        entry = zipfile.ZipInfo(name)
        entry.create_system, entry.external_attr, entry.file_size = _UNIX, _PLAIN_FILE << 16, size or 0
        with self._zipped.open(entry, "w", force_zip64=size is None) as member:
            offset = self._file.tell()
            yield member
        self.places[name] = offset, entry.file_size


@contextmanager
def archive_in(file: IO[bytes], listed: Collection[str]) -> Iterator[Archive]:
    """The table lists the members in `listed`. It is written as blanks, and filled in once the rest is known."""
    room = len(_table(dict.fromkeys(listed, (_LARGEST_NUMBER, _LARGEST_NUMBER)), _LARGEST_NUMBER))
    with zipfile.ZipFile(file, "w") as zipped:
        archive = Archive(file, zipped)
        archive.add(CONTENTS, bytes(room))
        yield archive
    table = _table({name: archive.places[name] for name in listed}, file.tell()).ljust(room)
    checksum = crc32(table).to_bytes(4, "little")
    for offset, content in (
        (archive.places[CONTENTS][0], table),
        (_CRC_IN_LOCAL_HEADER, checksum),
        (zipped.start_dir + _CRC_IN_DIRECTORY, checksum),
    ):
        file.seek(offset)
        file.write(content)


def _table(places: dict[str, tuple[int, int]], size: int) -> bytes:
    return json.dumps({"files": places, "size": size}, sort_keys=True, separators=(",", ":")).encode()
