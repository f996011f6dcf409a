"""Reads link lists and web archives, whichever the files turn out to be."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event

from wholinks.errors import InputError
from wholinks.provenance import SourceFile
from wholinks_build.indexing.raw import RawGraph
from wholinks_build.sources.checksums import describe
from wholinks_build.sources.finding import Found, find
from wholinks_build.sources.options import SourceOptions
from wholinks_build.sources.splitting import keep_dates, split
from wholinks_build.sources.tables.link_tables import read_lists
from wholinks_build.sources.tally import COARSE_DATE, WITHIN_ONE_HOST
from wholinks_build.work.files import write_whole
from wholinks_build.work.stages import file_version, key_of
from wholinks_build.work.workers import Workers
lazy from wholinks_build.sources.archives.collection import read_archives


def read_files(
    paths: Sequence[Path],
    options: SourceOptions,
    workers: Workers,
    folder: Path,
    cache: Path | None,
    allow_empty: bool = False,
) -> RawGraph:
    """`folder` is empty scratch. `cache` outlives the build, and is made only if there are archives."""
    found = find(paths, folder, apart=options.names)
    if options.since and options.until and options.since > options.until:
        raise InputError(f"--since {options.since} is after --until {options.until}.")
    cache = _usable(cache, folder) if found.archives else folder
    archives = {member.path for member in found.archives if folder not in member.path.parents}
    files = {member.path: found.names[member.path] for member in found.lists + found.archives}
    if options.names and options.names.is_file():
        files[options.names] = options.names.name
    graph = RawGraph([], {"sources": []})
    given_up = Event()
    with ThreadPoolExecutor(1) as hasher:
        sources = [
            hasher.submit(_describe, path, name, cache if path in archives else None, given_up)
            for path, name in files.items()
        ]
        try:
            offers = read_lists(found.lists, options, workers, folder, graph, allow_empty)
            if found.lists and options.date_option and not options.split_by:
                keep_dates(graph, options, workers, folder)
            if found.archives:
                read_archives(found, options, workers, folder, cache, graph)
                offers += ["pages", "anchors", "kinds", "rel", "dates"]
            graph.provenance["sources"] = [described for source in sources if (described := source.result())]
        finally:
            given_up.set()
    if options.split_by:
        split(graph, options, workers, folder)
    _conclude(graph, found, paths, allow_empty)
    if not options.date_option and len(set(graph.dates)) > 1:
        graph.notes.append(
            f"Dates from {min(graph.dates)} to {max(graph.dates)} are merged into one graph. "
            "`build --split-by year` or `month` makes a release of each period."
        )
    if options.evidence and not graph.backlinks:
        graph.notes.append("--evidence found nothing to keep in these files: they say only which hosts are linked.")
    elif offers and not options.evidence:
        graph.notes.append(
            f"The sources say more of each link ({', '.join(dict.fromkeys(offers))}). --evidence keeps that, and "
            "publishes it."
        )
    return graph


def _usable(cache: Path | None, scratch: Path) -> Path:
    """Without a cache that can be written, results are only not kept."""
    if cache is not None:
        with suppress(OSError):
            cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(cache, os.W_OK):
            return cache
    return scratch / "cache"


def _describe(path: Path, name: str, cache: Path | None, given_up: Event) -> SourceFile | None:
    """None for a file that cannot be read, which its reader reports."""
    kept = cache / f"{key_of(file_version(path))}.sha256" if cache else None
    try:
        if kept and kept.exists():
            return {"name": name, "bytes": path.stat().st_size, "sha256": kept.read_text()}
        described = describe(path, given_up)
    except OSError:
        return None
    if kept and not given_up.is_set():
        with suppress(OSError):
            write_whole(kept, described["sha256"].encode())
    return {**described, "name": name}


def _conclude(graph: RawGraph, found: Found, paths: Sequence[Path], allow_empty: bool) -> None:
    if found.passed_over:
        first, more = found.passed_over[0].label, len(found.passed_over) - 1
        graph.notes.append(f"Passed over as no link list or archive: {first}{f' and {more} more' if more else ''}.")
    within = graph.left_out.get(WITHIN_ONE_HOST)
    if within and 2 * within.count > graph.rows:
        graph.notes.append(
            "Most links stay within one host, as in any crawl of one site. The graph holds only links between hosts."
        )
    if graph.rows == sum(kind.count for kind in graph.left_out.values()) and not allow_empty:
        label = "standard input" if str(paths[0]) == "-" else str(paths[0])
        subject = f"{label}: it holds" if len(paths) == 1 else "The sources hold"
        kinds = [f"Rows {name}: {kind.count:,}, such as {kind.example}." for name, kind in graph.left_out.items()]
        lack = "no links between hosts"
        if COARSE_DATE in graph.left_out:
            lack = "no links whose dates are fine enough. Choose by whole years, as with --split-by year"
        raise InputError(" ".join([f"{subject} {lack}.", *kinds, *graph.notes]))
