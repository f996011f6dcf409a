"""The reader as an archive that Pyodide can import. The package build runs this too, so it imports nothing of ours."""

import gzip
import hashlib
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

_NOT_FOR_BROWSERS = ("commands", "drivers", "reports", "client.py", "many.py", "reader.py")


def reader_sources(package: Path) -> dict[str, bytes]:
    paths = (path.relative_to(package) for path in package.rglob("*.py"))
    sources = {
        f"wholinks/{path.as_posix()}": (package / path).read_bytes()
        for path in paths
        if path.parts[0] not in _NOT_FOR_BROWSERS
    }
    # The package's own __init__ offers the API that stands on the drivers.
    return sources | {"wholinks/__init__.py": b""}


def digest(files: Mapping[str, bytes]) -> str:
    summed = hashlib.sha256()
    for name, content in sorted(files.items()):
        summed.update(f"{name}\0{len(content)}\0".encode())
        summed.update(content)
    return summed.hexdigest()[:16]


def reader_name(sources: Mapping[str, bytes]) -> str:
    """The archive is named after its sources, so that one made before an edit is never taken for current."""
    return f"reader-{digest(sources)}.bin"


def archive(files: Mapping[str, bytes]) -> bytes:
    """A stored ZIP, to be gzipped as a whole: smaller than deflating each file, and Python need inflate nothing."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as stored:
        for name, content in sorted(files.items()):
            stored.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def reader_archive(sources: Mapping[str, bytes]) -> bytes:
    """Of plain sources, which Pyodide compiles at each start. The package build makes one of bytecode."""
    return gzip.compress(archive(sources), mtime=0)
