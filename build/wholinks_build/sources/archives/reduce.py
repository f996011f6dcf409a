"""Reduces archives to their host pairs. Run as a program, it does the jobs that are pickled on standard input.

A job leaves two files: `.tsv` with its pairs, in which a host paired with itself was captured, and then `.json`
with its `Summary`. With evidence, a link's row is its page, URL, anchor, kind, `rel` and day. Without, neither file
holds a URL. With --split-by, every row ends in a day of its period.
This module imports neither NumPy nor Numba, so that a process is quick to start and small.
"""

import json
import pickle
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple, TextIO

from wholinks.backlinks import LONGEST_URL, LinkKind
from wholinks.errors import quoted
from wholinks.names import LONGEST_NAME
from wholinks_build.sources.archives.elements import REDIRECT, Description
from wholinks_build.sources.archives.framing import DamageError
from wholinks_build.sources.archives.records import Capture, Captures
from wholinks_build.sources.archives.resolving import absolute, hosts_of
from wholinks_build.sources.members import Member, UnreadableError
from wholinks_build.sources.periods import NAME_LENGTH, YEARS, Unit
from wholinks_build.sources.tally import OTHER_KINDS, REPEATED, WITHIN_ONE_HOST, WITHOUT_A_HOST
from wholinks_build.sources.texts import anchor_text, rel_text
from wholinks_build.work.files import replacing, write_whole

UNDECODED = "undecoded"
OTHER_DATES = "other dates"
UNDATED = "undated"
MENDED = "mended"

_REMEMBERED_PAIRS = 100_000
# Of a longer URL this much is enough to have it counted as too long.
_TOO_LONG = LONGEST_NAME + LONGEST_URL + 1


@dataclass(frozen=True)
class Job:
    member: Member
    stem: Path
    scratch: Path
    """A folder that goes with the build."""
    since: str
    until: str
    kinds: tuple[LinkKind, ...] | None
    evidence: bool
    split_by: Unit | None
    share: int = 0
    shares: int = 1


@dataclass
class Summary:
    rows: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)
    """Each begins with its record's number."""
    days: dict[str, list[str]] = field(default_factory=dict)
    """The first and the last day of capture in each period. Without --split-by, that is the empty text."""
    damage: str = ""
    size: int = 0
    """The bytes of the file of pairs."""


class _Page(NamedTuple):
    capture: Capture
    record: int
    host: str | None
    scheme: str
    period: str


