"""What a site records of each source file."""

import hashlib
from pathlib import Path
from threading import Event

from wholinks.provenance import SourceFile


class Checksum:
    """Of the bytes that it is given, in order."""

    def __init__(self, name: str) -> None:
        self._name, self._bytes, self._digest = name, 0, hashlib.sha256()

    def update(self, data: memoryview) -> None:
        self._digest.update(data)
        self._bytes += len(data)

    def described(self) -> SourceFile:
        return {"name": self._name, "bytes": self._bytes, "sha256": self._digest.hexdigest()}


def describe(path: Path, given_up: Event | None = None) -> SourceFile:
    """Once `given_up` is set it stops early, and what it returns is of no use."""
    checksum, buffer = Checksum(path.name), memoryview(bytearray(1 << 20))
    with path.open("rb", buffering=0) as file:
        while not (given_up and given_up.is_set()) and (count := file.readinto(buffer)):
            checksum.update(buffer[:count])
    return checksum.described()
