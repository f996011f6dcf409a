"""The check of a whole index: that no id or offset points outside it, and that its checksum holds."""

import numpy as np

from wholinks_build.csr.digest import digest_of
from wholinks_build.csr.files import INCOMING, IndexFiles, is_index
from wholinks_build.live.stored import BAD_ID, BAD_OFFSET, damaged
from wholinks_build.work.arrays import spans
from wholinks_build.work.workers import start_workers

_STEP = 1 << 22


def verify(files: IndexFiles) -> None:
    folder = files.folder
    for name, table in (("names.off", files.names), ("out.off", files.outbound), ("in.off", files.inbound)):
        before, after = table.offsets[:-1], table.offsets[1:]
        if any(np.any(before[start:stop] > after[start:stop]) for start, stop in spans(len(before), _STEP)):
            raise damaged(folder / name, BAD_OFFSET)
    for name, ids in (("out.dat", files.outbound.ids), ("in.dat", files.inbound.ids), ("order.dat", files.order)):
        if len(ids) and ids.max() >= len(files.names):
            raise damaged(folder / name, BAD_ID)
    # The checksum is taken of the files by name, so it says nothing of a version that has been swapped out.
    if _in_place(files) and _checksum(files) != files.facts["digest"] and _in_place(files):
        raise damaged(folder, "does not match its checksum")


def _in_place(files: IndexFiles) -> bool:
    folder = files.folder
    return not (folder / INCOMING).exists() and is_index(folder) and IndexFiles.open(folder).facts == files.facts


def _checksum(files: IndexFiles) -> str | None:
    with start_workers() as workers:
        try:
            return digest_of(files.folder, files.facts["files"], workers)
        except FileNotFoundError:
            return None
