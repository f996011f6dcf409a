"""Checks a site: every byte of a folder or a ZIP, the data of an HTML snapshot, or the host of a URL."""

import os
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from struct import Struct

from isal.isal_zlib import crc32

from wholinks.drivers.single_file import is_single_file
from wholinks.errors import DataError, quoted
from wholinks.fetch.places import Place, is_url
from wholinks.format.layout import LEDGER, MANIFEST
from wholinks.format.manifest import Manifest, data_files, dump_manifest
from wholinks.info import size_text
from wholinks.reader import SiteReader
from wholinks.wording import counted
from wholinks_build.hosting.evidence import check_evidence
from wholinks_build.hosting.findings import Report
from wholinks_build.hosting.probing import judge_host
from wholinks_build.output.folder import Ledger
from wholinks_build.work.progress import progress
lazy from wholinks_build.hosting.soundness import check_graph

_FIX = "Build or pack the site again, or restore the file from a copy."
_LOCAL_HEADER = Struct("<4s2xHH4xI8xHH")


def verify(location: str | os.PathLike[str], published: Manifest | None = None) -> Report:
    """Raises, as any reader does, where not even the manifest can be read."""
    with SiteReader.open(location) as graph:
        if is_url(graph.location):
            report = judge_host(graph)
            if published not in (None, graph.manifest):
                report.warning(
                    f"{graph.location} serves another manifest than the one just published.",
                    f"Purge {MANIFEST} from the CDN's cache, or check that this is the bucket's URL.",
                )
            return report
        report = Report()
        _check_files(graph, report, has_pages=not is_single_file(Path(location)))
        if graph.place.members is not None:
            _check_zip(graph.place, report)
        if not report.errors:
            _check_chunks(graph, report)
        return report


def _reader(place: Place) -> Callable[[str], bytes | None]:
    def read(name: str) -> bytes | None:
        if place.members is None:
            path = Path(place.base, name)
            return path.read_bytes() if path.is_file() else None
        if name not in place.members:
            return None
        with open(place.base, "rb") as file:
            file.seek(place.members[name][0])
            return file.read(place.members[name][1])

    return read


def _check_files(graph: SiteReader, report: Report, has_pages: bool) -> None:
    place, data = graph.place, data_files(graph.manifest["releases"])
    read = _reader(place)
    checksums = {name: file.crc32 for name, file in data.items()} | {MANIFEST: crc32(dump_manifest(graph.manifest))}
    if (ledger := read(LEDGER)) is not None:
        try:
            listed = Ledger.parse(ledger, place.describe(LEDGER))
            checksums |= listed.checksums
            if place.members is None and (unsummed := listed.current - checksums.keys()):
                report.warning(
                    f"{LEDGER} has no checksum for {counted(len(unsummed), 'file')}, such as {min(unsummed)}.",
                    "Verify the ZIP that they came from, or build the site again.",
                )
        except DataError as error:
            report.error(str(error), _FIX)
    elif place.members is None and has_pages:
        report.error(f"{place.describe(LEDGER)} is missing, so the pages cannot be checked.", _FIX)

    def check(name: str) -> tuple[int, str | None]:
        content = read(name)
        if content is None:
            return 0, "is missing"
        if name in data and len(content) != data[name].size:
            return len(content), f"has {counted(len(content), 'byte')} and should have {data[name].size:,}"
        if crc32(content) != checksums[name]:
            return len(content), "fails its checksum: it is damaged or edited"
        return len(content), None

    total = 0
    with ThreadPoolExecutor(4) as threads, progress("Checking files", len(checksums)) as bar:
        for name, (size, fault) in zip(checksums, threads.map(check, checksums), strict=True):
            total += size
            bar.update()
            if fault:
                report.error(f"{place.describe(name)} {fault}.", _FIX)
    report.checked = f"{counted(len(checksums), 'file')}, {size_text(total)}"


def _check_zip(place: Place, report: Report) -> None:
    """The archive as other programs read it, and that our table of contents agrees with them."""
    assert place.members is not None
    places = {}
    try:
        with zipfile.ZipFile(place.base) as archive, open(place.base, "rb") as file:
            if damaged := archive.testzip():
                report.error(f"{quoted(damaged)} in {place.base} is damaged.", _FIX)
            for member in archive.infolist():
                file.seek(member.header_offset)
                *header, name_size, extra_size = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
                if header != [b"PK\3\4", member.flag_bits, member.compress_type, member.CRC]:
                    report.error(f"The header of {quoted(member.filename)} in {place.base} is damaged.", _FIX)
                places[member.filename] = (file.tell() + name_size + extra_size, member.file_size)
            report.checked = f"{counted(len(places), 'file')}, {size_text(os.path.getsize(place.base))}"
    except Exception as error:  # zipfile raises a dozen kinds for damage.
        report.error(f"{place.base} is damaged: {quoted(error)}.", _FIX)
        return
    if not place.members.items() <= places.items():
        report.error(f"{place.base} is damaged: its directory does not match its table of contents.", _FIX)


def _check_chunks(graph: SiteReader, report: Report) -> None:
    """Checksums show that the files are as they were written, and this that they were written right."""
    readers = [
        reader for release in graph.manifest["releases"] for reader in graph.open_release(release).graphs.values()
    ]
    with progress("Decoding", sum(reader.hosts for reader in readers)) as bar:
        for reader in readers:
            try:
                for hosts in check_graph(graph, reader):
                    bar.update(hosts)
                check_evidence(graph, reader)
            except DataError as error:
                report.error(f"The {reader.level} graph of {quoted(reader.release['name'])} is unsound. {error}", _FIX)
    report.checked += ", and every chunk in them"
