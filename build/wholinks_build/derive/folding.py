"""Folds hosts into their registrable domains. All under a suffix rule is one range of the sorted names."""

from functools import partial
from pathlib import Path

import numpy as np

from wholinks.names import range_under
from wholinks_build.csr.files import IndexFiles
from wholinks_build.csr.name_sort import positions
from wholinks_build.csr.name_table import NameTable
from wholinks_build.derive.unchanged import captured_of, links_of
from wholinks_build.indexing.raw import Part, RawGraph
from wholinks_build.work.arrays import Bytes, Offsets, spans
from wholinks_build.work.kernel import kernel
from wholinks_build.work.workers import Workers

_DOT, _BRACKET, _ZERO, _NINE = b".]09"


def fold(index: IndexFiles, rules: list[str], inherit_ranks: bool, workers: Workers, folder: Path) -> RawGraph:
    """The domain graph. With `inherit_ranks` each domain ranks as its best host does."""
    task = partial(_fold_names, index, suffix_ranges(index.names, rules), folder)
    names = tuple(workers.map(task, spans(len(index.names), workers.items_a_task(80, 1 << 20)), "Finding domains"))
    part = Part(
        names, links_of(index), captured_of(index, folder), index.folder / "rank.dat" if inherit_ranks else None
    )
    return RawGraph(
        [part], index.facts["provenance"], level="domain", ranking=f"{index.facts['ranking']} of the best host"
    )


def suffix_ranges(names: NameTable, rules: list[str]) -> Offsets:
    """Rows of (start, stop, labels in the public suffix), in an order in which a later one overrules."""
    bounds: list[str] = []
    labels: list[int] = []
    for rule in sorted(rules, key=lambda rule: ("!" in rule, rule.count("."))):
        key = rule.replace("!", "").removesuffix(".*")
        # The space sorts before every character of a name, so the first range is the name alone.
        ranges = [range_under(key)] if rule.endswith("*") else [(key, key + " "), range_under(key)]
        bounds += [bound for pair in ranges for bound in pair]
        labels += [rule.count(".") + 1 - ("!" in rule)] * len(ranges)
    found = np.column_stack([positions(names, NameTable.of(bounds)).reshape(-1, 2), labels])
    return found[found[:, 0] < found[:, 1]]


def domains_of(names: NameTable, ranges: Offsets) -> NameTable:
    suffix_labels = np.ones(len(names), np.uint8)
    for start, stop, labels in ranges[(ranges[:, 0] < len(names)) & (ranges[:, 1] > 0)].tolist():
        suffix_labels[max(start, 0) : stop] = labels
    lengths = np.empty(len(names), np.int64)
    _domain_lengths(names.data, names.offsets, suffix_labels, lengths)
    return NameTable.cut(names.data, names.offsets[:-1], lengths)


def _fold_names(index: IndexFiles, ranges: Offsets, folder: Path, span: tuple[int, int]) -> Path:
    return domains_of(index.names.slice(*span), ranges - np.array([span[0], span[0], 0], np.int64)).save(
        folder / str(span[0])
    )


@kernel
def _domain_lengths(data: Bytes, offsets: Offsets, suffix_labels: Bytes, lengths: Offsets) -> None:
    """A public suffix and an IP address stay whole, so that no link is lost."""
    for name in range(len(lengths)):
        at, end = offsets[name], offsets[name + 1]
        numeric = True
        while at < end and data[at] != _DOT:
            numeric &= _ZERO <= data[at] <= _NINE
            at += 1
        dots = 255 if numeric or data[at - 1] == _BRACKET else np.int64(suffix_labels[name])
        while at < end and (dots > 0 or data[at] != _DOT):
            dots -= data[at] == _DOT
            at += 1
        lengths[name] = at - offsets[name]
