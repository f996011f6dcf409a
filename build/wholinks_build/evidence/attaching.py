"""An index with evidence among its files, or without."""

from pathlib import Path

from wholinks_build.csr.digest import digest_of
from wholinks_build.csr.evidence_files import EVIDENCE_FILES, EvidenceFiles
from wholinks_build.csr.files import IndexFiles, write_facts
from wholinks_build.work.files import link_or_copy
from wholinks_build.work.workers import Workers


def with_evidence(index: IndexFiles, evidence: EvidenceFiles | None, workers: Workers, folder: Path) -> IndexFiles:
    """The same graph with that evidence in the place of its own. If that is a change, it is made in `folder`."""
    if evidence is None and not index.has_evidence:
        return index
    paths = [index.folder / name for name in index.facts["files"] if name not in EVIDENCE_FILES]
    if evidence:
        paths += [evidence.folder / name for name in EVIDENCE_FILES]
    for path in paths:
        link_or_copy(path, folder / path.name)
    sizes = {path.name: path.stat().st_size for path in paths}
    write_facts(folder, {**index.facts, "files": sizes, "digest": digest_of(folder, sizes, workers)})
    return IndexFiles.open(folder)
