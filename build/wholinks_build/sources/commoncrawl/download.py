"""Fetches a release into a cache: one whole file at a time, gently, and on from wherever a cut left it."""

import json
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import urllib3

from wholinks.drivers.http import pool_for
from wholinks.errors import DataError, InputError, quoted
from wholinks.info import size_text
from wholinks.provenance import Level
from wholinks_build.sources.commoncrawl.release import listed_paths
from wholinks_build.work.files import draft_name, put_in_place
from wholinks_build.work.folders import locked
from wholinks_build.work.progress import progress, say

PREFIX = "commoncrawl:"
_INDEX_SERVER = "https://index.commoncrawl.org/"
_DATA_SERVER = "https://data.commoncrawl.org/"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
# Seconds before each new try. Common Crawl asks for no more than one a second.
WAITS = (1, 1, 2, 4, 8, 16, 32, 60, 60, 60)
# A 403 is either a rate limit or a missing file, and only time tells which.
_TRIES_WHEN_FORBIDDEN = 5
_BETWEEN_REQUESTS = 0.11
# Bytes a host and a link: as published, and at the peak of a build of one level.
_DOWNLOAD, _BUILD = (28, 4.6), (100, 16)


class _MissingError(InputError):
    pass


def fetch_release(name: str, level: Level, with_ranks: bool, mirror: str | None, cache: Path, work: Path) -> Path:
    """The folder that holds the release's graph of that level. `work` is where the build will need room."""
    index, data = (mirror or _INDEX_SERVER), (mirror or _DATA_SERVER)
    cache.mkdir(parents=True, exist_ok=True)
    with locked(cache):
        if _NAME.fullmatch(name) and all(
            (cache / name / level / f".{part}").exists() for part in {"whole", "ranked" if with_ranks else "whole"}
        ):
            return cache / name / level
        releases = _releases(index, cache / "graphinfo.json")
        if name != "latest" and name not in releases:
            raise InputError(
                f"Common Crawl lists no release {quoted(name)}. The newest are {', '.join(list(releases)[:3])}."
            )
        for release in list(releases)[:3] if name == "latest" else [name]:
            folder = cache / release / level
            try:
                _fetch_graph(data, release, level, releases[release], with_ranks, folder, work)
            except _MissingError as error:
                if name != "latest" or any(folder.rglob("*.gz")):
                    raise
                say(f"{release} is listed but not there yet. {error}")
            else:
                return folder
        raise DataError(f"None of the newest releases can be fetched from {data}.")


