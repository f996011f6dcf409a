"""`pack`: a site with all its releases as one HTML file, or as a ZIP."""

import os
from binascii import crc32
from dataclasses import dataclass
from pathlib import Path

from wholinks.errors import InputError, quoted
from wholinks.format.layout import LEDGER, MANIFEST
from wholinks.format.manifest import Manifest, data_files, dump_manifest
from wholinks.info import size_text
from wholinks.reader import SiteReader
from wholinks_build.output.folder import Ledger
from wholinks_build.prerender import single_file, viewer
from wholinks_build.prerender.addresses import without_earlier_addresses
from wholinks_build.prerender.runtime import prepared
from wholinks_build.snapshot.archive import archive_in
from wholinks_build.snapshot.contents import checked_data, pages_of, refuse_own_file
from wholinks_build.snapshot.destination import output_file
from wholinks_build.snapshot.exporting.writing import write
from wholinks_build.snapshot.readme import LINKS, README, SPEC, VIEWER, readme
lazy from wholinks_build.snapshot.exporting.source import Source

# A browser holds the file several times over while it loads.
LARGEST_HTML_DATA = 200_000_000
MOST_LINKS_LISTED = 50_000_000
VIEWER_BESIDE = "wholinks-viewer.html"
_VIEWER_MARK = b"<!-- The wholinks viewer. `wholinks pack` replaces a file that ends with this line. -->\n"


@dataclass(frozen=True)
class Packed:
    size: int
    notes: list[str]


def pack(site: str | os.PathLike[str], output: str | os.PathLike[str], *, links: bool | None = None) -> Packed:
    """`output` ends in `.html` or `.zip`. `links` says if a ZIP holds `links.tsv.gz`; by default, unless it is huge."""
    path = Path(output)
    kind = path.suffix.lower()
    if kind not in (".html", ".htm", ".zip"):
        raise InputError(f"A snapshot's name ends in .html or .zip, and {quoted(path.name)} does not.")
    if links and kind != ".zip":
        raise InputError("Only a ZIP holds links.tsv.gz. Pack to FILE.zip, or leave out --links.")
    with SiteReader.open(site) as graph:
        if graph.release:
            raise InputError(f"A snapshot holds every release. Leave out {quoted('#' + graph.release)}.")
        refuse_own_file(graph, site, path)
        # A snapshot holds its own data, wherever the site kept it.
        manifest: Manifest = {**graph.manifest, "data_url": ""}
        notes = _pack_zip(graph, manifest, path, links) if kind == ".zip" else _pack_html(graph, manifest, path)
    return Packed(path.stat().st_size, notes)


def _pack_html(graph: SiteReader, manifest: Manifest, path: Path) -> list[str]:
    size = sum(file.size for file in data_files(manifest["releases"]).values())
    if size > LARGEST_HTML_DATA:
        raise InputError(
            f"The site has {size_text(size)} of data, and one HTML file may hold {size_text(LARGEST_HTML_DATA)}. "
            f"A ZIP has no limit: give -o {path.with_suffix('.zip')}."
        )
    with output_file(path) as file:
        file.write(single_file({MANIFEST: dump_manifest(manifest), **dict(checked_data(graph))}, manifest))
    return []


def _pack_zip(graph: SiteReader, manifest: Manifest, path: Path, asked: bool | None) -> list[str]:
    notes, reader = [], graph.open_release().first
    links = reader.entry["links"] <= MOST_LINKS_LISTED if asked is None else asked
    if asked is None and not links:
        notes.append(f"Left out {LINKS}, as the graph has over {MOST_LINKS_LISTED:,} links. --links puts it in.")
    if links and len(manifest["releases"]) > 1:
        notes.append(f"{LINKS} has the links of the newest release alone, {manifest['releases'][0]['name']}.")
    data = data_files(manifest["releases"])
    with output_file(path) as file, archive_in(file, [MANIFEST, *data]) as archive:
        extras = {README: readme(manifest, links), VIEWER: viewer() + _VIEWER_MARK, SPEC: prepared(SPEC)}
        # A snapshot has given out no addresses, and must not depend on the builds that came before.
        pages = dict(sorted(without_earlier_addresses(pages_of(graph, left_out=[*extras, LINKS])).items()))
        # The ledger has the extras too, so that a build into the unzipped folder leaves no stale links behind.
        checksums = {name: crc32(content) for name, content in (extras | pages).items()}
        ledger = Ledger({*checksums, *data, *([LINKS] if links else [])}, checksums=checksums).dump()
        for name, content in (extras | {MANIFEST: dump_manifest(manifest), LEDGER: ledger} | pages).items():
            archive.add(name, content)
        for name, content in checked_data(graph):
            archive.add(name, content)
        if links:
            with archive.open(LINKS) as member:
                write(Source(graph, reader, scratch=path.parent), member, "tsv", gzipped=True)
    return [*notes, _place_viewer(path.with_name(VIEWER_BESIDE), extras[VIEWER])]


def _place_viewer(path: Path, page: bytes) -> str:
    """A copy beside the ZIP spares people from unzipping it. The snapshot is whole without one."""
    try:
        if os.path.lexists(path) and not (path.is_file() and path.read_bytes().endswith(_VIEWER_MARK)):
            raise InputError(f"Kept {path}, which wholinks did not write.")
        with output_file(path) as file:
            file.write(page)
    except (InputError, OSError) as error:
        return f"{error} The viewer is {VIEWER} in the ZIP."
    return f"To read it in a browser, open {path} and choose the ZIP."
