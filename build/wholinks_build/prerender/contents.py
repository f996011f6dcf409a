"""What differs between a site's pages. It is the reader's plain Python, so several cores need several interpreters."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from html import escape
from itertools import batched, chain
lazy from concurrent.futures import InterpreterPoolExecutor

from wholinks.drivers.driver import collector_paused
from wholinks.fetch.query import together
from wholinks.format.manifest import Manifest
from wholinks.page.address import Address
from wholinks.page.views import view_of
from wholinks.reader import SiteReader
from wholinks_build.prerender.markup import Markup

type Fields = dict[str, bytes]
"""A page's title, query, search field and content, as HTML in UTF-8."""

# Starting an interpreter takes as long as rendering about half as many.
_PAGES_FOR_A_CORE = 250


def page_contents(site: SiteReader, addresses: Sequence[Address], links: Mapping[str, str], jobs: int) -> list[Fields]:
    """`links` are those of `Markup`. With several `jobs`, each opens the site again from its manifest and location."""
    cores = min(jobs, os.process_cpu_count() or 1, len(addresses) // _PAGES_FOR_A_CORE)
    if cores < 2:
        return _render(site, links, addresses)
    shares = batched(addresses, -(-len(addresses) // cores), strict=False)
    with InterpreterPoolExecutor(cores) as interpreters:
        rendered = interpreters.map(partial(_open_and_render, site.manifest, site.location, links), shares)
        return list(chain.from_iterable(rendered))


def _open_and_render(
    manifest: Manifest, location: str, links: Mapping[str, str], addresses: Sequence[Address]
) -> list[Fields]:
    return _render(SiteReader.from_manifest(manifest, location), links, addresses)


def _render(site: SiteReader, links: Mapping[str, str], addresses: Sequence[Address]) -> list[Fields]:
    markup = Markup(links)
    with collector_paused():
        views = site.ask(lambda release: together(view_of(release, address) for address in addresses))
        return [
            {
                "title": escape(view.title).encode(),
                "query": escape(view.query).encode(),
                "field": escape(view.field).encode(),
                "content": markup.write(view.content).encode(),
            }
            for view in views
        ]