def _releases(server: str, path: Path) -> dict[str, Any]:
    """Each id, newest first, with its stats."""
    path.unlink(missing_ok=True)
    draft_name(path).unlink(missing_ok=True)
    _download(server + path.name, path)
    try:
        return {
            entry["id"]: entry.get("stats") or {}
            for entry in json.loads(path.read_bytes())
            if _NAME.fullmatch(entry["id"])
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DataError(f"{server}{path.name} is not a list of releases.") from None


def _fetch_graph(
    server: str, release: str, level: Level, stats: Any, with_ranks: bool, folder: Path, work: Path
) -> None:
    home = f"{server}projects/hyperlinkgraph/{release}/{level}/{release}-{level}"
    size = _require_disk(release, stats.get(level) or {}, folder, work)
    with progress("Downloading", size) as bar:

        def fetch(url: str, place: Path = folder) -> Path:
            path = place / PurePosixPath(url).name
            if not _NAME.fullmatch(path.name):
                raise DataError(f"The release lists a part with the odd name {quoted(path.name)}.")
            if path.exists():
                bar.update(path.stat().st_size)
            else:
                _download(url, path, bar.update)
            return path

        for kind in ("vertices", "edges"):
            if level == "domain":
                fetch(f"{home}-{kind}.txt.gz")
            else:
                for part in listed_paths(fetch(f"{home}-{kind}.paths.gz")):
                    fetch(server + part, folder / kind)
        for mark, ending in [("whole", ".stats"), *([("ranked", "-ranks.txt.gz")] if with_ranks else [])]:
            try:
                if not (folder / f".{mark}").exists():
                    fetch(home + ending)
            except _MissingError as error:
                # Another order from one month to the next would be a wrong result, so only a sure 404 is let pass.
                if ending != ".stats" and "403" in str(error):
                    raise DataError(
                        f"{error} Run the command again, or give --rank-by pagerank to do without it."
                    ) from None
                say(f"Going on without {release}-{level}{ending}. {error}")
            (folder / f".{mark}").touch()


def _require_disk(release: str, counts: Any, folder: Path, work: Path) -> int | None:
    """Says what the release needs, and returns the size of its download."""
    folder.mkdir(parents=True, exist_ok=True)
    hosts, links = counts.get("nodes"), counts.get("arcs")
    if not (isinstance(hosts, int) and isinstance(links, int)):
        say(f"The size of {release} is not listed, so the disk that it needs is not known.")
        return None
    download, build = (int(hosts * per_host + links * per_link) for per_host, per_link in (_DOWNLOAD, _BUILD))
    to_come = max(0, download - _size_of(folder))
    say(
        f"{release} has {hosts:,} nodes and {links:,} links. It needs about {size_text(to_come)} more "
        f"of disk in {folder}, where it is kept, "
        f"and {size_text(build)} beside the output while it is built."
    )
    build -= _size_of(work)
    same_disk = folder.stat().st_dev == work.parent.stat().st_dev
    for place, needed in [(folder, to_come + build)] if same_disk else [(folder, to_come), (work.parent, build)]:
        if needed > (free := shutil.disk_usage(place).free):
            raise InputError(
                f"The disk of {place} has {size_text(free)} free, and {size_text(needed)} are needed. "
                "Free some, put --cache or the output on another disk, or take the smaller --level domain."
            )
    return download


def _size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _download(url: str, path: Path, advance: Callable[[int], object] = int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = draft_name(path)
    unfinished.touch()
    advance(unfinished.stat().st_size)
    failures = 0
    while True:
        time.sleep(WAITS[failures - 1] if failures else _BETWEEN_REQUESTS)
        before = unfinished.stat().st_size
        try:
            status = _go_on(url, unfinished, advance)
        except urllib3.exceptions.HTTPError as error:
            status, cause = 0, f"the connection failed ({getattr(error, 'reason', error)})"
        else:
            cause = f"status {status}" if status not in (200, 206) else "it sent an error page in its place"
            if status in (200, 206) and _looks_right(unfinished, path):
                put_in_place(unfinished, path)
                return
            if status in (200, 206, 416):
                unfinished.write_bytes(b"")
        # A try that brought bytes was no failure of the server's.
        failures = 1 if unfinished.stat().st_size > before else failures + 1
        if status == 404 or (status == 403 and failures >= _TRIES_WHEN_FORBIDDEN):
            raise _MissingError(f"{url} is missing, or the server is limiting requests ({cause}).")
        if failures > len(WAITS):
            raise DataError(f"Cannot fetch {url}: {cause}. The same command goes on from here.")
        if failures > 2:
            say(f"{PurePosixPath(url).name}: {cause}. Trying again in {WAITS[failures - 1]} s.")


def _go_on(url: str, unfinished: Path, advance: Callable[[int], object]) -> int:
    have = unfinished.stat().st_size
    headers = {"User-Agent": "wholinks", "Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    retries = urllib3.Retry(total=5, connect=0, read=0, other=0, respect_retry_after_header=False)
    with (
        pool_for(url) as pool,
        pool.request("GET", url, headers=headers, timeout=60, retries=retries, preload_content=False) as reply,
    ):
        if reply.status in (200, 206):
            resumed = reply.status == 206
            if resumed and not reply.headers.get("Content-Range", "").startswith(f"bytes {have}-"):
                return 416
            with unfinished.open("ab" if resumed else "wb") as file:
                while piece := reply.read1(1 << 20, decode_content=False):
                    advance(file.write(piece))
        return reply.status


def _looks_right(unfinished: Path, path: Path) -> bool:
    with unfinished.open("rb") as file:
        start = file.read(2)
    return start == b"\x1f\x8b" if path.suffix == ".gz" else not start.startswith(b"<")
