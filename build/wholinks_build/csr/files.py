"""An index's files, mapped. `docs/format.md` describes them."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import DataError, InputError
from wholinks.format.layout import Direction
from wholinks.provenance import Cut, Level, Provenance
from wholinks.rankings import Ranking
from wholinks.wording import counted
from wholinks_build.csr.evidence_files import EVIDENCE_FILES, RECORDS
from wholinks_build.csr.name_table import NameTable
from wholinks_build.work.arrays import Bytes, Ids, Offsets, mapped, spans
from wholinks_build.work.files import write_whole

FORMAT = 1
FACTS = "index.json"
# A whole new index waits here while its files are moved up, one by one.
INCOMING = ".incoming"
FILES = ("names.dat", "names.off", "out.dat", "out.off", "in.dat", "in.off", "rank.dat", "order.dat")
OPTIONAL_FILES = ("whole.dat", "uncaptured.dat", *EVIDENCE_FILES)
# The columns of `whole.dat`.
RANK, IN_DEGREE, OUT_DEGREE = range(3)


class Facts(TypedDict):
    wholinks_index: int
    digest: str
    hosts: int
    links: int
    level: Level
    ranking: str
    """In words, such as "pagerank" or "harmonic (estimated)"."""
    provenance: Provenance
    cut: NotRequired[Cut]
    files: dict[str, int]


@dataclass(frozen=True)
class Csr:
    """Host `i`'s neighbours are `ids[offsets[i]:offsets[i + 1]]`, ascending."""

    offsets: Offsets
    ids: Ids

    @classmethod
    def open(cls, folder: Path, direction: Direction) -> Csr:
        return cls(mapped(folder / f"{direction}.off", np.int64), mapped(folder / f"{direction}.dat", np.uint32))

    @property
    def hosts(self) -> int:
        return len(self.offsets) - 1

    def degrees(self, start: int = 0, stop: int | None = None) -> Offsets:
        end = None if stop is None else stop + 1
        return np.diff(self.offsets[start:end])

    def pairs(self, start: int, stop: int) -> tuple[Ids, Ids]:
        """Links `start` to `stop` as (host, neighbour) columns."""
        first, last = np.searchsorted(self.offsets, [start, stop - 1], "right") - 1
        counts = np.diff(self.offsets[first : last + 2].clip(start, stop)).astype(np.intp)
        return np.repeat(np.arange(first, last + 1, dtype=np.uint32), counts), self.ids[start:stop]


@dataclass(frozen=True)
class CsrLinks:
    """A stretch of an index's links, as a source of another index."""

    folder: Path
    start: int
    stop: int

    def batches(self, size: int) -> Iterator[tuple[Ids, Ids]]:
        out = Csr.open(self.folder, "out")
        for start, stop in spans(self.stop - self.start, size):
            yield out.pairs(self.start + start, self.start + stop)


