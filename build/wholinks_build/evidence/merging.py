"""From batches of backlinks to one sorted table, in which each backlink and each text stands once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import InputError
from wholinks.format.evidence import FOLDED
from wholinks.names import reverse
from wholinks_build.csr.evidence_files import FIRST, LINKER, MARKS, RECORDS, TABLES, TARGET, TEXTS, EvidenceFiles
from wholinks_build.csr.name_sort import search
from wholinks_build.csr.name_table import NameTable
from wholinks_build.indexing.numbering import Numbering, number_texts
from wholinks_build.work.arrays import Ids, Keys, spans, zeros_within
from wholinks_build.work.records import LARGEST, LEAST, MOST, SUM, Shape, record_spans, sort_records
from wholinks_build.work.workers import Workers

BACKLINKS = Shape(FIRST, (LEAST, MOST, SUM))
_STEP = 1 << 16

Edit = Callable[[Ids], Ids]


@dataclass(frozen=True)
class _Batch:
    folder: Path
    edit: Edit | None

    def records(self, start: int, stop: int) -> Ids:
        records = EvidenceFiles.open(self.folder).records[start:stop]
        return self.edit(records) if self.edit else records


def merge_batches(folders: Sequence[Path], workers: Workers, folder: Path, edit: Edit | None = None) -> EvidenceFiles:
    """`edit` may drop or change some records first. Only the texts of those that are left are kept."""
    batches = [_Batch(each, edit) for each in folders]
    sizes = [len(EvidenceFiles.open(each).records) for each in folders]
    if sum(sizes) >= LARGEST:
        raise InputError(f"The sources have over {LARGEST - 1:,} backlinks, which is the limit for --evidence.")
    tasks = [partial(_used_texts, batch, workers.task_memory, folder / f"used-{n}") for n, batch in enumerate(batches)]
    used = workers.call(tasks, "Finding texts")
    numberings = {}
    for table in TABLES:
        (scratch := folder / f"{table}-runs").mkdir()
        stems = [(NameTable.of([""]).save(scratch / "empty"),), *(texts[table] for texts in used)]
        _, (_, *numberings[table]) = number_texts(stems, folder / table, workers, scratch, keeps_empty=True)
    sources = [
        partial(_renumbered, batch, {table: numberings[table][number] for table in TABLES}, *span)
        for number, batch in enumerate(batches)
        for span in record_spans(sizes[number], workers)
    ]
    sort_records(sources, BACKLINKS, workers, folder / RECORDS)
    return EvidenceFiles.open(folder)


def _used_texts(batch: _Batch, memory: int, folder: Path) -> dict[str, tuple[Path, ...]]:
    """Each table of the batch, with the empty text in the place of those that no record names."""
    folder.mkdir(exist_ok=True)
    files = EvidenceFiles.open(batch.folder)
    used = {name: zeros_within(memory // 8, folder, len(texts), np.bool_) for name, texts in files.texts.items()}
    for start, stop in spans(len(files.records), _STEP):
        records = batch.records(start, stop)
        for column, table in TEXTS.items():
            used[table][records[:, column]] = True
    return {table: _blanked(batch.folder / table, used[table], folder) for table in TABLES}


def _blanked(stem: Path, used: NDArray[np.bool_], folder: Path) -> tuple[Path, ...]:
    texts, stems = NameTable.open(stem), []
    if not (texts.offsets[:-1][~used] < texts.offsets[1:][~used]).any():
        return (stem,)
    for start, stop in spans(len(texts), _STEP):
        piece = texts.slice(start, stop)
        kept = NameTable.cut(piece.data, piece.offsets[:-1], piece.lengths * used[start:stop])
        stems.append(kept.save(folder / f"{stem.name}-{start}"))
    return tuple(stems)


def _renumbered(batch: _Batch, numberings: dict[str, Numbering], start: int, stop: int) -> Ids:
    records = np.array(batch.records(start, stop))
    for column, table in TEXTS.items():
        records[:, column] = numberings[table].ids()[records[:, column]]
    return records


def require_no_overlap(sources: list[list[Path]]) -> None:
    """Each source is a list of batches. What a site only counted cannot be told from another source's backlinks."""
    for batches in sources:
        pairs = sorted({pair for batch in batches for pair in _shortened_pairs(EvidenceFiles.open(batch))})
        names = sorted({name for pair in pairs for name in pair})
        numbers = {name: number + 1 for number, name in enumerate(names)}
        keys = np.array([numbers[target] << 32 | numbers[linker] for target, linker in pairs], np.uint64)
        others = [batch for other in sources if other is not batches and pairs for batch in other]
        for other in map(EvidenceFiles.open, others):
            if len(shared := _pairs_among(other, NameTable.of(names), keys)):
                target, linker = map(reverse, pairs[int(np.searchsorted(keys, shared[0]))])
                raise InputError(
                    f"One source is a site that lists only some backlinks from {linker} to {target}, and another "
                    "source has such backlinks too, so their number would be a guess. Merge the files or the index "
                    "that the site was built from, or leave out --evidence."
                )


def _shortened_pairs(files: EvidenceFiles) -> set[tuple[str, str]]:
    hosts, pairs = files.texts["hosts"], set()
    for start, stop in spans(len(files.records), _STEP):
        records = files.records[start:stop]
        folded = records[(records[:, MARKS] & FOLDED) > 0][:, [TARGET, LINKER]]
        pairs |= {(hosts[target], hosts[linker]) for target, linker in np.unique(folded, axis=0).tolist()}
    return pairs


def _pairs_among(files: EvidenceFiles, names: NameTable, keys: Keys) -> Keys:
    places, found = search(names, files.texts["hosts"])
    numbers = ((places + 1) * found).astype(np.uint64)
    for start, stop in spans(len(files.records), _STEP):
        records = files.records[start:stop]
        pairs = numbers[records[:, TARGET]] << np.uint64(32) | numbers[records[:, LINKER]]
        if (is_shared := np.isin(pairs, keys)).any():
            return np.asarray(pairs[is_shared])
    return keys[:0]
