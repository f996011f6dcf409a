"""Seeded web graphs in Common Crawl's published layout: `python -m bench.generator FOLDER HOSTS LINKS`.

As in a real release, three hosts in four link nowhere, degrees are heavily skewed, the edge parts are dealt by
target and each sorted by source, and the ranks are by name. Names are real where WHOLINKS_DATA is set.
A FOLDER that ends in `.tsv` becomes a plain list of names.
"""

import gzip
import os
import re
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from math import gcd
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from isal import igzip

_STEP = 1 << 18
_LINKS_A_BATCH = 1 << 22
_SUBDOMAINS = re.findall(r"\w+", "www blog shop mail m en de api cdn static app news forum wiki dev store docs img my")


def _mix(values, salt):
    """SplitMix64, as uniform numbers in [0, 1)."""
    x = values.astype(np.uint64) + np.uint64(salt * 0x9E3779B97F4A7C15 % (1 << 64))
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return ((x ^ x >> np.uint64(31)) >> np.uint64(11)) / (1 << 53)


def _stems(count, seed):
    """Reversed names of which none lies under another, or sorts among another's subdomains."""
    chance = np.random.default_rng(seed)
    if folder := os.environ.get("WHOLINKS_DATA"):
        hosts = gzip.decompress((Path(folder) / "crux-hosts.txt.gz").read_bytes()).decode().split()
    else:
        syllables = np.array([a + b for a in "bcdfghklmnprstvwz" for b in "aeiou"])
        endings = np.array(["com"] * 8 + ["org", "net", "de", "co.uk", "ru", "jp", "fr", "com.br"])
        size = min(2 * count + 100, 1_000_000)
        words = syllables[chance.integers(len(syllables), size=(size, 5))].tolist()
        picks = zip(words, chance.integers(3, 6, size), endings[chance.integers(len(endings), size=size)], strict=True)
        hosts = [f"{''.join(word[:length])}.{ending}" for word, length, ending in picks]
    stems = []
    for key in sorted({".".join(host.removeprefix("www.").split(".")[::-1]) for host in hosts if "." in host[4:]}):
        if not stems or key >= stems[-1] + "/":
            stems.append(key)
    return [stems[at] for at in np.sort(chance.permutation(len(stems))[:count])]


