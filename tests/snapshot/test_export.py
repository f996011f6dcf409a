"""A site goes out as a link list, or into another build, and loses nothing."""

import io
import random

import pytest

from support.graphs import files_in, random_links, read_links, run, site_of
from wholinks.errors import DataError, InputError
from wholinks_build import build_site
from wholinks_build.snapshot import export, pack
from wholinks_build.sources.built import links as decoding


def exported(site, **options):
    file = io.BytesIO()
    export(site, file, **options)
    return [
        tuple(name.removeprefix("//") for name in line.split("\t")) for line in file.getvalue().decode().splitlines()
    ]


def test_each_release_from_a_folder_and_a_zip(site, zipped, links):
    for location in (site, zipped):
        assert sorted(exported(location)) == sorted(links)
        assert sorted(exported(location, release="old")) == sorted(random_links(8))
    assert exported(f"{site}#old") == exported(site, release="old")


@pytest.mark.parametrize("batch", [1 << 18, 700])
def test_long_lists_come_whole_and_in_order(tmp_path, monkeypatch, batch):
    monkeypatch.setattr(decoding, "_LINKS_A_BATCH", batch)
    chance, names = random.Random(1), [f"h{number:05}.example" for number in range(6000)]
    degrees = {0: 257, 1: 256, 2: 5000, 3: 2304, 900: 2305, 901: 255, 5999: 300}
    links = {
        (source, target)
        for number, source in enumerate(names)
        for target in chance.sample(names[4:900] + names[902:5999], degrees.get(number, number % 4))
        if source != target
    }
    found = exported(site_of(links, tmp_path, level="host"))
    assert sorted(found) == sorted(links)
    assert [source for source, _ in found] == sorted(source for source, _ in links)


def test_domain_level(tmp_path):
    site = site_of({("www.a.com", "x.b.co.uk"), ("a.com", "b.co.uk"), ("a.com", "www.a.com")}, tmp_path)
    assert exported(site, level="domain") == [("a.com", "b.co.uk")]


def test_the_list_holds_no_formula_and_builds_back(site, links, tmp_path):
    assert run("export", site, "-o", tmp_path / "links.tsv.gz").returncode == 0
    cells = {name for link in read_links(tmp_path / "links.tsv.gz") for name in link}
    assert "//-x.example" in cells
    assert not [name for name in cells if name[0] in "-+=@"]
    build_site(tmp_path / "links.tsv.gz", tmp_path / "again")
    assert sorted(exported(tmp_path / "again")) == sorted(links)


def test_a_site_or_zip_builds_to_the_same_data(tmp_path):
    site = site_of(random_links(3), tmp_path)
    assert run("pack", site, "-o", tmp_path / "graph.zip").returncode == 0
    for number, source in enumerate([site, tmp_path / "graph.zip"]):
        build_site(source, tmp_path / str(number))
        assert files_in(tmp_path / str(number), "data/**/*") == files_in(site, "data/**/*")


def test_a_cut_says_so(site, tmp_path):
    links = random_links(3)
    done = run("export", site_of(links, tmp_path, top=40, level="host"))
    assert {tuple(line.split("\t")) for line in done.stdout.splitlines()} < links
    assert f"cut (--top) of a graph of {len({host for link in links for host in link})} hosts" in done.stderr
    assert export(site, io.BytesIO()).notes == []
    with pytest.raises(InputError, match="no 'domain' level"):
        export(tmp_path / "site", io.BytesIO(), level="domain")


def test_a_failed_export_leaves_the_older_file(copy, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/links.tsv").write_text("older")
    for path in copy.glob("data/*/*/names-*"):
        path.write_bytes(bytes(path.stat().st_size))
    with pytest.raises(DataError, match="damaged"):
        export(copy, tmp_path / "out/links.tsv")
    assert files_in(tmp_path / "out") == {"links.tsv": b"older"}


def test_it_never_writes_over_its_site(copy, zipped, tmp_path):
    pack(copy, page := tmp_path / "graph.html")
    for site, output in ((zipped, zipped), (copy, copy / "wholinks.json"), (page, page), (f"{page}#old", page)):
        with pytest.raises(InputError, match="the site that is being read"):
            export(site, output)
