"""From a raw graph to an index. Graphs of every size and source take these same stages."""

from pathlib import Path

import numpy as np

from wholinks.errors import InputError
from wholinks_build import ranking
from wholinks_build.csr.digest import digest_of
from wholinks_build.csr.files import FILES, FORMAT, OPTIONAL_FILES, Csr, Facts, IndexFiles, write_facts
from wholinks_build.indexing.grouping import deal_inbound, deal_outbound, write_lists
from wholinks_build.indexing.numbering import NO_HOST, Numbering, number_names
from wholinks_build.indexing.ordering import write_order
from wholinks_build.indexing.rated import common_rating, merits, rating_notes
from wholinks_build.indexing.raw import RawGraph
from wholinks_build.work.arrays import Ids, mapped, save, spans, zeros_within
from wholinks_build.work.progress import say
from wholinks_build.work.stages import Stages
from wholinks_build.work.workers import Workers

_STEP = 1 << 20


def make_index(raw: RawGraph, stages: Stages, workers: Workers, rank_by: str | None = None) -> IndexFiles:
    """An index in the stages' folder. Without `rank_by` it goes by the source's ranks or ratings, else by PageRank."""
    if raw.cut and rank_by not in (None, raw.ranking.kind):
        raise InputError(
            f"The source is cut from a larger graph and shows that graph's ranks, so it cannot be ranked by {rank_by}. "
            "Leave --rank-by out, or rank the whole graph and cut it again."
        )
    index = stages.run("index", lambda folder: folder)
    hosts, numberings = stages.run("names", lambda folder: number_names(raw.parts, index, workers, folder))
    sources = [
        (links, numbering) for part, numbering in zip(raw.parts, numberings, strict=True) for links in part.links
    ]
    runs, rows = stages.run("out-runs", lambda folder: deal_outbound(sources, hosts, workers, folder))
    links = stages.run("out-lists", lambda _: write_lists(runs, hosts, index, "out", workers))
    stages.discard("out-runs")
    turned = stages.run("in-runs", lambda folder: deal_inbound(index, workers, folder))
    stages.run("in-lists", lambda _: write_lists(turned, hosts, index, "in", workers))
    stages.discard("in-runs")
    if check := raw.check:
        stages.run("check", lambda _: check(index, rows))
    label = stages.run("ranks", lambda folder: _rank(raw, numberings, hosts, rank_by, index, workers, folder))
    stages.discard("ranks")
    raw.notes += rating_notes(raw, rank_by)

    def finish(folder: Path) -> None:
        _carry_over(raw, numberings, hosts, index, workers, folder)
        files = {name: (index / name).stat().st_size for name in FILES + OPTIONAL_FILES if (index / name).exists()}
        facts: Facts = {
            "wholinks_index": FORMAT,
            "digest": digest_of(index, files, workers),
            "hosts": hosts,
            "links": links,
            "level": raw.level,
            "ranking": label,
            "provenance": raw.provenance,
            "files": files,
        }
        if raw.cut:
            facts["cut"] = raw.cut
        write_facts(index, facts)

    stages.run("facts", finish)
    stages.discard("names")
    return IndexFiles.open(index)


def _rank(
    raw: RawGraph,
    numberings: list[Numbering],
    hosts: int,
    rank_by: str | None,
    index: Path,
    workers: Workers,
    scratch: Path,
) -> str:
    given = raw.parts[0].ranks if len(raw.parts) == 1 else None
    if given and rank_by in (None, raw.ranking.kind):
        ids, ranks = numberings[0].ids(), mapped(given, np.uint32)
        if numberings[0].unchanged:
            write_order(ranks, False, index, workers, scratch)
            return raw.ranking.label
        # Where several names became one host, it takes the best of their ranks.
        merit = zeros_within(workers.task_memory, scratch, hosts, np.uint32)
        for start, stop in spans(len(ids), _STEP):
            named = ids[start:stop] != NO_HOST
            np.maximum.at(merit, ids[start:stop][named], ~ranks[start:stop][named])
        write_order(merit, True, index, workers, scratch)
        return raw.ranking.label
    if not rank_by and (rating := common_rating(raw.parts)):
        write_order(merits(raw.parts, numberings, hosts, index, workers, scratch), True, index, workers, scratch)
        return rating
    scores = ranking.scores(rank_by or "pagerank", index, workers, scratch)
    if not scores.converged:
        say(f"The ranking did not converge, and is recorded as: {scores.label}.")
    write_order(scores.values, True, index, workers, scratch)
    return scores.label


def _carry_over(
    raw: RawGraph, numberings: list[Numbering], hosts: int, index: Path, workers: Workers, scratch: Path
) -> None:
    """Write what the parts know of single hosts, by id."""
    whole: Ids | None = None
    if raw.cut and (path := raw.parts[0].whole):
        ids, given = numberings[0].ids(), mapped(path, np.uint32).reshape(-1, 3)
        whole = zeros_within(workers.task_memory, scratch, 3 * hosts, np.uint32).reshape(-1, 3)
        for start, stop in spans(len(ids), _STEP):
            whole[ids[start:stop]] = given[start:stop]
        save(index / "whole.dat", whole)
    if any(part.captured for part in raw.parts):
        outbound, uncaptured = Csr.open(index, "out"), zeros_within(workers.task_memory, scratch, hosts, np.uint8)
        for start, stop in spans(hosts, _STEP):
            uncaptured[start:stop] = (outbound.degrees(start, stop) if whole is None else whole[start:stop, 2]) == 0
        for part, numbering in zip(raw.parts, numberings, strict=True):
            if part.captured:
                ids = numbering.ids()[mapped(part.captured, np.uint32)]
                uncaptured[ids[ids != NO_HOST]] = 0
        if uncaptured.any():
            save(index / "uncaptured.dat", uncaptured)
