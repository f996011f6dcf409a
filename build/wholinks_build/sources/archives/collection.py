"""Reads web archives into a raw graph, through results that are kept for the next build."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from wholinks.errors import InputError, quoted
from wholinks_build.indexing.raw import LeftOut, RawGraph
from wholinks_build.sources.archives.reduce import (
    MENDED,
    OTHER_DATES,
    UNDATED,
    UNDECODED,
    Job,
    Summary,
    example_urls_file,
    reduce_archive,
)
from wholinks_build.sources.finding import Found
from wholinks_build.sources.limits import MIB
from wholinks_build.sources.members import Member
from wholinks_build.sources.options import SourceOptions
from wholinks_build.sources.tables.collector import LinkRows, collect, hand_over
from wholinks_build.sources.tables.dates import DateColumns
from wholinks_build.sources.tables.delimited import tab_separated
from wholinks_build.sources.tables.evidence_columns import EvidenceColumns
from wholinks_build.sources.tables.evidence_rows import EvidenceReader
from wholinks_build.sources.tables.text import Block, blocks, utf8_chunks
from wholinks_build.sources.tally import OTHER_KINDS, REPEATED, WITHIN_ONE_HOST, WITHOUT_A_HOST
from wholinks_build.work.progress import progress
from wholinks_build.work.stages import file_version, key_of
from wholinks_build.work.workers import Workers

# Raise it when the same archive would give another result.
_RULES = 4
_BACKLINKS = EvidenceColumns({"anchor": 2, "type": 3, "rel": 4, "first": 5, "last": 5}, url_ends=2)
_DATED_PAIRS = EvidenceColumns({"first": 2, "last": 2})
_PROCESS_MEMORY = 120_000_000
# Starting a process costs as much as reading about this much.
_WORTH_A_PROCESS = 2 * MIB
_LARGEST_BATCH = 128 * MIB
# Otherwise glibc returns each page's tree to the system, and a third of the parser's time goes to page faults.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(32 * MIB), "MALLOC_MMAP_THRESHOLD_": str(8 * MIB)}


def read_archives(
    found: Found, options: SourceOptions, workers: Workers, folder: Path, cache: Path, graph: RawGraph
) -> None:
    since, until = (day.isoformat() if day else "" for day in (options.since, options.until))
    choices = (since, until, options.kinds, options.evidence, options.split_by)
    homes = {
        member: (folder if folder in member.path.parents else cache)
        / key_of(file_version(member.path), member.entry and member.entry.header_offset, *choices, _RULES)
        for member in found.archives
    }
    for home in homes.values():
        # What looked like damage may have been a failing disk, so it is trusted only in order to skip.
        if not options.skip_damaged and any(summary.damage for _, summary in _kept(home)):
            shutil.rmtree(home)
    unread = [member for member, home in homes.items() if not _kept(home)]
    if unread:
        _run([Job(member, homes[member], folder, *choices) for member in unread], workers)
    if known := len(homes) - len(unread):
        graph.notes.append(f"Archives not read again, as their results were kept: {known:,} of {len(homes):,}.")
    results = {member: _kept(home) for member, home in homes.items()}
    damaged = {member: summary.damage for member, kept in results.items() for _, summary in kept if summary.damage}
    listing = "".join(f"\n  {member.label}, {damage}" for member, damage in damaged.items())
    if damaged and not options.skip_damaged:
        raise InputError(
            f"Damaged archives, {len(damaged)} of {len(homes)}:{listing}\n--skip-damaged goes on without them."
        )
    if damaged:
        graph.notes.append(f"Skipped as damaged:{listing}")
        graph.provenance["skipped"] = list(dict.fromkeys(found.names[member.path] for member in damaged))
    whole = [(member, *piece) for member, kept in results.items() if member not in damaged for piece in kept]
    _account([(member, _with_example_urls(summary, file, folder)) for member, file, summary in whole], graph)
    size = sum(summary.size for _, _, summary in whole)
    dates = DateColumns()
    columns = _BACKLINKS if options.evidence else _DATED_PAIRS if options.split_by else EvidenceColumns()
    reader = EvidenceReader(columns, {columns.roles["first"]: dates.add("")} if columns.roles else {})
    links = partial(_links, reader, max(columns.roles.values(), default=1) + 1, options)
    batches = (partial(links, block) for member, file, _ in whole for block in _blocks(file, member.label))
    by_date = bool(options.split_by)
    collectors = collect(batches, size, workers, folder / "archives", options.evidence, by_date, marks_captures=True)
    hand_over(collectors, dates, graph)


def _with_example_urls(summary: Summary, file: Path, scratch: Path) -> Summary:
    """They are not kept in the cache, so only the build that read the archive has them."""
    path = example_urls_file(file.with_suffix(""), scratch)
    urls = json.loads(path.read_text()) if path.exists() else {}
    examples = {
        kind: f"{record}: {urls[kind]}" if kind in urls else record for kind, record in summary.examples.items()
    }
    return replace(summary, examples=examples)


def _kept(home: Path) -> list[tuple[Path, Summary]]:
    """The pairs and the summary of each share of an archive, if all shares are there."""
    for first in sorted(home.glob("0-of-*.json")):
        shares = int(first.stem.rpartition("-")[2])
        paths = [home / f"{share}-of-{shares}.json" for share in range(shares)]
        try:
            kept = [(path.with_suffix(".tsv"), Summary(**json.loads(path.read_text()))) for path in paths]
        except OSError, ValueError, TypeError:
            continue
        if all(file.exists() and file.stat().st_size == summary.size for file, summary in kept):
            return kept
    return []


def _run(archives: list[Job], workers: Workers) -> None:
    size = sum(job.member.size for job in archives)
    with ExitStack() as stack:
        if isinstance(workers.executor, ThreadPoolExecutor):
            lanes = max(1, min(workers.jobs, workers.task_memory * (workers.jobs + 1) // _PROCESS_MEMORY))
            if lanes < workers.jobs:
                workers = replace(workers, executor=stack.enter_context(ThreadPoolExecutor(lanes)), jobs=lanes)
        # An archive that is more than one process's due is read by several, which each parse a share of its records.
        due = max(_WORTH_A_PROCESS, size // workers.jobs)
        jobs = [
            replace(job, stem=job.stem / f"{share}-of-{shares}", share=share, shares=shares)
            for job in archives
            for shares in [max(1, round(job.member.size / due))]
            for share in range(shares)
        ]
        if size < _WORTH_A_PROCESS:
            for job in jobs:
                reduce_archive(job)
            return
        bar = stack.enter_context(progress("Reading archives", size))
        for done in workers.map(
            _in_a_process, _batches(jobs, workers.jobs * (1 + size // workers.jobs // _LARGEST_BATCH))
        ):
            bar.update(done)


def _weight(job: Job) -> int:
    return job.member.size // job.shares


def _batches(jobs: list[Job], count: int) -> list[list[Job]]:
    """About equal in bytes."""
    batches: list[list[Job]] = [[] for _ in range(min(count, len(jobs)))]
    weights = [0] * len(batches)
    for job in sorted(jobs, key=_weight, reverse=True):
        lightest = weights.index(min(weights))
        batches[lightest].append(job)
        weights[lightest] += _weight(job) + 1
    return batches


def _in_a_process(jobs: list[Job]) -> int:
    """A plain subprocess: `multiprocessing` would run the caller's script again, and Dask's workers forbid it."""
    environment = {**_KEEP_FREED_MEMORY, **os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = [sys.executable, "-P", "-m", reduce_archive.__module__]
    ended = subprocess.run(command, input=pickle.dumps(jobs), capture_output=True, env=environment, check=False)
    if ended.returncode:
        job = next((job for job in jobs if not job.stem.with_suffix(".json").exists()), jobs[-1])
        cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {ended.returncode}"
        raise InputError(f"{job.member.label}: reading it failed: {quoted(cause, 300)}.")
    return sum(map(_weight, jobs))


def _blocks(path: Path, label: str) -> Iterator[Block]:
    with path.open("rb") as file:
        yield from blocks(utf8_chunks(file), label)


def _links(reader: EvidenceReader, width: int, options: SourceOptions, block: Block) -> LinkRows:
    columns = tab_separated(block, width).columns
    cells, ends = dict(enumerate(columns)), columns[:2]
    dates = reader.dates(cells)
    evidence = reader.rows(cells, ends, reader.kinds(cells, len(ends[0])), dates) if options.evidence else None
    return LinkRows(ends[0], ends[1], lambda _: block.label, evidence=evidence, dates=dates.values)


def _account(summaries: list[tuple[Member, Summary]], graph: RawGraph) -> None:
    def total(kind: str) -> LeftOut:
        examples = (
            f"{member.label}, record {each.examples[kind]}" for member, each in summaries if kind in each.examples
        )
        return LeftOut(sum(each.counts.get(kind, 0) for _, each in summaries), next(examples, ""))

    graph.rows += sum(each.rows for _, each in summaries)
    graph.repeat_example = graph.repeat_example or total(REPEATED).example
    for kind in (WITHIN_ONE_HOST, WITHOUT_A_HOST, OTHER_KINDS):
        if (found := total(kind)).count:
            graph.left_out.setdefault(kind, LeftOut(0, found.example)).count += found.count
    if (found := total(UNDECODED)).count:
        graph.notes.append(
            f"Pages that could not be decoded, and gave no links: {found.count:,}, such as {found.example}."
        )
    if (found := total(MENDED)).count:
        graph.notes.append(f"Records with a small flaw that was mended: {found.count:,}, such as {found.example}.")
    if count := total(OTHER_DATES).count:
        graph.notes.append(f"Captures left out by --since or --until: {count:,}.")
    if (found := total(UNDATED)).count:
        graph.notes.append(f"Captures left out, as they have no usable date: {found.count:,}, such as {found.example}.")
    for period, days in (item for _, each in summaries for item in each.days.items()):
        graph.captures[period] = [pick(days + graph.captures.get(period, [])) for pick in (min, max)]
    if days := graph.captures.pop("", []):
        graph.provenance["first_capture"], graph.provenance["last_capture"] = days
        graph.dates += days
