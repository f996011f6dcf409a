"""A release of Common Crawl's size: what building it takes, whether it is right, and whether the lookup budget holds.

It needs about 27 bytes of disk a link. `make bench` leaves it out.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import wholinks
from bench.generator import Release
from bench.running import heading, measure, row, scratch_folder, size_of
from support.graphs import command
from wholinks.fetch.query import ready
from wholinks.format.manifest import data_files


class Sampled(Release):
    """Notes the links of some hosts as they are generated."""

    def __init__(self, hosts, links, seed, samples):
        super().__init__(hosts, links, seed)
        chance = np.random.default_rng(seed)
        # Half are spread evenly over the hosts, and half over the orders of magnitude of rank, hubs included.
        positions = np.concatenate(
            [chance.integers(hosts, size=samples // 2), [0], np.geomspace(3000, hosts - 1, samples // 2)]
        )
        self.sample = np.unique(self.id_at(np.concatenate([positions.astype(np.int64), [9, 99, 999]])))
        self._chosen = np.zeros(hosts, np.bool_)
        self._chosen[self.sample] = True
        self._noted = {"in": [], "out": []}

    def _batch(self, start):
        sources, targets = super()._batch(start)
        for direction, hosts, others in (("in", targets, sources), ("out", sources, targets)):
            kept = self._chosen[hosts]
            self._noted[direction].append(hosts[kept].astype(np.int64) << 32 | self.position_of(others[kept]))
        return sources, targets

    def lists(self, direction):
        keys = np.sort(np.concatenate(self._noted[direction]))
        return np.split(keys & 0xFFFFFFFF, np.searchsorted(keys, self.sample[1:] << 32))


def check(release, site):
    """Every list of the sample in full, and the names of its first page."""
    graph, names = wholinks.open(site), release.names(release.sample)
    for direction in ("in", "out"):
        for name, position, expected in zip(
            names, release.position_of(release.sample), release.lists(direction), strict=True
        ):

            def whole_list(release, name=name, direction=direction):
                (host,) = yield from release.first.find([name], [direction])
                return (yield from host.neighbours(direction).between(0, release.hosts))

            answer = graph.answer(graph.question(direction, [name], limit=50))
            assert (answer.rank, answer.total) == (position + 1, len(expected))
            assert [found.host for found in answer] == release.names(release.id_at(expected[:50]))
            assert np.array_equal(graph.ask(whole_list), expected)


def worst_lookup(release, site):
    costs = []
    for name in release.names(np.concatenate([release.sample[::10], release.id_at([0, 9, 99])])):
        graph = wholinks.open(site)
        graph.ask(lambda release: ready(None))  # Loads the boot data.
        before = replace(graph.traffic)
        graph.inbound(name, limit=50)
        costs.append([after - vars(before)[key] for key, after in vars(graph.traffic).items()])
    return np.max(costs, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=float, default=240e6)
    parser.add_argument("--links", type=float, default=3.7e9)
    parser.add_argument("--memory", default="4GB")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scratch", type=Path)
    options = parser.parse_args()
    with scratch_folder(options.scratch) as folder:
        release = Sampled(int(options.hosts), int(options.links), options.seed, 10_100)
        links = release.write(folder / "release", 96)
        site = folder / "output" / "site"
        heading("Figure", "Value")
        row("Hosts, links", f"{release.hosts:,}, {links:,}")
        row("The release", f"{size_of(folder / 'release') / 1e9:.1f} GB")
        build = command("build", folder / "release", "-o", site, "--level", "host", "--memory", options.memory)
        cost = measure(build, watch=site.parent, stderr=None)
        row("Time", f"{cost.seconds:.0f} s, {cost.seconds / links * 1e9:.0f} ns a link")
        row("Peak memory", f"{cost.memory / 1e9:.2f} GB of {options.memory}")
        row("Peak disk, beside the release", f"{cost.disk / 1e9:.1f} GB")
        graph = wholinks.open(site)
        (built,), (facts,) = graph.manifest["releases"], graph.info()["graphs"]
        row(
            "The site",
            f"{facts['bytes'] / 1e9:.2f} GB, {facts['bits_per_link']} bits a link with both directions and all names",
        )
        row("The largest hub", f"{graph.top(limit=1).results[0].in_degree:,} linkers")
        boot = sum(data_files([built])[name].size for name in built["boot"]) + (site / "wholinks.json").stat().st_size
        row("Boot data, with the manifest", f"{boot / 1e3:.0f} KB")
        row("The worst first page", "{} rounds, {} requests, {:,} bytes".format(*worst_lookup(release, site)))
        check(release, site)
        row("Hosts whose two lists match the generator", f"{len(release.sample):,} of {len(release.sample):,}")


if __name__ == "__main__":
    main()