class _Reducer:
    def __init__(self, job: Job, output: TextIO) -> None:
        self.summary = Summary()
        self.example_urls: dict[str, str] = {}
        """What `Summary.examples` leaves out."""
        self._job, self._output = job, output
        self._written: dict[tuple[str, str], set[str]] = {}
        self._remembered = 0

    def add(self, capture: Capture, record: int) -> None:
        job, summary, references = self._job, self.summary, capture.references
        if capture.day < job.since or (job.until and not "" < capture.day <= job.until):
            self._count(OTHER_DATES, 1)
            return
        scheme = capture.url.partition(":")[0].lower()
        source = hosts_of([capture.url.replace("\0", "")], scheme)[0] or None
        period = capture.day[: NAME_LENGTH[job.split_by]] if job.split_by else ""
        page = _Page(capture, record, source, scheme, period)
        if job.split_by and int(capture.day[: NAME_LENGTH["year"]] or 0) not in YEARS:
            self._count(UNDATED, 1)
            self._show(UNDATED, page)
            return
        if capture.day and capture.day not in (days := summary.days.get(period, [])):
            summary.days[period] = [pick([capture.day, *days]) for pick in (min, max)]
        if source and self._new_targets(source, period, [source]):
            self._write_pairs(source, [source], capture.day)
        if references is None:
            self._count(UNDECODED, 1)
            self._show(UNDECODED, page)
            return
        if references.urls:
            self._add_links(page, references.urls, references.base, references.describe)
        if references.redirects:
            self._add_links(page, references.redirects, None, lambda chosen: [REDIRECT] * len(chosen))

    def _add_links(
        self, page: _Page, urls: list[str], base: str | None, describe: Callable[[list[int]], list[Description]]
    ) -> None:
        job, source = self._job, page.host
        self.summary.rows += len(urls)
        if not source:
            self._count(WITHOUT_A_HOST, len(urls))
            self._show(WITHOUT_A_HOST, page, urls[0])
            return
        own_hosts = hosts_of(urls, page.scheme)
        base_host = hosts_of([base], page.scheme)[0] if base else None
        home = base_host or source
        hosts = [home if host == "" else host for host in own_hosts]
        for kind, target in ((WITHOUT_A_HOST, None), (WITHIN_ONE_HOST, source)):
            if count := hosts.count(target):
                self._count(kind, count)
                self._show(kind, page, urls[hosts.index(target)])
        links = {at: host for at, host in enumerate(hosts) if host and host != source}
        if not links:
            return
        described = dict(zip(links, describe(list(links)), strict=True)) if job.evidence or job.kinds else {}
        if job.kinds and (others := [at for at in links if described[at].kind not in job.kinds]):
            self._count(OTHER_KINDS, len(others))
            self._show(OTHER_KINDS, page, urls[others[0]])
            links = {at: host for at, host in links.items() if described[at].kind in job.kinds}
        new = self._new_targets(source, page.period, dict.fromkeys(links.values()))
        if REPEATED not in self.summary.examples and len(new) < len(links):
            counts = Counter(links.values())
            self._show(REPEATED, page, next(urls[at] for at in links if counts[links[at]] > 1 or links[at] not in new))
        if job.evidence:
            address = absolute(page.capture.url, source, "")
            start = address if base is None or base_host is None else absolute(base, base_host, address)
            backlinks = ((absolute(urls[at], own_hosts[at] or "", start), described[at]) for at in links)
            self._write_backlinks(address, backlinks, page.capture.day)
        elif new:
            self._write_pairs(source, new, page.capture.day)

    def _write_pairs(self, source: str, targets: list[str], day: str) -> None:
        end = "\n"
        if self._job.split_by:
            end = f"\t\t\t\t{day}\n" if self._job.evidence else f"\t{day}\n"
        self._output.write(f"{source}\t" + f"{end}{source}\t".join(targets) + end)

    def _write_backlinks(self, page: str, backlinks: Iterable[tuple[str, Description]], day: str) -> None:
        page = page[:_TOO_LONG]
        lines = (
            f"{page}\t{url[:_TOO_LONG]}\t{anchor and anchor_text(anchor)}\t{kind}\t{rel and rel_text(rel)}\t{day}\n"
            for url, (kind, anchor, rel) in backlinks
        )
        self._output.write("".join(dict.fromkeys(lines)))

    def _count(self, kind: str, count: int) -> None:
        self.summary.counts[kind] = self.summary.counts.get(kind, 0) + count

    def _show(self, kind: str, page: _Page, *url: str) -> None:
        if kind not in self.summary.examples:
            self.summary.examples[kind] = str(page.record)
            self.example_urls[kind] = " -> ".join(map(quoted, (page.capture.url, *url)))

    def _new_targets(self, source: str, period: str, targets: Iterable[str]) -> list[str]:
        """Those that the source was not seen to link to lately, in that period."""
        if self._remembered > _REMEMBERED_PAIRS:
            self._written, self._remembered = {}, 0
        known = self._written.setdefault((source, period), set())
        new = [target for target in targets if target not in known]
        known.update(new)
        self._remembered += len(new)
        return new


def example_urls_file(stem: Path, scratch: Path) -> Path:
    return scratch / f"{stem.parent.name}-{stem.name}.examples"


def reduce_archive(job: Job) -> None:
    captures = None
    job.stem.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(job.stem.with_suffix(".tsv")) as draft, draft.open("w", encoding="utf-8", newline="\n") as output:
        reducer = _Reducer(job, output)
        summary = reducer.summary
        try:
            with job.member.open() as stream:
                captures = Captures(stream, job.share, job.shares)
                for capture in captures:
                    reducer.add(capture, captures.record)
            if captures.mended:
                summary.counts[MENDED], summary.examples[MENDED] = captures.mended, captures.first_mended
        except (DamageError, UnreadableError) as error:
            cause = error.cause if isinstance(error, UnreadableError) else str(error)
            summary = Summary(damage=f"record {captures.record if captures else 1}: {cause}")
        summary.size = output.tell()
    example_urls_file(job.stem, job.scratch).write_text(json.dumps(reducer.example_urls))
    # One that a power cut damaged does not parse, and the archive is read again.
    write_whole(job.stem.with_suffix(".json"), json.dumps(asdict(summary)).encode(), durable=False)


if __name__ == "__main__":
    try:
        for pickled in pickle.load(sys.stdin.buffer):
            reduce_archive(pickled)
    except OSError as failure:
        sys.exit(f"{failure.filename or 'The result cannot be saved'}: {failure.strerror}")