class Release:
    """Any host's name, rank and links can be worked out again from the seed, without the files."""

    def __init__(self, hosts, links, seed=1, name="cc-main-2026-generated"):
        self.hosts, self.links, self.seed, self.name = hosts, links, seed, name
        chance = np.random.default_rng(seed)
        self._stride = next(n for n in range(int(hosts * 0.618) | 1, 2 * hosts + 3) if gcd(n, hosts) == 1)
        self._shift = int(chance.integers(hosts))

    @cached_property
    def _naming(self):
        stems = _stems(max(1, self.hosts // 2), self.seed)
        each = -(-self.hosts // len(stems))
        labels = sorted([*_SUBDOMAINS, *(f"{word}{n}" for n in range(2, 2 + each // 8) for word in _SUBDOMAINS[1:])])
        return pa.array(stems), pa.array(["", *(f".{label}" for label in labels)]), each

    def keys(self, ids):
        """Reversed names, as an Arrow array. Their order is that of the ids."""
        stems, labels, each = self._naming
        stem = ids * len(stems) // self.hosts
        place = ids - -(-stem * self.hosts // len(stems))
        room = (len(labels) - 1) // each
        label = 1 + place * room + (_mix(ids, self.seed + 1) * room).astype(np.int64)
        label[place == 0] = 0
        # `www` is the last of the labels, and most sites have it.
        last = (ids + 1) * len(stems) // self.hosts > stem
        label[last & (place > 0) & (_mix(stem, self.seed + 2) < 0.8)] = len(labels) - 1
        return pc.binary_join_element_wise(stems.take(stem), labels.take(label), "")

    def names(self, ids):
        return [".".join(key.split(".")[::-1]) for key in self.keys(np.asarray(ids, np.int64)).to_pylist()]

    def id_at(self, positions):
        """The host at each position of the rank order, from 0."""
        return (np.asarray(positions, np.int64) * self._stride + self._shift) % self.hosts

    def position_of(self, ids):
        return (np.asarray(ids, np.int64) - self._shift) % self.hosts * pow(self._stride, -1, self.hosts) % self.hosts

    def _weights(self, ids):
        """Better hosts are likelier to have been crawled, and to link to many."""
        standing = (self.position_of(ids) + 1) / self.hosts
        crawled = _mix(ids, self.seed + 3) < 0.13 / np.sqrt(standing)
        weight = (1 - _mix(ids, self.seed + 4)) ** -0.62 * standing**-0.3
        return np.where(crawled, np.minimum(weight, self.hosts / 700 + 30), 0)

    @cached_property
    def _scale(self):
        total = sum(
            self._weights(np.arange(at, min(at + _STEP, self.hosts))).sum() for at in range(0, self.hosts, _STEP)
        )
        # The surplus makes up for the repeats that are dropped.
        return 1.07 * self.links / total

    def _batch(self, start):
        ids = np.arange(start, min(start + self._hosts_a_batch, self.hosts))
        degrees = np.minimum(np.ceil(self._weights(ids) * self._scale - _mix(ids, self.seed + 5)), self.hosts).astype(
            np.int64
        )
        sources = np.repeat(ids, degrees.clip(0))
        chance = np.random.default_rng([self.seed, start]).random(len(sources))
        # A fifth of the links follow Zipf's law, which makes the hubs. The rest have a gentler skew.
        hubs = chance < 0.2
        positions = np.where(hubs, self.hosts ** (chance * hubs * 5) - 1, self.hosts * ((chance - 0.2) / 0.8) ** 4)
        keys = np.sort(sources << 32 | self.id_at(np.minimum(positions.astype(np.int64), self.hosts - 1)))
        keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
        keys = keys[keys >> 32 != keys & 0xFFFFFFFF]
        return (keys >> 32).astype(np.uint32), keys.astype(np.uint32)

    @property
    def _hosts_a_batch(self):
        return max(1, _LINKS_A_BATCH * self.hosts // max(self.links, self.hosts // 2))

    def batches(self):
        """Sources and targets, sorted, each link once. About `links` in all."""
        assert self._scale > 0
        return _in_order(self._batch, range(0, self.hosts, self._hosts_a_batch))

    def write(self, folder, parts=12):
        """Returns the number of links."""
        home, prefix = Path(folder) / "host", f"{self.name}-host"
        token = uuid.UUID(int=self.seed)
        paths = {}
        for kind, count in (("vertices", max(1, parts // 3)), ("edges", parts)):
            (home / kind).mkdir(parents=True, exist_ok=True)
            paths[kind] = [home / kind / f"part-{number:05}-{token}-c000.txt.gz" for number in range(count)]
            listed = "".join(f"projects/hyperlinkgraph/{self.name}/host/{kind}/{path.name}\n" for path in paths[kind])
            (home / f"{prefix}-{kind}.paths.gz").write_bytes(gzip.compress(listed.encode(), mtime=0))
        assert self._naming
        cuts = np.linspace(0, self.hosts, len(paths["vertices"]) + 1).astype(np.int64)
        for path, low, high in zip(paths["vertices"], cuts, cuts[1:], strict=False):
            _write_rows(path, low, high, lambda ids: [ids, self.keys(ids)])
        return self._write_rest(home / prefix, paths["edges"])

    def write_domains(self, folder):
        """The same graph laid out as one of domains, with one file of each kind. Returns the number of links."""
        home = Path(folder) / "domain"
        home.mkdir(parents=True, exist_ok=True)
        prefix = home / f"{self.name}-domain"
        assert self._naming
        _write_rows(Path(f"{prefix}-vertices.txt.gz"), 0, self.hosts, lambda ids: [ids, self.keys(ids), ids * 0 + 1])
        return self._write_rest(prefix, [Path(f"{prefix}-edges.txt.gz")])

    def _write_rest(self, prefix, edges):
        header = _gzipped(b"#harmonicc_pos\t#harmonicc_val\t#pr_pos\t#pr_val\t#host_rev\n")
        _write_rows(Path(f"{prefix}-ranks.txt.gz"), 0, self.hosts, self._rank_columns, header)
        stats = self._write_edges(edges)
        Path(f"{prefix}.stats").write_text("".join(f"{key}={value}\n" for key, value in stats.items()))
        return stats["arcs"]

    def _rank_columns(self, positions):
        ids = self.id_at(positions)
        harmonic = (3.5e7 / (1 + np.log1p(positions) / 9)).astype(np.float32)
        other = 1 + (positions * (0.5 + _mix(ids, 6) / 2)).astype(np.int64)
        return [positions + 1, harmonic, other, (0.15 / self.hosts + 0.01 / other).astype(np.float32), self.keys(ids)]

    def _write_edges(self, paths):
        in_degrees, linking, most_out = np.zeros(self.hosts, np.uint32), 0, 0

        def dealt(start):
            sources, targets = self._batch(start)
            part = (targets * np.uint32(2654435761) >> np.uint32(16)) % np.uint32(len(paths))
            order = np.argsort(part.astype(np.uint8), kind="stable")
            pieces = np.split(order, np.cumsum(np.bincount(part, minlength=len(paths)))[:-1])
            return sources, targets, [_gzipped(tab_separated([sources[at], targets[at]])) for at in pieces]

        assert self._scale > 0
        with ExitStack() as stack:
            files = [stack.enter_context(path.open("wb")) for path in paths]
            for sources, targets, members in _in_order(dealt, range(0, self.hosts, self._hosts_a_batch)):
                for file, member in zip(files, members, strict=True):
                    file.write(member)
                np.add.at(in_degrees, targets, np.uint32(1))
                degrees = np.bincount(sources - sources.min(initial=self.hosts))
                linking, most_out = linking + np.count_nonzero(degrees), max(most_out, degrees.max(initial=0))
        return {
            "nodes": self.hosts,
            "arcs": int(in_degrees.sum(dtype=np.int64)),
            "loops": 0,
            "dangling": self.hosts - linking,
            "maxoutdegree": most_out,
            "maxindegree": in_degrees.max(),
        }

    def write_names(self, path):
        """The same links as a plain list of names, in no order. Returns their number."""
        names, count = pa.array(self.names(np.arange(self.hosts))), 0
        with Path(path).open("wb") as file:
            for sources, targets in self.batches():
                # Pages of one host are met together, as in a crawl, and hosts in any order.
                order = np.argsort(_mix(sources, 7) + _mix(targets, 8) * 1e-9)
                file.write(tab_separated([names.take(sources[order]), names.take(targets[order])]))
                count += len(order)
        return count


def tab_separated(columns):
    sink = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none", batch_size=1 << 16)
    pyarrow.csv.write_csv(pa.table(columns, names=list(map(str, range(len(columns))))), sink, options)
    return sink.getvalue()


def _gzipped(data):
    return igzip.compress(memoryview(data), compresslevel=2, mtime=0)


def _write_rows(path, low, high, columns, header=b""):
    def member(start):
        return _gzipped(tab_separated(columns(np.arange(start, min(start + _STEP, high)))))

    with path.open("wb") as file:
        file.write(header or _gzipped(b""))
        file.writelines(_in_order(member, range(low, high, _STEP)))


def _in_order(task, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        pending = []
        for item in items:
            pending.append(pool.submit(task, item))
            if len(pending) > os.cpu_count():
                yield pending.pop(0).result()
        yield from (future.result() for future in pending)


if __name__ == "__main__":
    folder, hosts, links, *seed = sys.argv[1:]
    release = Release(int(float(hosts)), int(float(links)), *map(int, seed))
    print(release.write_names(folder) if folder.endswith(".tsv") else release.write(folder), "links")
