"""A site's pages and the files around them."""

import json
from collections.abc import Callable, Iterator, Mapping
from html import escape

from wholinks.errors import InputError
from wholinks.fetch.query import Query, together
from wholinks.graph.releases import OpenRelease
from wholinks.page.address import href
from wholinks.page.views import meant_by
from wholinks.reader import SiteReader
from wholinks_build.prerender.addresses import FITS_A_FILE_NAME, file_of
from wholinks_build.prerender.bundle import digest
from wholinks_build.prerender.contents import Fields, page_contents
from wholinks_build.prerender.runtime import prepared, runtime_files
from wholinks_build.prerender.templates import ICON, STYLES, Templates
from wholinks_build.prerender.watched import watched_files

MOST_HOST_PAGES = 1000
_FEWEST_HOST_PAGES = 10
_HOSTS_FOR_A_PAGE = 200

# The data is fetched by the worker, which is bound by its own response's headers and not by this.
POLICY = (
    "default-src 'none'; script-src 'self'; worker-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; "
    "base-uri 'self'; form-action 'self'"
)
# The frame is rendered once, with a mark in the place of each thing that differs between pages.
_PAGE_FIELDS = ("title", "description", "query", "field", "file", "root", "content")
_MARK = "\ue000wholinks\ue000"


def site_files(
    site: SiteReader, templates: Templates, path_of: Callable[[str], str] = str, jobs: int = 1
) -> Iterator[tuple[str, bytes]]:
    """Every file of a site but the manifest and the data, by its relative name. A page comes after its runtime.

    `path_of` gives the path at which the host serves a page's file. Only a site in a folder can take several `jobs`.
    """
    manifest = site.manifest
    runtime = runtime_files() | {ICON: templates.icon().encode()}
    runtime[STYLES] += templates.own.get(STYLES, "").encode()
    folder = f"runtime/{digest(runtime)}/"
    shared = {
        "site": manifest,
        "runtime": folder,
        "has_own_icon": ICON in templates.own,
        "from_common_crawl": any("commoncrawl" in release["provenance"] for release in manifest["releases"]),
    }
    frame = _frame(templates, shared)
    yield from ((folder + name, content) for name, content in runtime.items())
    yield "NOTICES.txt", prepared("NOTICES.txt")

    addresses, typed = site.ask(_best_addresses)
    addresses["index.html"] = {}
    yield "pages.json", json.dumps(typed, separators=(",", ":")).encode()
    links = {href(address, view=view): file for file, address in addresses.items() if address for view in ("", "in")}
    for file, fields in zip(addresses, page_contents(site, list(addresses.values()), links, jobs), strict=True):
        yield file, _page(frame, path_of(file), fields, manifest["description"] if file == "index.html" else "")
    yield from watched_files(site, templates, shared, runtime[STYLES].decode(), path_of)
    if manifest["base_url"]:
        for name in ("sitemap.xml", "robots.txt", "opensearch.xml"):
            yield name, templates.render(name, site=manifest, files=sorted(map(path_of, addresses))).encode()


def _best_addresses(release: OpenRelease) -> Query[tuple[dict[str, dict[str, str]], dict[str, str]]]:
    """The address of each page by its file, and the file that a search for each name opens."""
    graph = release.first
    count = min(MOST_HOST_PAGES, max(_FEWEST_HOST_PAGES, graph.hosts // _HOSTS_FOR_A_PAGE))
    hosts = [host for host in (yield from graph.best_names())[:count] if FITS_A_FILE_NAME.fullmatch(host)]
    own = {"level": "domain"} if graph.level == "domain" else {}
    listed = [{"host": host, **own} for host in hosts]
    searched = [address | own for address in (yield from together(meant_by(release, host) for host in hosts))]
    if len(release.graphs) > 1:
        found = yield from release.graphs["domain"].find([host.removeprefix("www.") for host in hosts])
        searched = [wide if domain else plain for wide, plain, domain in zip(searched, listed, found, strict=True)]
    typed = {address["host"]: file_of(address) for address in searched if "." in address["host"]}
    return {file_of(address): address for address in listed + searched}, typed


def _frame(templates: Templates, shared: Mapping[str, object]) -> list[str]:
    """Text and the names of fields, in turn."""
    text = templates.render(
        "page.html",
        **shared,
        policy=POLICY,
        page={name: f"{_MARK}{name}{_MARK}" for name in _PAGE_FIELDS},
    )
    frame = text.split(_MARK)
    if "content" not in frame[1::2] or not set(frame[1::2]) <= set(_PAGE_FIELDS):
        raise InputError("The template page.html must print page.content, and all the fields of `page` unchanged.")
    return frame


def _page(frame: list[str], file: str, contents: Fields, description: str) -> bytes:
    fields = contents | {
        "description": escape(description).encode() or contents["title"],
        "file": file.encode(),
        "root": b"../" * file.count("/"),
    }
    return b"".join(fields[part] if number % 2 else part.encode() for number, part in enumerate(frame))
