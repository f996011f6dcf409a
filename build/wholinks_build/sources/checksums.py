"""What a site records of each source file."""

import hashlib
from pathlib import Path
from threading import Event

from wholinks.provenance import SourceFile


def describe(path: Path, given_up: Event | None = None) -> SourceFile:
    """Once `given_up` is set it stops early, and what it returns is of no use."""
    digest, buffer = hashlib.sha256(), memoryview(bytearray(1 << 20))
    with path.open("rb", buffering=0) as file:
        while not (given_up and given_up.is_set()) and (count := file.readinto(buffer)):
            digest.update(buffer[:count])
        return {"name": path.name, "bytes": file.tell(), "sha256": digest.hexdigest()}