@dataclass(frozen=True)
class IndexFiles:
    folder: Path
    facts: Facts
    names: NameTable
    outbound: Csr
    inbound: Csr
    ranks: Ids
    """By id: the host's place in `order`, from 1."""
    order: Ids
    """The ids, best first."""
    whole: Ids | None
    """In a cut graph, by id: the rank, in-degree and out-degree in the whole graph."""
    uncaptured: Bytes | None
    """From web archives, by id: 1 for a host that was linked to but never captured."""

    @classmethod
    def open(cls, folder: Path) -> IndexFiles:
        """Map one whole index, also while another is being swapped in."""
        while True:
            described = _read_facts(folder)
            try:
                files = cls._map(folder, _parse_facts(folder, described))
            except DataError:
                if _read_facts(folder) == described:
                    raise
            else:
                if _read_facts(folder) == described:
                    return files

    @classmethod
    def _map(cls, folder: Path, facts: Facts) -> IndexFiles:
        hosts, links = facts["hosts"], facts["links"]

        def array(name: str, dtype: type[np.generic], count: int) -> NDArray[Any]:
            try:
                data = _newest(folder, name, lambda path: mapped(path, np.uint8))
            except OSError as error:
                raise DataError(f"{folder / name}: {error.strerror}. The index is damaged; build it again.") from None
            if len(data) != (size := count * np.dtype(dtype).itemsize):
                raise DataError(
                    f"{folder / name} has {counted(len(data), 'byte')}, not {size:,}. "
                    "The index is damaged; build it again."
                )
            return np.asarray(data.view(dtype))

        def offsets(name: str, end: int) -> Offsets:
            found = array(name, np.int64, hosts + 1)
            if found[0] != 0 or found[-1] != end:
                raise DataError(f"{folder / name} does not span its data. The index is damaged; build it again.")
            return found

        text = facts["files"]["names.dat"]
        return cls(
            folder,
            facts,
            NameTable(array("names.dat", np.uint8, text), offsets("names.off", text)),
            Csr(offsets("out.off", links), array("out.dat", np.uint32, links)),
            Csr(offsets("in.off", links), array("in.dat", np.uint32, links)),
            array("rank.dat", np.uint32, hosts),
            array("order.dat", np.uint32, hosts),
            array("whole.dat", np.uint32, 3 * hosts).reshape(-1, 3) if "whole.dat" in facts["files"] else None,
            array("uncaptured.dat", np.uint8, hosts) if "uncaptured.dat" in facts["files"] else None,
        )

    @property
    def ranking(self) -> Ranking:
        return Ranking.labelled(self.facts["ranking"])

    @property
    def has_evidence(self) -> bool:
        return RECORDS in self.facts["files"]

    def in_the_whole(self, ids: NDArray[Any]) -> Ids:
        """A row for each id: its rank, in-degree and out-degree, before any cut."""
        if self.whole is not None:
            return np.asarray(self.whole[ids])
        rows = np.empty((len(ids), 3), np.uint32)
        rows[:, RANK] = self.ranks[ids]
        for column, lists in ((IN_DEGREE, self.inbound), (OUT_DEGREE, self.outbound)):
            rows[:, column] = lists.offsets[1:][ids] - lists.offsets[:-1][ids]
        return rows

    def __reduce__(self) -> tuple[Callable[[Path], IndexFiles], tuple[Path]]:
        """A worker elsewhere maps the files for itself."""
        return IndexFiles.open, (self.folder,)


def write_facts(folder: Path, facts: Facts) -> None:
    """For an index in scratch. The file is replaced, since the old one may have a second name in a source."""
    write_whole(folder / FACTS, (json.dumps(facts, indent=2, sort_keys=True) + "\n").encode(), durable=False)


def is_index(folder: Path) -> bool:
    return any(
        path.is_file() and b'"wholinks_index"' in path.read_bytes()
        for path in (folder / FACTS, folder / INCOMING / FACTS)
    )


def _newest(folder: Path, name: str, read: Callable[[Path], Any]) -> Any:
    try:
        return read(folder / INCOMING / name)
    except FileNotFoundError:
        return read(folder / name)


def _read_facts(folder: Path) -> bytes:
    try:
        return bytes(_newest(folder, FACTS, Path.read_bytes))
    except OSError as error:
        raise InputError(f"{folder} is not an index: {FACTS}: {error.strerror}.") from None


def _parse_facts(folder: Path, described: bytes) -> Facts:
    try:
        facts: Facts = json.loads(described)
        if facts["wholinks_index"] > FORMAT:
            raise DataError(
                f"{folder} is an index of format {facts['wholinks_index']}, and this wholinks reads format {FORMAT}. "
                "Upgrade wholinks."
            )
        counts = (facts["hosts"], facts["links"], facts["files"]["names.dat"])
        if not all(isinstance(count, int) for count in counts) or not Facts.__required_keys__ <= facts.keys():
            raise ValueError("a field is missing or is not a count")
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise DataError(f"{folder / FACTS} is damaged ({error}). Build the index again.") from None
    return facts
