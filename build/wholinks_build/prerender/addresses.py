"""The files of the hosts' pages. One that a site has given out keeps answering, unless its host is withheld."""

import re
from binascii import crc32
from collections.abc import Collection, Iterable, Mapping
from html import escape

from wholinks.format.manifest import Release, data_files, withholds
from wholinks.names import is_under
from wholinks.page.address import Address, href
from wholinks.reader import SiteReader
from wholinks_build.derive.withheld import Withheld

FITS_A_FILE_NAME = re.compile(r"[a-z0-9_.-]{1,100}")
_PAGE_FILE = re.compile(rf"(host|domain)s/[0-7]/links-to-({FITS_A_FILE_NAME.pattern})\.html")
# It names no runtime, so it is the same in every build, and is uploaded once.
_FORWARDING_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="color-scheme" content="light dark">
<meta http-equiv="refresh" content="0; url={target}">
<title>Who links to {host}</title>
<a href="{target}">Who links to {host}</a>
</html>
"""


def file_of(address: Address) -> str:
    """The prefix keeps `con.com` from Windows, and `_x.com` from Jekyll. The digit keeps folders small."""
    host = address["host"]
    return f"{address.get('level', 'host')}s/{crc32(host.encode()) % 8}/links-to-{host}.html"


def with_earlier_addresses(
    pages: Mapping[str, bytes],
    site: SiteReader,
    earlier_files: Iterable[str],
    earlier_releases: list[Release],
    withheld: Withheld | None,
) -> dict[str, bytes]:
    """`pages`, and in the place of each earlier host's page that they lack, one that forwards to its live view."""
    releases = site.manifest["releases"]
    former = {file: address for file, address in _addresses_of(earlier_files).items() if file not in pages}
    has_new_data = not data_files(releases).keys() <= data_files(earlier_releases).keys()
    if withheld is None and withholds(releases) and (has_new_data or not withholds(earlier_releases)):
        # Without the list, any name that the data lacks may be a withheld one.
        held = _held_names(site, {address["host"] for address in former.values()})
        former = {file: address for file, address in former.items() if address["host"] in held}
    kept = {**pages, **{file: _forwarding_page(address) for file, address in former.items()}}
    if withheld:
        sites = tuple(withheld.sites)
        for file, address in _addresses_of(kept).items():
            if is_under(address["host"], sites):
                del kept[file]
    return kept


def without_earlier_addresses(pages: Mapping[str, bytes]) -> dict[str, bytes]:
    forwarding = {file: _forwarding_page(address) for file, address in _addresses_of(pages).items()}
    return {file: page for file, page in pages.items() if page != forwarding.get(file)}


def _addresses_of(files: Iterable[str]) -> dict[str, Address]:
    found = filter(None, map(_PAGE_FILE.fullmatch, files))
    return {match[0]: {"host": match[2], "level": "domain" if match[1] == "domain" else ""} for match in found}


def _held_names(site: SiteReader, names: Collection[str]) -> set[str]:
    """Those that are in some graph of some release."""
    absent = sorted(names)
    for release in site.manifest["releases"]:
        for graph in site.open_release(release).graphs.values():
            found = site.run(graph.find(absent)) if absent else []
            absent = [name for name, host in zip(absent, found, strict=True) if host is None]
    return set(names) - set(absent)


def _forwarding_page(address: Address) -> bytes:
    return _FORWARDING_PAGE.format(host=address["host"], target=escape(f"../../index.html{href(address)}")).encode()
