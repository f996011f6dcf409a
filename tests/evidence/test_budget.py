"""What evidence may cost, counted in rounds, requests and bytes."""

from dataclasses import replace

import pytest

import wholinks
from bench.backlink_export import write_export
from wholinks.fetch.query import ready
from wholinks_build import build_site

HUB = "www.example.com"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("budget")
    write_export(folder / "export.csv", 25_000_000)
    # As in a far larger graph, neither the directory nor the offsets are boot data.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("wholinks_build.shards.graph.BOOT_DIRECTORY", 0)
        patch.setattr("wholinks_build.shards.graph._BOOT_OFFSETS", 0)
        patch.setattr("wholinks_build.shards.tables._CHUNKS_A_PAGE", 8)
        patch.setattr("wholinks_build.shards.directory.LEAF_BLOCKS", 8)
        build_site(folder / "export.csv", folder / "site", evidence=True)
    return folder / "site"


def cost(graph, ask, *hosts, **options):
    graph.ask(lambda release: ready(None))  # Loads the boot data.
    before = replace(graph.traffic)
    answer, after = ask(*hosts, limit=50, **options), graph.traffic
    assert answer.rows
    return answer, (after.rounds - before.rounds, after.requests - before.requests, after.bytes - before.bytes)


@pytest.mark.parametrize("level", ["host", "domain"])
def test_a_first_page_then_its_rows_anchors_and_targets(site, level):
    graph = wholinks.open(site)
    page, (rounds, requests, size) = cost(graph, graph.inbound, HUB, level=level)
    assert (rounds <= 3, requests <= 60, size <= 128_000, all(row.count for row in page)) == (True,) * 4
    further = [(graph.backlinks, {"from_host": row.host}) for row in page.results[::7]]
    for ask, options in [*further, (graph.anchors, {}), (graph.targets, {})]:
        _, (rounds, _, size) = cost(graph, ask, HUB, level=level, **options)
        assert (rounds <= 2, size <= 64_000) == (True, True)
