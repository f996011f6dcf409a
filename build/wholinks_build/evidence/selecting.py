"""Keeps the backlinks of the links that the graphs still have, and nothing that names a withheld host."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from wholinks.format.evidence import COUNTED, HAS_ANCHOR
from wholinks.names import unicode_form
from wholinks_build.csr.evidence_files import (
    ANCHOR,
    COUNT,
    LINKER,
    MARKS,
    PAGE,
    REL,
    TARGET,
    TEXTS,
    URL,
    EvidenceFiles,
    counts_of,
)
from wholinks_build.csr.files import IndexFiles
from wholinks_build.csr.name_table import NameTable
from wholinks_build.derive.cutting import ids_within
from wholinks_build.derive.withheld import Withheld
from wholinks_build.evidence.merging import merge_batches
from wholinks_build.evidence.placing import Placing
from wholinks_build.work.arrays import Ids, mapped, save, spans
from wholinks_build.work.stages import Stages
from wholinks_build.work.workers import Workers

_FREE_TEXTS = (PAGE, URL, ANCHOR, REL)
_BEFORE_A_NAME, _AFTER_A_NAME = "(?:^|[^a-z0-9-]|%(?:25)?[0-9a-f]{2})", "(?:$|[^a-z0-9])"
_DOT = r"(?:\.|%(?:25)?2e)"
_SITES_A_PATTERN = 1000
_STEP = 1 << 16


def evidence_for(
    graphs: Sequence[IndexFiles],
    batches: Sequence[Path],
    rules: list[str],
    withheld: Withheld | None,
    stages: Stages,
    workers: Workers,
) -> EvidenceFiles | None:
    """None if no backlink is left."""
    if not batches:
        return None
    merged = stages.run("merged", partial(merge_batches, batches, workers))
    kept = stages.run("kept", partial(_select, merged, graphs, rules, withheld.sites if withheld else (), workers))
    if withheld and kept.folder != merged.folder:
        withheld.evidence_edited += 1
    return kept if len(kept.records) else None


def _select(
    merged: EvidenceFiles,
    graphs: Sequence[IndexFiles],
    rules: list[str],
    withheld: Sequence[str],
    workers: Workers,
    folder: Path,
) -> EvidenceFiles:
    hosts = merged.texts["hosts"]
    placings = [Placing.of(hosts, graph, rules, folder) for graph in graphs]
    # A domain that stays may have a withheld subdomain.
    is_withheld = np.zeros(len(hosts), np.bool_)
    for ids in ids_within(hosts, withheld):
        is_withheld[ids.start : ids.stop] = True
    save(folder / "withheld-hosts", is_withheld)
    for table in (TEXTS[column] for column in _FREE_TEXTS if withheld):
        _mark_mentions(merged.texts[table], withheld, folder / f"withheld-{table}")
    edit = partial(_edited, placings, folder if withheld else None)
    pieces = (merged.records[start:stop] for start, stop in spans(len(merged.records), _STEP))
    if all(edit(records) is records for records in pieces):
        return merged
    return merge_batches([merged.folder], workers, folder, edit)


def _edited(placings: list[Placing], withheld: Path | None, records: Ids) -> Ids:
    """The same array if nothing changes. A backlink that only mentions a withheld host is still counted."""
    linkers, targets = records[:, LINKER], records[:, TARGET]
    kept = np.any([placing.links(linkers, targets)[2] for placing in placings], axis=0)
    hidden = np.zeros(len(records), np.bool_)
    if withheld:
        named = {at: mapped(withheld / f"withheld-{table}", np.bool_)[records[:, at]] for at, table in TEXTS.items()}
        kept &= ~named[LINKER] & ~named[TARGET]
        hidden = np.any([named[column] for column in _FREE_TEXTS], axis=0)
    if kept.all() and not hidden.any():
        return records
    records, hidden = records[kept], hidden[kept]
    records[hidden, COUNT] = counts_of(records[hidden])
    records[hidden, MARKS] = (records[hidden, MARKS] | COUNTED) & ~np.uint32(HAS_ANCHOR)
    for column in (PAGE, URL, ANCHOR):
        records[hidden, column] = 0
    if withheld:
        records[named[REL][kept], REL] = 0
    return records


def _mark_mentions(texts: NameTable, sites: Sequence[str], path: Path) -> None:
    """A byte for each text: whether one of the sites is named in it, as in `/out?to=secret.example`."""
    # A top-level domain alone is an ordinary word, so it counts only after a label.
    names = [
        _DOT.join(map(re.escape, form.split("."))) if "." in site else f"[a-z0-9-]+{_DOT}{re.escape(form)}"
        for site in sites
        for form in {site, unicode_form(site)}
    ]
    patterns = [
        f"{_BEFORE_A_NAME}(?:{'|'.join(names[start:stop])}){_AFTER_A_NAME}"
        for start, stop in spans(len(names), _SITES_A_PATTERN)
    ]
    with path.open("wb") as file:
        for start, stop in spans(len(texts) if patterns else 0, _STEP):
            buffers = [None, pa.py_buffer(texts.offsets[start : stop + 1]), pa.py_buffer(texts.data)]
            piece = pa.Array.from_buffers(pa.large_string(), stop - start, buffers)
            found = [pc.match_substring_regex(piece, pattern, ignore_case=True) for pattern in patterns]
            file.write(np.any([each.to_numpy(zero_copy_only=False) for each in found], axis=0).tobytes())
