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
_MEMORY_A_NAME, _NAMES_A_TASK = 80, 1 << 20
_START, _STOP = 0, 1


def fold(index: IndexFiles, rules: list[str], inherit_ranks: bool, workers: Workers, folder: Path) -> RawGraph:
    """The domain graph. With `inherit_ranks` each domain ranks as its best host does."""
    task = partial(_fold_names, index, suffix_ranges(index.names, rules), folder)
    size = workers.items_a_task(_MEMORY_A_NAME, _NAMES_A_TASK)
    names = tuple(workers.map(task, spans(len(index.names), size), "Finding domains"))
    ranks = index.folder / "rank.dat" if inherit_ranks else None
    part = Part(names, links_of(index), captured_of(index, folder), ranks)
    return RawGraph(
        [part], index.facts["provenance"], level="domain", ranking=index.ranking._replace(of_best_host=True)
    )


def suffix_ranges(names: NameTable, rules: list[str]) -> Offsets:
    """Rows of (start, stop, labels in the public suffix), in an order in which a later one overrules."""
    bounds: list[str] = []
    labels: list[int] = []
    for rule in sorted(rules, key=_precedence):
        key = rule.replace("!", "").removesuffix(".*")
        # The space sorts before every character of a name, so the first range is the name alone.
        ranges = [range_under(key)] if rule.endswith("*") else [(key, key + " "), range_under(key)]
        bounds += [bound for pair in ranges for bound in pair]
        rule_labels = rule.count(".") + 1
        # An exception's own label is no part of the suffix.
        suffix_labels = rule_labels - 1 if "!" in rule else rule_labels
        labels += [suffix_labels] * len(ranges)
    found = np.column_stack([positions(names, NameTable.of(bounds)).reshape(-1, 2), labels])
    return found[found[:, _START] < found[:, _STOP]]


def _precedence(rule: str) -> tuple[bool, int]:
    """As in `domain_of`, the longest rule wins, and over that the shortest exception."""
    is_exception, dots = "!" in rule, rule.count(".")
    return is_exception, -dots if is_exception else dots


def domains_of(names: NameTable, ranges: Offsets) -> NameTable:
    suffix_labels = np.ones(len(names), np.uint8)
    overlapping = (ranges[:, _START] < len(names)) & (ranges[:, _STOP] > 0)
    for start, stop, labels in ranges[overlapping].tolist():
        suffix_labels[max(start, 0) : stop] = labels
    lengths = np.empty(len(names), np.int64)
    _domain_lengths(names.data, names.offsets, suffix_labels, lengths)
    return NameTable.cut(names.data, names.offsets[:-1], lengths)


def _fold_names(index: IndexFiles, ranges: Offsets, folder: Path, span: tuple[int, int]) -> Path:
    start, stop = span
    shifted = ranges - np.array([start, start, 0], np.int64)
    return domains_of(index.names.slice(start, stop), shifted).save(folder / str(start))


@kernel
def _domain_lengths(data: Bytes, offsets: Offsets, suffix_labels: Bytes, lengths: Offsets) -> None:
    """A public suffix and an IP address stay whole, so that no link is lost."""
    for name in range(len(lengths)):
        at, end = offsets[name], offsets[name + 1]
        numeric = True
        while at < end and data[at] != _DOT:
            numeric &= _ZERO <= data[at] <= _NINE
            at += 1
        if numeric or data[at - 1] == _BRACKET:
            at = end
        # The domain ends at the first dot after those within it, of which it has one for each label of its suffix.
        dots = np.int64(suffix_labels[name])
        while at < end and (dots > 0 or data[at] != _DOT):
            dots -= data[at] == _DOT
            at += 1
        lengths[name] = at - offsets[name]
