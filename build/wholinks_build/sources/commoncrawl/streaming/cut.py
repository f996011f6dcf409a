"""The order of the passes, and the cut that they give. It is the one that `derive` makes from the whole index."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wholinks.errors import DataError, InputError
from wholinks.provenance import Cut
from wholinks.rankings import COMMON_CRAWL
from wholinks_build.derive.cutting import with_sites
from wholinks_build.derive.shaping import NothingLeftError, Shaping, withheld_note
from wholinks_build.derive.suffix_list import suffix_rules_for
from wholinks_build.indexing.numbering import NO_HOST
from wholinks_build.indexing.raw import PairFile, Part, RawGraph
from wholinks_build.sources.commoncrawl.claims import check_arcs, check_degrees, count_vertices, notes_on, provenance_of
from wholinks_build.sources.commoncrawl.naming import require_a_row_each
from wholinks_build.sources.commoncrawl.release import ReleaseFiles
from wholinks_build.sources.commoncrawl.streaming import bitsets, vertices
from wholinks_build.sources.commoncrawl.streaming.edges import Counts, Seen, Tracking, find_neighbours, links_in, united
from wholinks_build.sources.commoncrawl.streaming.ranks import Rows, pick_rows, ranks_of
from wholinks_build.sources.commoncrawl.streaming.vertices import Aliases, Choice, Picked, SiteList, Survey
from wholinks_build.sources.commoncrawl.text import Published
from wholinks_build.sources.commoncrawl.transfer import MissingError
from wholinks_build.work.arrays import Ids, Keys, ceil_div, save
from wholinks_build.work.progress import say
from wholinks_build.work.stages import Stages, Total
from wholinks_build.work.workers import Workers

# Bytes of memory: for each vertex while a part of the edges is read, or while names are compared, and for a picked one.
_READING, _COMPARING, _PICKED = 1, 24, 250


class _IrregularRanksError(InputError):
    pass


@dataclass(frozen=True)
class _Vertices:
    surveys: list[Survey]
    """In the order of the files."""
    count: int
    listed: Ids
    withheld: Ids
    nameless: Ids
    aliases: Aliases

    @property
    def left_out(self) -> Ids:
        return united(self.withheld, self.nameless)

    @property
    def irregular(self) -> Ids:
        """Those that are not a host each."""
        return united(self.withheld, self.nameless, self.aliases.ids)

    @property
    def first_host(self) -> Ids:
        """What is kept of a graph that has none of the sites."""
        left_out = self.left_out
        return np.setdiff1d(np.arange(len(left_out) + 1, dtype=np.uint32), left_out)[:1]

    @property
    def hosts(self) -> int:
        """With the withheld ones."""
        return self.count - len(self.nameless) - len(self.aliases.surplus)

    @property
    def withheld_hosts(self) -> int:
        return len(united(self.aliases.resolved(self.withheld)))


def cut_release(files: ReleaseFiles[Published], shaping: Shaping, stages: Stages, workers: Workers) -> RawGraph | None:
    """Withheld from and cut as `shaping` asks. None if it takes the whole index, and the files for that are at hand."""
    is_local = all(isinstance(file, Path) for file in (*files.vertices, *files.edges, files.ranks))
    try:
        # Common Crawl is asked for one file at a time.
        return _Passes(
            files, shaping, stages, workers.jobs if is_local else 1, workers.task_memory * workers.jobs
        ).cut()
    except _IrregularRanksError as error:
        if not is_local:
            raise InputError(f"{error} That takes an index of the whole graph, for which there is no room.") from None
        say(f"{error} So the whole graph is read.")
        return None
    except MissingError as error:
        # Bad input clears the scratch, but after a rate limit the finished parts are still good.
        if error.is_certain:
            raise
        raise DataError(f"{error} The same command goes on from here.") from None


@dataclass(frozen=True)
class _Passes:
    files: ReleaseFiles[Published]
    shaping: Shaping
    stages: Stages
    jobs: int
    memory: int
    """For all tasks together."""

    def cut(self) -> RawGraph:
        files, shaping = self.files, self.shaping
        sites = shaping.sites(files.level, suffix_rules_for(provenance_of(files, [])))
        known = self._survey(sites)
        seen = self._find_neighbours(known)
        near = united(known.aliases.resolved(united(known.listed, seen.neighbours)))
        kept = near[~np.isin(near, known.left_out)] if len(known.listed) else known.first_host
        picked = self._pick("picked", partial(vertices.with_ids, united(kept, known.irregular)))
        tracked = united(kept, seen.hubs)
        counts, rows = self._count(known, seen, kept, tracked, picked)
        picked, rows = self._with_flaws(known, picked, rows)
        parts = sorted((survey.named for survey in known.surveys), key=lambda part: part.first)
        ranks, flaws = ranks_of(picked, rows, parts, known.left_out)

        folder, among_picked = self.stages.folder, np.searchsorted(picked.ids, kept)
        save(folder / "ranks", ranks[among_picked])
        save(
            folder / "whole", np.column_stack([ranks[among_picked], *counts.degrees[:, np.searchsorted(tracked, kept)]])
        )
        names = picked.names.take(among_picked).save(folder / "names")
        links = tuple(PairFile(self._pairs(number)) for number in range(len(files.edges) + 1))
        edges = [seen.parts[number][1] for number in range(len(files.edges))]
        provenance = provenance_of(files, [rows.described, *(survey.described for survey in known.surveys), *edges])
        notes = notes_on(files, parts, flaws)
        if known.withheld_hosts:
            notes.append(withheld_note(files.level, known.withheld_hosts))
        hosts = known.hosts - known.withheld_hosts
        cut: Cut = {"kind": "around", "hosts": hosts, "links": counts.links, "all_links": True}
        shaping.is_cut = True
        part = Part((names,), links, ranks=folder / "ranks", whole=folder / "whole")
        return RawGraph(
            [part], provenance, notes=notes, level=files.level, ranking=COMMON_CRAWL, cut=with_sites(cut, sites)
        )

    def _call(self, tasks: Sequence[Callable[[], Any]], label: str, bytes_each: int = 1) -> list[Any]:
        """On as many threads as the memory allows."""
        jobs = max(1, min(self.jobs, self.memory // bytes_each))
        with ThreadPoolExecutor(jobs) as executor:
            return Workers(executor, jobs, self.memory // jobs).call(tasks, label)

    def _once[T](self, name: str, task: Callable[[], T]) -> T:
        return self.stages.run(name, lambda _: task())

    def _over_vertices[T](self, name: str, task: Callable[[Published], T], label: str) -> list[T]:
        parts = enumerate(self.files.vertices)
        return self._call([partial(self._once, f"{name}-{n}", partial(task, path)) for n, path in parts], label)

    def _pick(self, name: str, choice: Choice) -> Picked:
        parts = self._over_vertices(name, partial(vertices.pick, choice=choice), "Picking names")
        return Picked.joined(sorted(parts, key=lambda part: part.ids[:1].tolist()))

    def _pairs(self, number: int) -> Path:
        """The cut's links from one part of the edges. After the last come those that were set aside."""
        return self.stages.folder / f"pairs-{number}"

    def _survey(self, sites: Sequence[str]) -> _Vertices:
        withheld = self.shaping.withheld
        task = partial(vertices.survey, listed=SiteList(sites), withheld=SiteList(withheld.sites if withheld else ()))
        surveys = self._over_vertices("survey", task, "Reading names")
        by_id = sorted(surveys, key=lambda survey: survey.named.first)
        count = count_vertices(self.files, [survey.named for survey in by_id])
        known = _Vertices(
            surveys,
            count,
            united(*(ids for survey in surveys for ids in survey.listed)),
            united(*(ids for survey in surveys for ids in survey.withheld)),
            united(*(ids for survey in surveys for ids in survey.nameless)),
            Aliases() if vertices.are_ascending(by_id) else self._aliases(count),
        )
        if withheld:
            withheld.found.update(*(survey.withheld_sites for survey in surveys))
            if known.withheld_hosts == known.hosts:
                raise NothingLeftError
        self.shaping.unknown(list(sites), lambda site: any(site in survey.listed_sites for survey in surveys))
        return known

    def _aliases(self, count: int) -> Aliases:
        """Names that are out of order may be there twice. As many hashes as fit in memory are compared at a time."""
        shares = ceil_div(count * _COMPARING, self.memory)

        def repeated(share: int) -> Keys:
            tasks = [partial(vertices.share_of_host_hashes, path, share, shares) for path in self.files.vertices]
            hashes = np.concatenate(self._call(tasks, "Comparing names"))
            hashes.sort()
            return np.unique(hashes[1:][hashes[1:] == hashes[:-1]])

        found = np.concatenate([self._once(f"repeated-{n}-of-{shares}", partial(repeated, n)) for n in range(shares)])
        return (
            Aliases.among(self._pick("aliases", partial(vertices.with_host_hashes, found))) if len(found) else Aliases()
        )

    def _find_neighbours(self, known: _Vertices) -> Seen:
        total = Total(self.stages, "seen", partial(Seen.nothing, known.count))
        listed, claims = bitsets.of(known.listed, known.count), self.files.claims()
        tasks = [
            partial(total.add, number, partial(find_neighbours, path, number, known.count, listed, claims), Seen.add)
            for number, path in enumerate(self.files.edges)
        ]
        self._call(tasks, "Finding neighbours", _READING * known.count)
        check_arcs(self.files, [total.value.parts[number][0] for number in range(len(tasks))])
        return total.value

    def _count(self, known: _Vertices, seen: Seen, kept: Ids, tracked: Ids, picked: Picked) -> tuple[Counts, Rows]:
        """The counts without the withheld hosts' links. The ranks, which are one long task, are read meanwhile."""
        in_cut = np.full(len(tracked), NO_HOST, np.uint32)
        in_cut[np.searchsorted(tracked, kept)] = np.arange(len(kept))
        numbered = bitsets.numbered(bitsets.of(tracked, known.count))
        irregular = seen.unsure | bitsets.of(known.irregular, known.count)
        tracking = Tracking(known.count, numbered, in_cut, irregular, known.aliases, known.nameless)
        total = Total(self.stages, "counts", tracking.no_counts)
        lines = [seen.parts[number][0] for number in range(len(seen.parts))]
        tasks = [
            partial(total.add, n, partial(tracking.count_part, path, lines[n], self._pairs(n)), Counts.add)
            for n, path in enumerate(self.files.edges)
        ]
        ranks = partial(self._once, "rows", partial(self._rows, known, picked))
        rows, *_ = self._call([ranks, *tasks], "Reading ranks and links", 2 * total.value.degrees.nbytes)

        counts, withheld = total.value, tracking.no_counts()
        with self._pairs(len(tasks)).open("wb") as file:
            for sources, targets in links_in(counts.set_aside):
                is_withheld = np.isin(sources, known.withheld) | np.isin(targets, known.withheld)
                tracking.count(sources[is_withheld], targets[is_withheld], withheld, None)
                tracking.count(sources[~is_withheld], targets[~is_withheld], counts, file)
        if known.hosts == known.count:
            most_in, most_out = (counts.degrees + withheld.degrees).max(axis=1).tolist()
            dangling = known.count - bitsets.size(seen.sources)
            figures = {"dangling": dangling, "maxoutdegree": most_out, "maxindegree": most_in}
            check_degrees(self.files, sum(lines) - counts.links - withheld.links, lambda: figures)
        return counts, rows

    def _rows(self, known: _Vertices, picked: Picked) -> Rows:
        assert self.files.ranks is not None
        rows = pick_rows(self.files.ranks, picked)
        require_a_row_each(rows.named, known.count)
        if not rows.is_dense:
            raise _IrregularRanksError(f"The places in {self.files.ranks} do not count up from 1.")
        return rows

    def _with_flaws(self, known: _Vertices, picked: Picked, rows: Rows) -> tuple[Picked, Rows]:
        """Both again, with all that lies in the buckets where the ranks and the vertices differ."""
        differing = rows.sums != np.sum([survey.sums for survey in known.surveys], axis=0)
        if not differing.any():
            return picked, rows
        if differing.mean() * known.count * _PICKED > self.memory:
            raise _IrregularRanksError(f"{rows.named.path} and the vertices differ in many names.")
        picked = self._pick("flawed", partial(vertices.with_ids_or_buckets, picked.ids, differing))
        again = partial(self._once, "flawed-rows", partial(pick_rows, rows.named.path, picked, differing))
        return picked, self._call([again], "Finding flawed ranks")[0]
