"""The files of a site, wherever it lies: its data, checked against the manifest, and its pages."""

import os
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path

from wholinks.errors import DataError, InputError
from wholinks.fetch.places import is_url
from wholinks.format.layout import LEDGER, MANIFEST
from wholinks.format.manifest import data_files
from wholinks.reader import SiteReader
from wholinks_build.work.batches import in_batches
from wholinks_build.work.progress import progress
lazy from wholinks_build.output.folder import Ledger
lazy from wholinks_build.prerender import site_files
lazy from wholinks_build.prerender.templates import Templates

_BYTES_A_ROUND = 32 << 20
_ZIP_FAULTS = (zipfile.BadZipFile, KeyError, EOFError, NotImplementedError, RuntimeError, UnicodeError)


def checked_data(graph: SiteReader, label: str = "Packing") -> Iterator[tuple[str, bytes]]:
    """Every data file of every release, by name."""
    files = sorted(data_files(graph.manifest["releases"]).values())
    with progress(label, sum(file.size for file in files)) as bar:
        for batch in in_batches(files, lambda file: file.size, _BYTES_A_ROUND):
            for file, content in zip(batch, graph.read_files(batch), strict=True):
                yield file.name, content
                bar.update(file.size)


def pages_of(graph: SiteReader, left_out: Collection[str]) -> dict[str, bytes]:
    """The current files of ours beside the data. They are made anew for a site on the web, which hosts may alter."""
    location = graph.location
    names = _current_files(graph) - {*left_out, *data_files(graph.manifest["releases"])}
    if "index.html" not in names:
        return dict(site_files(graph, Templates()))
    if graph.place.members is not None:
        return _zipped(location, names)
    try:
        return {name: Path(location, name).read_bytes() for name in names}
    except FileNotFoundError as error:
        raise DataError(f"The site is damaged: {error.filename} is missing. Build it again.") from None


def refuse_own_file(graph: SiteReader, given: str | os.PathLike[str], output: Path) -> None:
    """Writing `output` must not destroy the site that is being read, which the user named as `given`."""
    if is_url(graph.location) or not output.exists():
        return
    site, target = Path(graph.location).resolve(), output.resolve()
    # An HTML snapshot is read from a copy, so only the name that was given leads to it.
    own = {Path(given), Path(os.fspath(given).rpartition("#")[0] or given)}
    if target.is_relative_to(site):
        names = (MANIFEST, LEDGER, *_current_files(graph), *data_files(graph.manifest["releases"]))
        own |= {site, *(site / name for name in names)}
    if target in {path.resolve() for path in own}:
        raise InputError(f"{output} is the site that is being read, or a part of it. Give another name.")


def _current_files(graph: SiteReader) -> set[str]:
    location = graph.location
    if is_url(location):
        return set()
    if graph.place.members is not None:
        return Ledger.parse(_zipped(location, [LEDGER])[LEDGER], graph.place.describe(LEDGER)).current
    ledger = Path(location, LEDGER)
    return Ledger.parse(ledger.read_bytes(), ledger).current if ledger.exists() else set()


def _zipped(location: str, names: Collection[str]) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(location) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise zipfile.BadZipFile("a member is marked as compressed")
            return {name: archive.read(name) for name in names}
    except _ZIP_FAULTS as error:
        raise DataError(f"{location} is damaged: {error}.") from None
