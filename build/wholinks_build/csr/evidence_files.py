"""An index's backlinks, mapped. `docs/format.md` describes the files."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wholinks.format.evidence import COUNTED, HAS_ANCHOR
from wholinks_build.csr.name_table import NameTable
from wholinks_build.work.arrays import Ids, mapped

# The columns of a record. Those before FIRST say which backlink it is.
TARGET, LINKER, PAGE, URL, ANCHOR, REL, MARKS, FIRST, LAST, COUNT = range(10)
WIDTH = COUNT + 1
# The table of texts that each of these columns holds a number of.
TEXTS = {TARGET: "hosts", LINKER: "hosts", PAGE: "pages", URL: "urls", ANCHOR: "anchors", REL: "rels"}
TABLES = tuple(dict.fromkeys(TEXTS.values()))
RECORDS = "backlinks.dat"
EVIDENCE_FILES = (RECORDS, *(f"{table}.{ending}" for table in TABLES for ending in ("dat", "off")))
NO_FIRST_DATE = 0xFFFFFFFF


@dataclass(frozen=True)
class EvidenceFiles:
    folder: Path
    records: Ids
    texts: dict[str, NameTable]

    @classmethod
    def open(cls, folder: Path) -> EvidenceFiles:
        records = mapped(folder / RECORDS, np.uint32).reshape(-1, WIDTH)
        return cls(folder, records, {table: NameTable.open(folder / table) for table in TABLES})

    def __reduce__(self) -> tuple[Callable[[Path], EvidenceFiles], tuple[Path]]:
        return EvidenceFiles.open, (self.folder,)


def has_details(records: Ids) -> NDArray[np.bool_]:
    """Otherwise a record only says how many backlinks a link has, or when."""
    return np.asarray((records[:, PAGE] | records[:, URL] | (records[:, MARKS] & HAS_ANCHOR)) > 0)


def counts_of(records: Ids) -> Ids:
    """How many backlinks each record stands for."""
    return np.where(records[:, MARKS] & COUNTED, records[:, COUNT], has_details(records))
