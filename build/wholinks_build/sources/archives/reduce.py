"""Reduces archives to their host pairs. Run as a program, it does the jobs that are pickled on standard input.

A job leaves two files: `.tsv` with its pairs, in which a host paired with itself was captured, and then `.json`
with its `Summary`. This module imports neither NumPy nor Numba, so that a process is quick to start and small.
"""

import json
import pickle
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import TextIO

from wholinks.errors import quoted
from wholinks.names import host_of
from wholinks_build.sources.archives.framing import DamageError
from wholinks_build.sources.archives.records import Capture, Captures
from wholinks_build.sources.members import Member, UnreadableError
from wholinks_build.sources.tally import REPEATED, WITHIN_ONE_HOST, WITHOUT_A_HOST
from wholinks_build.work.files import replacing, write_whole

UNDECODED = "undecoded"
OTHER_DATES = "other dates"
MENDED = "mended"

# The scheme and authority of each URL that has either, in a text where a NUL comes before every URL.
_ORIGINS = re.compile(r"\0[\x01- ]*((?:[a-zA-Z][a-zA-Z0-9+.-]*+:|[/\\]{2})[/\\]*[^/\\?#\0]{0,4096})")
# Other schemes, such as `whatsapp://send`, have no host after their slashes.
_SCHEMES = ("", "http", "https", "ftp", "ftps", "gopher", "gemini", "ws", "wss")
_REMEMBERED_PAIRS = 100_000
_REMEMBERED_ORIGINS = 1 << 16


@dataclass(frozen=True)
class Job:
    member: Member
    stem: Path
    since: str
    until: str
    share: int = 0
    shares: int = 1


@dataclass
class Summary:
    rows: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)
    """Each begins with its record's number."""
    days: list[str] = field(default_factory=list)
    """The first and the last day of capture, if any is known."""
    damage: str = ""
    size: int = 0
    """The bytes of the file of pairs."""


class _HostsOfOrigins(dict[str, str | None]):
    """On pages of one scheme. The host is empty if the URL is relative after all, as `https:page` is there."""

    def __init__(self, scheme: str) -> None:
        self._scheme = scheme

    def __missing__(self, origin: str) -> str | None:
        if len(self) == _REMEMBERED_ORIGINS:
            self.clear()
        own, _, rest = ("", "", origin) if origin[0] in "/\\" else origin.partition(":")
        authority = rest.lstrip("/\\")
        if own.lower() not in _SCHEMES:
            self[origin] = None
        else:
            is_relative = own.lower() == self._scheme and len(rest) - len(authority) < 2
            self[origin] = "" if is_relative else host_of(f"//{authority}")
        return self[origin]


_hosts_of_origins = lru_cache(4)(_HostsOfOrigins)


def _targets(urls: list[str], base: str | None, scheme: str) -> Counter[str | None]:
    """How many of the URLs lead to each host. Relative ones lead to `base`."""
    text = "\0" + "\0".join(urls)
    origins = _ORIGINS.findall(text.replace("\n", "").replace("\r", "").replace("\t", ""))
    hosts = Counter(map(_hosts_of_origins(scheme).__getitem__, origins))
    if relative := len(urls) - len(origins) + hosts.pop("", 0):
        hosts[base] += relative
    return hosts


class _Reducer:
    def __init__(self, job: Job, output: TextIO) -> None:
        self.summary = Summary()
        self._job, self._output = job, output
        self._written: dict[str, set[str]] = {}
        self._remembered = 0

    def add(self, capture: Capture, record: int) -> None:
        job, summary, references = self._job, self.summary, capture.references
        if capture.day < job.since or (job.until and not "" < capture.day <= job.until):
            self._count(OTHER_DATES, 1)
            return
        scheme = capture.url.partition(":")[0].lower()
        (source,) = _targets([capture.url.replace("\0", "")], None, scheme)
        if capture.day and capture.day not in summary.days:
            summary.days = [pick([capture.day, *summary.days]) for pick in (min, max)]
        if source:
            self._write(source, [source])
        if references is None:
            self._count(UNDECODED, 1)
            summary.examples.setdefault(UNDECODED, f"{record}: {quoted(capture.url)}")
            return
        base = next(iter(_targets([references.base], source, scheme))) if references.base else source
        for urls, home in (references.urls, base or source), (references.redirects, source):
            summary.rows += len(urls)
            if urls:
                self._add_links(
                    source, _targets(urls, home, scheme), partial(_example, capture.url, record, urls, home, scheme)
                )

    def _add_links(
        self, source: str | None, targets: Counter[str | None], example: Callable[[str | None], str]
    ) -> None:
        left_out: dict[str, str | None] = {}
        if not source:
            self._count(WITHOUT_A_HOST, targets.total())
            left_out[WITHOUT_A_HOST] = next(iter(targets))
        else:
            for kind, target in ((WITHOUT_A_HOST, None), (WITHIN_ONE_HOST, source)):
                if count := targets.pop(target, 0):
                    self._count(kind, count)
                    left_out[kind] = target
            new = self._write(source, targets)
            if REPEATED not in self.summary.examples and len(new) < targets.total():
                left_out[REPEATED] = next(target for target in targets if targets[target] > 1 or target not in new)
        for kind in left_out.keys() - self.summary.examples.keys():
            self.summary.examples[kind] = example(left_out[kind])

    def _count(self, kind: str, count: int) -> None:
        self.summary.counts[kind] = self.summary.counts.get(kind, 0) + count

    def _write(self, source: str, targets: Iterable[str | None]) -> list[str]:
        """Gives those of the targets that were not written for that source lately."""
        if self._remembered > _REMEMBERED_PAIRS:
            self._written, self._remembered = {}, 0
        known = self._written.setdefault(source, set())
        if new := [target for target in targets if target and target not in known]:
            known.update(new)
            self._remembered += len(new)
            self._output.write(f"{source}\t" + f"\n{source}\t".join(new) + "\n")
        return new


def _example(page: str, record: int, urls: list[str], base: str | None, scheme: str, target: str | None) -> str:
    url = next((url for url in urls if target in _targets([url], base, scheme)), "")
    return f"{record}: {quoted(page)} -> {quoted(url)}"


def reduce_archive(job: Job) -> None:
    captures = None
    job.stem.parent.mkdir(parents=True, exist_ok=True)
    with replacing(job.stem.with_suffix(".tsv")) as draft, draft.open("w", encoding="ascii", newline="\n") as output:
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
    # One that a power cut damaged does not parse, and the archive is read again.
    write_whole(job.stem.with_suffix(".json"), json.dumps(asdict(summary)).encode(), durable=False)


if __name__ == "__main__":
    try:
        for pickled in pickle.load(sys.stdin.buffer):
            reduce_archive(pickled)
    except OSError as failure:
        sys.exit(f"{failure.filename or 'The result cannot be saved'}: {failure.strerror}")
