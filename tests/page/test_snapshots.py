"""Both kinds of snapshot, opened from disk with the network off."""

import pytest

from page.sites import HUB, VIEWS, pack
from support.browser import answer, ask, search, shown_hosts, shown_text
from wholinks_build.prerender import viewer

pytestmark = pytest.mark.browser


@pytest.fixture
def offline(fresh):
    fresh.context.set_offline(True)
    return fresh


def assert_every_view_is_as_served(page, live):
    for query in VIEWS.values():
        assert (ask(page, query), shown_text(page)) == (ask(live, query), shown_text(live))


def test_single_file(offline, live, folder, tmp_path):
    file = pack(folder, tmp_path / "graph.html")
    offline.goto(file.as_uri())
    assert answer(offline) == "ready"
    assert_every_view_is_as_served(offline, live)
    assert search(offline, HUB) == "ready"
    hosts = shown_hosts(offline)
    offline.reload()
    assert (answer(offline), shown_hosts(offline)) == ("ready", hosts)
    with offline.expect_download() as saved:
        offline.click("[data-export=tsv]")
    assert [line.split("\t")[0] for line in saved.value.path().read_text().splitlines()[1:51]] == hosts

    whole = file.read_bytes()
    for kept in (3_000_000, whole.index(b'data-file="data/') + 200):
        file.write_bytes(whole[:kept])
        offline.reload()
        assert answer(offline) == "error"
        assert "damaged" in shown_text(offline)


def test_viewer(offline, live, folder, tmp_path):
    file = pack(folder, tmp_path / "graph.zip")
    (tmp_path / "viewer.html").write_bytes(viewer())
    (tmp_path / "cut.zip").write_bytes(file.read_bytes()[:-5000])
    (tmp_path / "other.zip").write_bytes(b"Not a ZIP at all. " * 20)
    offline.goto((tmp_path / "viewer.html").as_uri())
    assert search(offline, HUB) == "error"
    assert "Choose a snapshot" in shown_text(offline)
    for name, cause in (("cut.zip", "cut short"), ("other.zip", "is not a ZIP that")):
        offline.set_input_files("#zip", tmp_path / name)
        assert answer(offline) == "error"
        assert cause in shown_text(offline)
    offline.set_input_files("#zip", file)
    assert (answer(offline), offline.inner_text("#results h1")) == ("ready", HUB)
    assert_every_view_is_as_served(offline, live)
