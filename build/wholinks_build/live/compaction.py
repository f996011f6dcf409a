"""Writes an index's changes into a new index, through the same stages as any build, and swaps it in."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from xxhash import xxh3_128

from wholinks.errors import InputError
from wholinks.provenance import Provenance
from wholinks_build import ranking
from wholinks_build.csr.files import IndexFiles
from wholinks_build.csr.install import install_index, link_index
from wholinks_build.csr.name_table import NameTable
from wholinks_build.derive.suffix_list import suffix_rules_for
from wholinks_build.derive.unchanged import captured_of, links_of
from wholinks_build.evidence.attaching import with_evidence
from wholinks_build.evidence.selecting import evidence_for
from wholinks_build.indexing.pipeline import make_index
from wholinks_build.indexing.raw import Links, PairFile, Part, RawGraph
from wholinks_build.live.batches import among, pack, unpack
from wholinks_build.live.chains import ADDED, REMOVED
from wholinks_build.live.hosts import MISSING
from wholinks_build.live.links import require_whole
from wholinks_build.live.lookups import State
from wholinks_build.work.arrays import Ids, mapped, save, spans
from wholinks_build.work.folders import locked
from wholinks_build.work.stages import key_of, scratch_for
from wholinks_build.work.workers import Workers

_HOSTS_A_STEP = 1 << 18


@dataclass(frozen=True)
class _Without:
    """Links, less those whose ascending keys are in a file."""

    links: Links
    keys: Path

    def batches(self, size: int) -> Iterator[tuple[Ids, Ids]]:
        keys = mapped(self.keys, np.uint64)
        for sources, targets in self.links.batches(size):
            kept = ~among(pack(sources, targets), keys)
            yield sources[kept], targets[kept]


def compact(state: State, workers: Workers, rank_by: str | None) -> IndexFiles:
    """The new files. `state` is left as it was."""
    folder = state.files.folder
    if rank_by is not None:
        ranking.named(rank_by)
    with locked(folder), scratch_for(folder, None) as stages:
        newest = IndexFiles.open(folder)
        if not state.links.changes and rank_by is None:
            return newest
        require_whole(newest)
        if newest.facts["digest"] != state.files.facts["digest"]:
            state = _replayed(state, newest)
        state.verify()
        if not state.links.count():
            raise InputError(f"The changes leave {folder} without any link, and an index needs at least one.")
        part = stages.run("changes", lambda scratch: _as_part(state, scratch))
        raw = RawGraph([part], _edited(state), level=newest.facts["level"])
        same_kind = newest.ranking.kind if newest.ranking.is_known else None
        finished = make_index(raw, stages, workers, rank_by or same_kind)
        if newest.has_evidence:
            rules, stored = suffix_rules_for(newest.facts["provenance"]), stages.folder / "changes" / "stored"
            evidence = evidence_for([finished], [stored], rules, None, stages.within("evidence"), workers)
            finished = stages.run("finished", partial(with_evidence, finished, evidence, workers))
        install_index(finished.folder, folder)
        return IndexFiles.open(folder)


def _edited(state: State) -> Provenance:
    """The sources no longer say what the links are, so a site must not take this for the release that they made."""
    provenance = state.files.facts["provenance"]
    changed, exist = state.links.changed()
    if not len(changed):
        return provenance
    changes = xxh3_128(changed.tobytes() + exist.tobytes()).hexdigest()
    return {**provenance, "edits": key_of(state.files.facts["digest"], changes, state.hosts.new_keys())}


def _replayed(state: State, newest: IndexFiles) -> State:
    """The same changes, matched by name, in front of the files that another writer has put in place."""
    changed, exist = state.links.changed()
    # A repeat, or an addition that was taken back, is no change, and must not undo the other writer's.
    real = exist != state.links.stored["out"].hold(*unpack(changed))
    changed, exist = changed[real], exist[real]
    replayed = State.of(newest, len(changed) + 1)
    hosts, places = np.unique(np.concatenate(unpack(changed)), return_inverse=True)
    keys = [state.hosts.key_of(host) for host in hosts.tolist()]
    found = zip(keys, replayed.hosts.find(keys), strict=True)
    ids = np.array([replayed.hosts.add(key) if host == MISSING else host for key, host in found], np.uint32)
    sources, targets = ids[places].reshape(2, -1)
    for kind, these in ((ADDED, exist), (REMOVED, ~exist)):
        replayed.links.writable().extend(sources[these], targets[these], kind)
    return replayed


def _as_part(state: State, scratch: Path) -> Part:
    """The stored links less the removed ones, and the added ones, all in the state's own ids."""
    files, links = state.files, state.links
    changed, exist = links.changed()
    link_index(files.folder, scratch / "stored")
    save(scratch / "removed", changed[~exist])
    save(scratch / "added", np.column_stack(unpack(changed[exist])).ravel())
    kept = [_Without(stretch, scratch / "removed") for stretch in links_of(IndexFiles.open(scratch / "stored"))]
    bereft = np.unique(np.concatenate(unpack(changed[~exist])))
    unlinked = bereft[links.degrees(bereft, "out") + links.degrees(bereft, "in") == 0]
    names = tuple(_save_names(state, unlinked, scratch))
    return Part(names, (*kept, PairFile(scratch / "added")), captured_of(files, scratch))


def _save_names(state: State, dropped: Ids, scratch: Path) -> Iterator[Path]:
    """All the names in id order, with an empty one for each dropped host."""
    first = 0
    for table in (state.files.names, NameTable.of(state.hosts.new_keys())):
        for start, stop in spans(len(table), _HOSTS_A_STEP):
            names = table.slice(start, stop)
            kept = ~among(np.arange(first, first + len(names), dtype=np.uint32), dropped)
            yield NameTable.cut(names.data, names.offsets[:-1], names.lengths * kept).save(scratch / f"names-{first}")
            first += len(names)
