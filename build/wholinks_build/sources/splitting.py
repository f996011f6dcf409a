"""Deals the dated rows of a raw graph out to periods, each of which becomes a raw graph with only its own names."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from wholinks.errors import InputError
from wholinks_build.csr.name_table import NameTable
from wholinks_build.indexing.raw import DATED_ROW, LeftOut, PairFile, Part, RawGraph
from wholinks_build.sources.dating import FATES, Dated
from wholinks_build.sources.options import SourceOptions
from wholinks_build.sources.periods import MOST_PERIODS, date_in_words, days_of, period_name
from wholinks_build.work.arrays import mapped, save, spans
from wholinks_build.work.workers import Workers
lazy from wholinks_build.evidence.batches import deal_batches

_STEP = 1 << 17
_SOURCE, _TARGET, _RATING, _FIRST, _LAST = range(DATED_ROW)


@dataclass
class _Dealt:
    """What became of one part."""

    parts: dict[int, Part] = field(default_factory=dict)
    linked: set[int] = field(default_factory=set)
    """The periods that have a link between two hosts."""
    left_out: dict[str, LeftOut] = field(default_factory=dict)
    has_lasting_rows: bool = False


def keep_dates(graph: RawGraph, options: SourceOptions, workers: Workers, folder: Path) -> None:
    """Leaves only the rows between --since and --until."""
    dealt = _deal(graph, options, workers)
    graph.parts = [part for each in dealt for part in each.parts.values()]
    graph.backlinks = list(_backlinks(graph, options, folder).values())
    if options.since:
        graph.provenance["since"] = options.since.isoformat()
    if options.until:
        graph.provenance["until"] = options.until.isoformat()


def split(graph: RawGraph, options: SourceOptions, workers: Workers, folder: Path) -> None:
    """Fills `graph.periods`."""
    assert options.split_by
    dealt = _deal(graph, options, workers)
    seen = {number for each in dealt for number in each.parts}
    _require_few(seen, options)
    linked, backlinks = {number for each in dealt for number in each.linked}, _backlinks(graph, options, folder)
    for number in range(min(seen), max(seen) + 1) if seen else ():
        name = period_name(number, options.split_by)
        first, last = days_of(name)
        provenance = graph.provenance.copy()
        provenance["since"] = max(first, options.since or first).isoformat()
        provenance["until"] = min(last, options.until or last).isoformat()
        if name in graph.captures:
            provenance["first_capture"], provenance["last_capture"] = graph.captures[name]
        parts = [each.parts[number] for each in dealt if number in each.parts]
        batches = [backlinks[number]] if number in backlinks else []
        graph.periods[name] = RawGraph(parts, provenance, backlinks=batches) if number in linked else None
    graph.parts = []
    if any(each.has_lasting_rows for each in dealt):
        graph.notes.append(
            f"A row counts in every {options.split_by} from its first date to its last. So a link that was not "
            "checked lately is missing from the newest releases."
        )


def _deal(graph: RawGraph, options: SourceOptions, workers: Workers) -> list[_Dealt]:
    # All periods are ranked alike, whichever thread read their rows.
    rated_by = frozenset(rating for part in graph.parts for rating in part.rated_by)
    parts = [replace(part, rated_by=rated_by) for part in graph.parts]
    dealt = list(workers.map(partial(_deal_part, options), parts, "Sorting by date"))
    for each in dealt:
        for fate, rows in each.left_out.items():
            graph.left_out.setdefault(fate, LeftOut(0, rows.example)).count += rows.count
    return dealt


def _backlinks(graph: RawGraph, options: SourceOptions, folder: Path) -> dict[int, Path]:
    if not graph.backlinks:
        return {}
    return deal_batches(graph.backlinks, lambda firsts, lasts: Dated.of(firsts, lasts, options).by_period(), folder)


def _require_few(periods: Collection[int], options: SourceOptions) -> None:
    if options.split_by and len(periods) > MOST_PERIODS:
        first, last = (period_name(pick(periods), options.split_by) for pick in (min, max))
        raise InputError(
            f"The sources have rows in over {MOST_PERIODS} months, from {first} to {last} at least, and --split-by "
            "makes no more releases than that. Split by year, or choose some with --since and --until."
        )


def _deal_part(options: SourceOptions, part: Part) -> _Dealt:
    assert part.dated
    dealt, files = _Dealt(), dict[int, Path]()
    all_rows = mapped(part.dated, np.int32).reshape(-1, DATED_ROW)
    for start, stop in spans(len(all_rows), _STEP):
        rows = all_rows[start:stop]
        dated = Dated.of(rows[:, _FIRST], rows[:, _LAST], options)
        is_link = rows[:, _SOURCE] != rows[:, _TARGET]
        for code, fate in list(enumerate(FATES))[1:]:
            if len(found := np.flatnonzero((dated.fates == code) & is_link)):
                dates = dict.fromkeys(date_in_words(day) for day in rows[found[0], _FIRST:].tolist() if day)
                dealt.left_out.setdefault(fate, LeftOut(0, f"one dated {' to '.join(dates)}")).count += len(found)
        dealt.has_lasting_rows |= bool(((dated.fates == 0) & (dated.starts != dated.ends)).any())
        links = np.ascontiguousarray(rows[:, :_FIRST])
        for period, chosen in dated.by_period():
            mode = "ab" if period in files else "wb"
            with files.setdefault(period, part.dated.with_suffix(f".{period}-rows")).open(mode) as file:
                file.write(links.take(chosen, axis=0).data)
            _require_few(files, options)
            if period not in dealt.linked and is_link[chosen].any():
                dealt.linked.add(period)
    for period, path in files.items():
        dealt.parts[period] = _own_part(part, path)
        path.unlink()
    return dealt


def _own_part(whole: Part, path: Path) -> Part:
    """The rows in that file, with only the names that they use."""
    (stem,) = whole.names
    names, rows = NameTable.open(stem), mapped(path, np.int32).reshape(-1, _FIRST)
    is_used = np.zeros(len(names), np.bool_)
    for start, stop in spans(len(rows), _STEP):
        is_used[rows[start:stop, :_RATING].astype(np.intp)] = True
    used, numbers = np.flatnonzero(is_used), np.empty(len(names), np.uint32)
    numbers[used] = np.arange(len(used))
    ratings, is_captured = np.zeros(len(used), np.uint32), np.zeros(len(used), np.bool_)
    own = replace(whole, names=(names.take(used).save(Path(f"{path}-names")),), dated=None)
    with (pairs_path := Path(f"{path}-pairs")).open("wb") as file:
        for start, stop in spans(len(rows), _STEP):
            pairs = numbers.take(rows[start:stop, :_RATING])
            file.write(pairs.data)
            if whole.ratings:
                np.maximum.at(ratings, pairs[:, 0], rows[start:stop, _RATING].astype(np.uint32))
            if whole.captured:
                is_captured[pairs[pairs[:, 0] == pairs[:, 1], 0]] = True
    if whole.ratings:
        save(ratings_path := Path(f"{path}-ratings"), ratings)
        own = replace(own, ratings=ratings_path)
    if whole.captured:
        save(captured_path := Path(f"{path}-captured"), np.flatnonzero(is_captured).astype(np.uint32))
        own = replace(own, captured=captured_path)
    return replace(own, links=(PairFile(pairs_path),))
