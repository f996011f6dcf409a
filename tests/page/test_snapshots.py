"""Both kinds of snapshot, opened from disk with the network off."""

from base64 import b64encode

import pytest

from page.sites import HUB, VIEWS, pack
from support.browser import answer, ask, search, shown_hosts, shown_text
from support.graphs import site_of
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


DROP = """([name, content]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.fromBase64(content)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def in_viewer(offline, tmp_path):
    (tmp_path / "viewer.html").write_bytes(viewer())
    offline.goto((tmp_path / "viewer.html").as_uri())
    return offline


def snapshot_by(creator, scratch, ending):
    texts = {"title": f"<i>{creator}</i>'s links", "creator": creator, "license": f"CC0 ({creator})"}
    site = site_of({(f"{creator}.org", HUB)}, scratch / creator, release=f"of-{creator}", **texts)
    return pack(site, scratch / f"{creator}.{ending}")


def assert_shows(page, creator, ending):
    assert answer(page) == "ready"
    assert page.locator("#snapshot > *").all_inner_texts() == [
        f"<i>{creator}</i>'s links",
        f"{creator}.{ending} · Published by {creator} · Licence: CC0 ({creator})",
    ]
    assert "?" not in page.url
    assert (search(page, HUB), shown_hosts(page)) == ("ready", [f"{creator}.org"])
    assert ask(page, f"host={HUB}&release=of-{creator}") == "ready"


@pytest.mark.parametrize(("first", "second"), [("zip", "zip"), ("html", "html"), ("zip", "html")])
def test_each_choice_opens_afresh_under_its_own_name(in_viewer, tmp_path, first, second):
    chosen, dropped = snapshot_by("ann", tmp_path, first), snapshot_by("bob", tmp_path, second)
    in_viewer.set_input_files("#zip", chosen)
    assert_shows(in_viewer, "ann", first)
    in_viewer.evaluate(DROP, [dropped.name, b64encode(dropped.read_bytes()).decode()])
    assert_shows(in_viewer, "bob", second)
    # A browser reports no change if the field still holds the file that is chosen.
    assert in_viewer.input_value("#zip") == ""
    in_viewer.set_input_files("#zip", chosen)
    assert_shows(in_viewer, "ann", first)


def test_a_wrong_choice_leaves_the_open_snapshot_open(in_viewer, folder, tmp_path):
    in_viewer.set_input_files("#zip", pack(folder, tmp_path / "graph.zip"))
    answer(in_viewer)
    ask(in_viewer, f"host={HUB}")
    linkers = shown_hosts(in_viewer)
    (tmp_path / "other.zip").write_bytes(b"Not a ZIP at all. " * 20)
    for file, cause in ((folder / "index.html", "no graph in it"), (tmp_path / "other.zip", "is not a ZIP that")):
        in_viewer.set_input_files("#zip", file)
        assert (answer(in_viewer), shown_hosts(in_viewer)) == ("error", linkers)
        assert f"{file.name} cannot be opened" in in_viewer.inner_text(".failure")
        assert cause in in_viewer.inner_text(".failure")
    assert "graph.zip" in in_viewer.inner_text("#snapshot")
    assert ask(in_viewer, f"host={HUB}&view=new") == "ready"
    assert set(shown_hosts(in_viewer)) == {f"only-new{number}.com" for number in range(3)}
