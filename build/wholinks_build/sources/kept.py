"""Files in the cache, which outlive a build."""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


def stamp(path: Path, *settings: object) -> str:
    """A name that changes when the file or a setting does, found without reading the file."""
    status = path.stat()
    facts = (path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns, settings)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


@contextmanager
def keep(path: Path) -> Iterator[TextIO]:
    """Writes a file that appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{uuid.uuid4().hex}.draft")
    try:
        with draft.open("w", encoding="ascii", newline="\n") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
