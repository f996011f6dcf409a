"""A generated graph in a scratch folder: as arrays, from which the peers' files are made, and as our site."""

import argparse
import hashlib
import os
import shutil
import sys
import time
from functools import cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bench.generator import Release
from wholinks_build import build_site

PAGE = 50
_LINKS_A_SLICE = 1_000_000


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--hosts", type=lambda text: int(float(text)), default=2_000_000)
    parser.add_argument("--links", type=lambda text: int(float(text)), default=32_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scratch", type=Path, help="Keep what is built here, and use it again.")
    return parser


def made(path, make):
    """`make(path)` runs unless an earlier run finished it."""
    done = path.with_name(f"{path.name}.done")
    if not (done.exists() and path.exists()):
        start = time.perf_counter()
        done.unlink(missing_ok=True)
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        make(path)
        done.touch()
        print(f"Made {path.name} in {time.perf_counter() - start:.0f} s.", file=sys.stderr)
    return path


class WithHub(Release):
    """Every second host also links to the best one."""

    def _batch(self, start):
        sources, targets = super()._batch(start)
        hub, ids = self.id_at(0), np.arange(start, min(start + self._hosts_a_batch, self.hosts))
        added = np.setdiff1d(ids[(ids % 2 == 0) & (ids != hub)], sources[targets == hub], assume_unique=True)
        keys = np.sort(np.append(sources.astype(np.int64) << 32 | targets, added << 32 | hub))
        return (keys >> 32).astype(np.uint32), keys.astype(np.uint32)


class Workload:
    """Hosts are numbered in the order of their reversed names, which are called keys."""

    def __init__(self, scratch, hosts, links, seed, kind=Release):
        self.release = kind(hosts, links, seed)
        names = "real" if os.environ.get("WHOLINKS_DATA") else "made-up"
        self.folder = scratch / f"{kind.__name__.lower()}-{hosts}-{links}-{seed}-{names}"
        self.folder.mkdir(exist_ok=True)
        self.keys = self.release.keys(np.arange(hosts))
        self.names = pc.binary_join(_reversed_lists(pc.split_pattern(self.keys, ".")), ".")
        self.ranks = (self.release.position_of(np.arange(hosts)) + 1).astype(np.int32)
        self.by_rank = np.append(-1, self.release.id_at(np.arange(hosts)))
        self._links = made(self.folder / "links", self._save_links)

    def _save_links(self, folder):
        folder.mkdir()
        sources, targets = map(np.concatenate, zip(*self.release.batches(), strict=True))
        for side, hosts, neighbours in (("in", targets, sources), ("out", sources, targets)):
            pairs = hosts.astype(np.int64) << 32 | self.ranks[neighbours]
            pairs.sort()
            np.save(folder / f"{side}.npy", pairs)

    def pairs(self, side):
        """Each link as `host << 32 | the neighbour's rank`, sorted."""
        return np.load(self._links / f"{side}.npy", mmap_mode="r")

    def pairs_by_rank(self, side):
        """The same, with the host's rank in place of its number."""
        pairs = np.concatenate([self.ranks[hosts].astype(np.int64) << 32 | ranks for hosts, ranks in self.slices(side)])
        pairs.sort()
        return pairs

    def slices(self, side):
        """Hosts and their neighbours' ranks."""
        return halves(self.pairs(side))

    @cached_property
    def degrees(self):
        bounds = np.arange(self.release.hosts + 1) << 32
        return {side: np.diff(np.searchsorted(self.pairs(side), bounds)).astype(np.int32) for side in ("in", "out")}

    def neighbours(self, host, side):
        pairs = self.pairs(side)
        start, stop = np.searchsorted(pairs, [host << 32, host + 1 << 32])
        return self.by_rank[pairs[start:stop].astype(np.int32)]

    def named(self, hosts):
        return self.names.take(np.asarray(hosts, np.int64)).to_pylist()

    def of_all_degrees(self, side, each, chance):
        """Up to `each` hosts with 1 to 9 neighbours, as many with 10 to 99, and so on to 100,000 or more."""
        bands = np.digitize(self.degrees[side], 10 ** np.arange(6))
        picked = [chance.permutation(np.flatnonzero(bands == band))[:each] for band in range(1, 7)]
        return chance.permutation(np.concatenate(picked)).tolist()

    def site(self):
        """It is built again when our code has changed."""
        site, stamp = self.folder / "site", self.folder / "site.code"
        if not stamp.exists() or stamp.read_text() != _code_digest():
            (self.folder / "site.done").unlink(missing_ok=True)
            shutil.rmtree(self.folder / ".site.wholinks-work", ignore_errors=True)
        release = made(self.folder / "release", self.release.write)
        made(site, lambda path: build_site(release, path, level="host"))
        stamp.write_text(_code_digest())
        return site

    def __str__(self):
        return f"{self.release.hosts:,} hosts and {len(self.pairs('in')):,} links, seed {self.release.seed}"


def halves(pairs):
    for start in range(0, len(pairs), _LINKS_A_SLICE):
        piece = pairs[start : start + _LINKS_A_SLICE]
        yield (piece >> 32).astype(np.int32), piece.astype(np.int32)


def _reversed_lists(lists):
    offsets = lists.offsets.to_numpy()
    mirrored = np.repeat(offsets[:-1] + offsets[1:] - 1, np.diff(offsets)) - np.arange(offsets[-1])
    return pa.ListArray.from_arrays(offsets, lists.values.take(mirrored))


def _code_digest():
    digest = hashlib.sha256()
    for package in ("wholinks", "wholinks_build", "wholinks_templates"):
        for path in sorted(Path(str(files(package))).rglob("*")):
            if path.suffix in (".py", ".js", ".css", ".html"):
                digest.update(path.read_bytes())
    return digest.hexdigest()
