"""Brings a published site back into a folder, so that a build on an empty machine goes on with its history."""

from pathlib import Path

import urllib3

from wholinks.drivers.http import pool_for
from wholinks.errors import DataError, InputError
from wholinks.format.layout import LEDGER, MANIFEST
from wholinks.format.manifest import Manifest, data_files, dump_manifest
from wholinks.reader import SiteReader
from wholinks_build.output.folder import Ledger, SiteFolder, is_immutable
from wholinks_build.snapshot.contents import checked_data
from wholinks_build.work.files import write_whole
from wholinks_build.work.folders import locked

_RETRIES = urllib3.Retry(3, backoff_factor=0.2, status_forcelist=(429, 500, 502, 503, 504), retry_after_max=10)
_FIRST_RUN = (
    " If no site was ever published there, say so: on GitHub, press Run workflow and tick “First run”; "
    "elsewhere, give --first-run."
)


def restore(url: str, output: Path, first_run: bool) -> Manifest | None:
    """None if there is no site yet. A host can answer 404 for a site that it has, so that takes `first_run` too."""
    is_absent = False
    try:
        is_absent = _get(url + MANIFEST).status == 404
        if is_absent and first_run:
            return None
        if is_absent:
            raise DataError(f"{MANIFEST} is not there (status 404).")
        with SiteReader.open(url) as site, locked(output):
            _copy(site, _pages_at(url), output)
            return site.manifest
    except DataError as error:
        raise DataError(
            f"The site at {url} cannot be read: {error} Nothing was built, since a new site would lose its history. "
            f"Try again later.{_FIRST_RUN if is_absent else ''}"
        ) from None


def _copy(site: SiteReader, pages: set[str], output: Path) -> None:
    folder = SiteFolder(output)
    if folder.manifest not in (None, site.manifest):
        raise InputError(f"{output} holds another site than the published one. Give a new or empty folder with -o.")
    names = {*pages, *data_files(site.manifest["releases"]), *folder.files()}
    write_whole(output / LEDGER, Ledger(names).dump(), locked=True)
    for name, content in checked_data(site, "Fetching the published site"):
        write_whole(output / name, content, locked=True, durable=False)
    # The build writes every page anew. It needs only their names, to keep old addresses answering.
    for name in pages:
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        (output / name).touch()
    write_whole(output / MANIFEST, dump_manifest(site.manifest), locked=True)


def _pages_at(url: str) -> set[str]:
    reply = _get(url + LEDGER)
    if reply.status != 200:
        raise DataError(f"{LEDGER} was answered with status {reply.status}.")
    return {name for name in Ledger.parse(reply.data, url + LEDGER).current if not is_immutable(name)}


def _get(url: str) -> urllib3.BaseHTTPResponse:
    headers = {"User-Agent": "wholinks", "Cache-Control": "no-cache"}
    try:
        with pool_for(url) as pool:
            return pool.request("GET", url, headers=headers, timeout=30, retries=_RETRIES)
    except urllib3.exceptions.HTTPError as error:
        raise DataError(f"the request failed ({getattr(error, 'reason', error)}).") from None
