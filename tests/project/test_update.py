"""`update`, where a project meets withholding and releases that are not all there."""

import json
import shutil

import feedparser
import pytest

from project.test_workflow import MONTHS, RIVAL, SITE, WITHHELD, GitHub, linkers
from support.servers import serve
from wholinks_build.project.updating import update_site


@pytest.fixture
def github(tmp_path):
    with serve(tmp_path / "mirror") as mirror, serve(tmp_path / "no-site") as pages:
        yield GitHub(tmp_path, mirror, pages)


def update(github, *withheld, **options):
    """Deploys the next state of the site, from an empty cache, and gives the summary."""
    home = github.folder / "run"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    github.mirror.exchanges.clear()
    if withheld:
        options["drop"] = home / "withheld.txt"
        options["drop"].write_text("\n".join(withheld))
    options = {"around": [SITE, RIVAL], "watch": {SITE: [RIVAL]}, "level": "domain"} | options
    options |= {"mirror": github.mirror.url, "base_url": github.pages.url, "cache": home / "cache"}
    summary = update_site(["commoncrawl:latest"], home / "site", True, **options)
    shutil.rmtree(github.pages.folder, ignore_errors=True)
    shutil.copytree(home / "site", github.pages.folder)
    return str(summary)


def test_the_log_names_no_withheld_site(github, capsys):
    github.release(MONTHS[0])
    withheld = (WITHHELD, RIVAL, "mistyped.org", "blog.site009.com")
    said = update(github, *withheld) + update(github, *withheld) + capsys.readouterr().err
    assert [site for site in withheld if site in said] == []
    assert "mistyped or withheld already: 3 sites." in said


def test_a_rival_withheld_with_www_needs_no_second_download(github):
    github.release(MONTHS[0])
    update(github, f"www.{RIVAL}")
    update(github, f"www.{RIVAL}")
    assert github.downloads == []


@pytest.mark.parametrize("late", ["ranks", "edges"])
def test_a_release_is_taken_once_it_is_all_there(github, late):
    def releases():
        manifest = json.loads((github.pages.folder / "wholinks.json").read_bytes())
        assert all("Common Crawl" in release["graphs"][0]["ranking"] for release in manifest["releases"])
        return [release["name"] for release in manifest["releases"]]

    first, second, _ = MONTHS
    github.release(first)
    github.release(second)
    github.mirror.fault = lambda exchange: f"{second}-domain-{late}" in exchange.name and exchange.refuse(404)
    for _ in range(2):
        update(github)
        assert releases() == [first]
    github.mirror.fault = None
    update(github)
    assert releases() == [second, first]


def test_a_take_down_does_not_wait_for_the_list_of_releases(github):
    def watched_linkers():
        answer = json.loads((github.pages.folder / f"watch/{SITE}/linkers.json").read_bytes())
        return {row["host"] for row in answer["results"]}

    github.release(MONTHS[0])
    update(github)
    gone, *left = sorted(linkers(MONTHS[0], SITE))
    assert watched_linkers() == {gone, *left}
    github.mirror.fault = lambda exchange: exchange.refuse(404)
    update(github, gone)
    assert watched_linkers() == set(left)


def test_a_site_that_no_crawl_has_yet_gets_its_files(github):
    new = {"around": ["brandnew.com"], "watch": {"brandnew.com": []}}
    for month in MONTHS[:2]:
        github.release(month)
        assert "Not in the graph, though given to --around: brandnew.com" in update(github, SITE, **new)
    files = github.pages.folder / "watch/brandnew.com"
    answer = json.loads((files / "linkers.json").read_bytes())
    assert (answer["results"], answer["total"], answer["exact"]) == ([], 0, True)
    assert feedparser.parse((files / "new.atom").read_bytes()).entries == []
    assert "Partial" not in (files / "index.html").read_text()
