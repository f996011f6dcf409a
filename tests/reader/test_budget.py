"""What a lookup may cost, counted in rounds, requests and bytes, on a graph of over a million hosts."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import wholinks
from bench.generator import Release
from wholinks.client import Client
from wholinks.fetch.query import ready
from wholinks.format.manifest import data_files
from wholinks_build import build_site
from wholinks_build.shards import cards
from wholinks_build.shards import graph as shards

DEGREES = (0, 1, 50, 100, 256, 257, 5000, 100_000, 400_000, 1_000_000)


class WithHubs(Release):
    """A graph in which the host `hubs[degree]` has that many linkers, spread over all ranks."""

    def __init__(self):
        super().__init__(1_050_000, 3_000_000, seed=3)
        chance = np.random.default_rng(3)
        self.hubs = dict(zip(DEGREES, chance.choice(self.hosts, len(DEGREES), replace=False).tolist(), strict=True))
        others = np.setdiff1d(np.arange(self.hosts), list(self.hubs.values()))
        self.linkers = {degree: chance.choice(others, degree, replace=False) for degree in DEGREES}
        self.linked = chance.choice(others, 100, replace=False)

    def _batch(self, start):
        sources, targets = (column.astype(np.int64) for column in super()._batch(start))
        usual = ~np.isin(targets, list(self.hubs.values())) & ~np.isin(sources, list(self.hubs.values()))
        added = [self.linkers[degree] << 32 | hub for degree, hub in self.hubs.items()]
        keys = np.sort(
            np.concatenate([sources[usual] << 32 | targets[usual], *added, self.hubs[1_000_000] << 32 | self.linked])
        )
        keys = keys[(keys >> 32 >= start) & (keys >> 32 < start + self._hosts_a_batch)]
        return (keys >> 32).astype(np.uint32), keys.astype(np.uint32)

    def best(self, ids):
        return self.names(self.id_at(np.sort(self.position_of(ids))[:50]))

    def hub(self, degree):
        return self.names([self.hubs[degree]])[0]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder, release = tmp_path_factory.mktemp("budget"), WithHubs()
    release.write(folder / "release", parts=3)
    build_site(folder / "release", folder / "usual")
    # As in a graph of hundreds of millions: the directory is not boot data, and chunks of names are padded.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "BOOT_DIRECTORY", 0)
        patch.setattr(cards, "_MOST_GROUPS", 128)
        build_site(folder / "release", folder / "vast")
    return release, folder


def cost(site, ask):
    graph = wholinks.open(site)
    graph.ask(lambda release: ready(None))  # Loads the boot data.
    before = replace(graph.traffic)
    answer, after = ask(graph), graph.traffic
    return answer, after.rounds - before.rounds, after.requests - before.requests, after.bytes - before.bytes


@pytest.mark.parametrize("site", ["usual", "vast"])
@pytest.mark.parametrize("degree", DEGREES)
def test_a_first_page(release, site, degree):
    generated, folder = release
    answer, rounds, requests, size = cost(folder / site, lambda graph: graph.inbound(generated.hub(degree), limit=50))
    assert (answer.total, [row.host for row in answer]) == (degree, generated.best(generated.linkers[degree]))
    assert rounds <= (3 if site == "vast" else 2)
    assert requests <= 60
    assert size <= 128_000


def test_boot_data_is_small(release):
    (built,) = wholinks.open(release[1] / "usual").manifest["releases"]
    assert sum(data_files([built])[name].size for name in built["boot"]) <= 512_000


def test_a_deep_page_of_a_hub_reads_little(release):
    generated, folder = release
    answer, rounds, _, size = cost(
        folder / "vast", lambda graph: graph.inbound(generated.hub(1_000_000), offset=900_000, limit=50)
    )
    assert [row.rank for row in answer] == (
        np.sort(generated.position_of(generated.linkers[1_000_000]))[900_000:][:50] + 1
    ).tolist()
    assert rounds <= 4
    assert size <= 128_000


def test_a_short_list_is_compared_with_a_hub_cheaply(release):
    generated, folder = release
    hub, linkers = generated.hub(1_000_000), generated.linkers[1_000_000]
    for ask, short in [
        (lambda graph: graph.mutual(hub, limit=50), generated.linked),
        (lambda graph: graph.shared(hub, generated.hub(100), level="host", limit=50), generated.linkers[100]),
    ]:
        answer, _, _, size = cost(folder / "vast", ask)
        common = np.intersect1d(short, linkers)
        assert (answer.total, [row.host for row in answer]) == (len(common), generated.best(common))
        assert size < 1_000_000


@pytest.mark.parametrize(
    "degrees",
    [
        (50, 100, 256, 257),
        (1, 50, 100, 1_000_000),
        (5000, 100_000, 400_000, 1_000_000),
        (1_000_000, 50, 5000, 400_000),
        (257, 1, 400_000, 1_000_000),
    ],
)
def test_a_gap_with_three_rivals(release, degrees):
    generated, folder = release
    answer, rounds, _, _ = cost(
        folder / "vast", lambda graph: graph.gap(*map(generated.hub, degrees), level="host", limit=50)
    )
    own, *rivals = (generated.linkers[degree] for degree in degrees)
    counts = np.bincount(np.concatenate(rivals), minlength=generated.hosts)
    counts[own] = 0
    ids = np.flatnonzero(counts)
    assert [row.host for row in answer] == generated.names(
        ids[np.lexsort((generated.position_of(ids), -counts[ids]))][:50]
    )
    assert rounds <= 6


@pytest.mark.parametrize("degree", [100, 5000, 1_000_000])
def test_a_map(release, degree):
    generated, folder = release
    answer, rounds, _, size = cost(folder / "vast", lambda graph: graph.map(generated.hub(degree), direction="in"))
    assert (answer.exact, [row.host for row in answer][1:51]) == (True, generated.best(generated.linkers[degree]))
    assert (rounds <= 7, size <= 2_000_000) == (True, True), (rounds, size)


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["indie-map", "ukwa-1996"])
def test_first_pages_of_real_graphs(real_data, tmp_path, name):
    build_site(real_data / f"{name}.tsv.gz", tmp_path / "site")
    best = [row.host for row in wholinks.open(tmp_path / "site").top(limit=20_000)]
    for host in best[:100] + best[100:2000:15] + best[2000::400]:
        for ask in (Client.inbound, Client.outbound):
            _, rounds, requests, size = cost(tmp_path / "site", partial(ask, host=host, limit=50))
            assert (rounds <= 2, requests <= 60, size <= 128_000) == (True, True, True), (host, rounds, requests, size)
