import shutil

import pytest

from support.graphs import random_links, site_of
from wholinks_build.snapshot import pack


@pytest.fixture(scope="package")
def links():
    return random_links(7) | {("-x.example", "localhost"), ("123", "-x.example"), ("source", "target")}


@pytest.fixture(scope="package")
def site(links, tmp_path_factory):
    """Two releases, `old` and `new`. Tests must leave it as it is."""
    folder = tmp_path_factory.mktemp("private-folder")
    site_of(random_links(8), folder, "old")
    about = {"description": "A crawl of <alders>.", "creator": "The Alder Archive", "license": "CC0-1.0"}
    return site_of({(f"//{source}", f"//{target}") for source, target in links}, folder, "new", **about)


@pytest.fixture
def copy(site, tmp_path):
    return shutil.copytree(site, tmp_path / "copy")


@pytest.fixture(scope="package")
def zipped(site, tmp_path_factory):
    path = tmp_path_factory.mktemp("packed") / "graph.zip"
    pack(site, path)
    return path
