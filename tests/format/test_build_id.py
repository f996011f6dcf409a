"""Hosts and browsers keep a build's files for good, so other bytes must come under another id.

zstd is replaced by a transcript of what it is asked to do. Its version is part of the id and needs no pin.
"""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import zstandard

from support.graphs import files_in, write_links
from wholinks_build import build_index
from wholinks_build.csr.evidence_files import EvidenceFiles
from wholinks_build.csr.files import IndexFiles
from wholinks_build.shards.evidence import Evidence
from wholinks_build.shards.graph import DataSettings, write_graph, write_suffixes
from wholinks_build.work.workers import start_workers

# Each case's build id, and the digest of its files. Never change a digest and keep its id.
PINNED = {
    "small": ("2a916bd0db61550a", "fc52827fa5634983"),
    "cut": ("47a77a30b5d279ec", "a34122a8158ac163"),
    "large": ("9b619db53feb9e13", "fa5d591e5c48b32b"),
    "evidence": ("d6e7de721c1e94a4", "2604a2ee815a18bb"),
    "suffixes": ("23e0f687be34efbe", "6b560d2766a67ee9"),
}
RULES = ["ck.!www", "ck.*", "com", "uk", "uk.co"]


class Transcript:
    """Stands for a compressor and for its streams."""

    def __init__(self, compression_params):
        self._settings = repr(sorted(compression_params.items())).encode()

    def compressobj(self, size):
        return self

    def compress(self, data):
        return bytes(data)

    def flush(self, mode=zstandard.COMPRESSOBJ_FLUSH_FINISH):
        return self._settings if mode == zstandard.COMPRESSOBJ_FLUSH_FINISH else b"|"


@pytest.fixture(autouse=True)
def _without_zstd(monkeypatch):
    monkeypatch.setattr(zstandard, "ZSTD_VERSION", (0, 0, 0))
    monkeypatch.setattr(zstandard, "ZstdCompressionParameters", dict)
    monkeypatch.setattr(zstandard, "ZstdCompressor", Transcript)


def links_among(hosts):
    """Two hubs with tails, and a few hosts that make most other links."""
    names = [f"{'www.' if n % 3 else ''}h{n}.{('com', 'co.uk')[n % 2]}" for n in range(hosts)]
    links = {(name, names[0]) for name in names} | {(names[1], name) for name in names[::2]}
    return links | {(names[n % 97], names[n * n % hosts]) for n in range(5000)}


def write(case, folder, monkeypatch):
    if case == "suffixes":
        return write_suffixes(RULES, ".bin", folder / "site")
    if case == "evidence":
        stored = Path(__file__).parents[1] / "fixtures" / "evidence-1" / "index"
        index = IndexFiles.open(stored)
        with start_workers() as workers:
            (folder / "site").mkdir()
            evidence = Evidence.of(EvidenceFiles.open(stored), [index], RULES, workers, folder)
            return write_graph(index, DataSettings(100_000, ".bin"), evidence, workers, folder / "site")["data"]
    links = write_links(folder / "links.tsv", links_among(510_000 if case == "large" else 5000))
    build_index(links, folder / "index", rank_by="indegree", top=3000 if case == "cut" else None)
    index = IndexFiles.open(folder / "index")
    if case == "cut":
        index = replace(index, uncaptured=(np.arange(3000) % 2).astype(np.uint8))
        monkeypatch.setattr("wholinks_build.shards.cards._MOST_GROUPS", 4)
    with start_workers() as workers:
        return write_graph(index, DataSettings(100_000, ".bin"), None, workers, folder / "site")["data"]


@pytest.mark.parametrize("case", PINNED)
def test_the_bytes_under_a_build_id_never_change(tmp_path, monkeypatch, case):
    build = write(case, tmp_path, monkeypatch)
    digest = hashlib.sha256()
    for name, content in sorted(files_in(tmp_path / "site").items()):
        digest.update(name.encode() + content)
    found = build["id"], digest.hexdigest()[:16]
    pinned_id, _ = PINNED[case]
    assert build["id"] == pinned_id, f"The id is new. Pin {found}."
    assert found == PINNED[case], "The bytes have changed under the same id. Raise _WRITER in shards/graph.py."


def test_another_zstd_or_suffix_list_gives_another_id(tmp_path, monkeypatch):
    ids = {write_suffixes(rules, ".bin", tmp_path)["id"] for rules in (RULES, RULES[1:])}
    monkeypatch.setattr(zstandard, "ZSTD_VERSION", (0, 0, 1))
    assert len(ids | {write_suffixes(RULES, ".bin", tmp_path)["id"]}) == 3
