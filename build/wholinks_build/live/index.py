"""Opening, changing, compacting and closing an index."""

import os
import tempfile
import warnings
import weakref
from pathlib import Path
from typing import Self

import numpy as np

from wholinks.errors import InputError
from wholinks.wording import counted
from wholinks_build.csr.files import IndexFiles
from wholinks_build.live.analysis import Analysis
from wholinks_build.live.chains import ADDED, REMOVED
from wholinks_build.live.hosts import Host, Hosts
from wholinks_build.live.links import Links
from wholinks_build.live.lookups import State, paired
from wholinks_build.work.sizes import parse_size
from wholinks_build.work.workers import start_workers
lazy from wholinks_build.live.compaction import compact

MAX_CHANGES = 50_000_000
_MOST_IDS = 2**32 - 1
# Checking this much takes some tens of milliseconds.
_VERIFIED_ON_OPENING = 128_000_000
# Three offsets, a rank and a place in the order.
_FIXED_BYTES_A_HOST = 3 * 8 + 2 * 4


class UnsavedChangesWarning(UserWarning):
    """An index was closed or dropped with changes that `compact()` had not written."""


class Index(Analysis):
    """A CSR index, mapped. Changes live in this object's memory until `compact()`.

    Any number of threads may read at once. While one changes or compacts the index, no other may use it.
    """

    def __init__(
        self, files: IndexFiles, memory: int | None, jobs: int | None, scratch: Path, max_changes: int
    ) -> None:
        # Each change can bring two new hosts.
        most = (_MOST_IDS - files.facts["hosts"]) // 2
        if not 1 <= max_changes <= most:
            raise InputError(f"max_changes must be from 1 to {most:,}, not {max_changes:,}.")
        if not scratch.is_dir():
            raise InputError(f"The scratch folder {scratch} does not exist.")
        self.folder = files.folder
        self._memory, self._jobs, self._scratch, self._max_changes = memory, jobs, scratch, max_changes
        self._start_from(files)

    @classmethod
    def open(
        cls,
        folder: str | os.PathLike[str],
        *,
        memory: int | str | None = None,
        jobs: int | None = None,
        scratch: str | os.PathLike[str] | None = None,
        max_changes: int = MAX_CHANGES,
        verify: bool | None = None,
    ) -> Self:
        """Map the index's files.

        `memory` (bytes, or "4GB") and `jobs` bound rankings and `compact()`; larger vectors go to files in `scratch`.
        Sizes and the format are always checked. With `verify`, so is every byte: by default, in an index of up to
        128 MB. A larger one is checked as it is read, and wholly before its first matrix, ranking or compaction.
        """
        files = IndexFiles.open(Path(folder).absolute())
        if jobs is not None and jobs < 1:
            raise InputError("jobs must be at least 1.")
        memory = parse_size(memory) if isinstance(memory, str) else memory
        index = cls(files, memory, jobs, Path(scratch or tempfile.gettempdir()), max_changes)
        size = sum(array.nbytes for array in (files.names.data, files.inbound.ids, files.outbound.ids))
        if verify is None:
            verify = size + _FIXED_BYTES_A_HOST * len(files.names) <= _VERIFIED_ON_OPENING
        if verify:
            index._state.verify()
        return index

    @property
    def unsaved_changes(self) -> int:
        """The additions and removals since opening or compacting, whether or not each made a difference."""
        return self._state.links.changes

    def add_link(self, source: Host, target: Host) -> None:
        """Add a link, in constant time. Unknown names become hosts. A self-link or a repeat changes nothing."""
        state = self._state
        if isinstance(source, str) or isinstance(target, str):
            self.add_links([source], [target])
        elif (source := state.hosts.id_of(source)) != (target := state.hosts.id_of(target)):
            state.links.writable().append(source, target, ADDED)

    def add_links(self, sources: Hosts, targets: Hosts) -> None:
        """Add a link from each source to the target in the same place. If one is refused, none is added."""
        hosts, chains = self._state.hosts, self._state.links.writable()
        source_ids, new_sources = hosts.look_up(sources, strict=True)
        target_ids, new_targets = hosts.look_up(targets, strict=True)
        paired(source_ids, target_ids)
        kept = source_ids != target_ids
        for place in new_sources.keys() | new_targets.keys():
            kept[place] = new_sources.get(place) != new_targets.get(place)
        chains.require_room(int(np.count_nonzero(kept)))
        for ids, new in ((source_ids, new_sources), (target_ids, new_targets)):
            for place, key in new.items():
                if kept[place]:
                    ids[place] = hosts.add(key)
        chains.extend(source_ids[kept], target_ids[kept], ADDED)

    def remove_link(self, source: Host, target: Host) -> None:
        """Remove a link between two known hosts, if there is one."""
        self.remove_links([source], [target])

    def remove_links(self, sources: Hosts, targets: Hosts) -> None:
        source_ids, target_ids = paired(self.ids_of(sources), self.ids_of(targets))
        links = self._state.links
        if (there := links.exist(source_ids, target_ids)).any():
            links.writable().extend(source_ids[there], target_ids[there], REMOVED)

    def compact(self, rank_by: str | None = None) -> None:
        """Write the changes into a new index, rank it, and swap it in atomically. **Ids change.**

        Hosts that the changes left without any link are dropped. If another writer has compacted since this index
        was opened, the changes are applied on top of its result. If this fails, the changes are still here.
        """
        # Imported here, so that reading an index does not load the builder.
        with start_workers(self._memory, self._jobs) as workers:
            files = compact(self._state, workers, rank_by)
        self._warn_if_unsaved.detach()
        self._start_from(files)

    def close(self, discard: bool = False) -> None:
        """Let go of the files; arrays already handed out stay valid. Warns of unsaved changes, unless `discard`."""
        self._open_state = None
        if discard:
            self._warn_if_unsaved.detach()
        self._warn_if_unsaved()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if self._open_state is None:
            return f"<Index {self.folder}, closed>"
        stored = f"{counted(self.facts['hosts'], 'host')}, {counted(self.facts['links'], 'link')}"
        return f"<Index {self.folder}: {stored}, {counted(self.unsaved_changes, 'unsaved change')}>"

    def _start_from(self, files: IndexFiles) -> None:
        self._open_state = State.of(files, self._max_changes)
        self._warn_if_unsaved = weakref.finalize(self, _warn_if_unsaved, self.folder, self._open_state.links)


def _warn_if_unsaved(folder: Path, links: Links) -> None:
    if links.changes:
        warnings.warn(
            f"{folder} was closed with unsaved changes ({links.changes:,}), which are lost. compact() saves them.",
            UnsavedChangesWarning,
            stacklevel=4,
        )
