"""The data inside an HTML snapshot, laid out as a folder."""

import re
from binascii import Error, a2b_base64
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from weakref import finalize

from wholinks.errors import DataError, InputError
from wholinks.format.layout import MANIFEST
from wholinks.site import Site

_OPENING = b'<script type="application/octet-stream" data-file="'
_NAME = rb"wholinks\.json|data/[0-9a-f]{16}/[0-9]+/[a-z]+-[0-9]+\.[a-z]+"
_DATA_FILE = re.compile(_OPENING + b"(" + _NAME + b')">([^<]*)</script>')


def is_single_file(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm") and path.is_file() and _OPENING in path.read_bytes()


def _unpack(path: Path, folder: Path) -> None:
    for name, encoded in _DATA_FILE.findall(path.read_bytes()):
        target = folder / name.decode()
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            target.write_bytes(a2b_base64(encoded))
        except Error:
            raise DataError(f"{path} is damaged: {name.decode()} in it is not base64.") from None
    if not (folder / MANIFEST).exists():
        raise DataError(f"{path} is cut short or damaged: it lacks {MANIFEST}.")


def site_of_page(location: str) -> Site:
    """An HTML snapshot, or a site's own page."""
    page = Path(location)
    if not is_single_file(page):
        if not page.with_name(MANIFEST).is_file():
            raise InputError(f"{location} is neither a snapshot that `wholinks pack` made nor a site's page.")
        return Site(f"{page.parent}/")
    site = Site(f"{mkdtemp(prefix='wholinks-')}/")
    finalize(site, rmtree, site.location, ignore_errors=True)
    _unpack(page, Path(site.location))
    return site
