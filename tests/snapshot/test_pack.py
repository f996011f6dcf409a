"""What a snapshot holds, that it answers as its site does, and how bad input ends."""

import hashlib
import io
import json
import os
import re
import subprocess
import zipfile
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path

import pytest

import wholinks
from support.graphs import command, files_in, neighbours, random_links, read_links, run, site_of, write_links
from wholinks.errors import DataError, InputError
from wholinks.fetch.zipped import CONTENTS
from wholinks.format.layout import FORMAT, MANIFEST
from wholinks.format.manifest import data_files, dump_manifest
from wholinks_build import build_site
from wholinks_build.snapshot import pack, packing
from wholinks_build.snapshot.archive import archive_in


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def embedded(path):
    found = re.findall(r'data-file="([^"]+)">([^<]*)</script>', path.read_text("utf-8"))
    return {name: b64decode(text) for name, text in found}


def current_data(site):
    return {name: (site / name).read_bytes() for name in data_files(wholinks.open(site).manifest["releases"])}


def assert_answers(location, links):
    inbound, _ = neighbours(links)
    with wholinks.open(location) as graph:
        for host in sorted(inbound)[::25]:
            assert {row.host for row in graph.inbound(host, limit=None)} == inbound[host]


@contextmanager
def served(folder):
    with subprocess.Popen(command("serve", folder, "--port", 0), stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip().removesuffix("index.html")
        finally:
            server.terminate()


def test_a_zip_answers_in_place_and_unzipped(site, zipped, links, tmp_path):
    assert_answers(zipped, links)
    assert_answers(f"{zipped}#old", random_links(8))
    with zipfile.ZipFile(zipped) as archive:
        assert archive.testzip() is None
        assert {member.compress_type for member in archive.infolist()} == {zipfile.ZIP_STORED}
        archive.extractall(tmp_path / "unzipped")
    assert_answers(tmp_path / "unzipped", links)
    assert (tmp_path / "unzipped/index.html").read_bytes() == (site / "index.html").read_bytes()
    listed = read_links(tmp_path / "unzipped/links.tsv.gz")
    assert {tuple(name.removeprefix("//") for name in link) for link in listed} == links


def test_a_build_into_the_unzipped_folder_removes_the_stale_list(zipped, tmp_path):
    with zipfile.ZipFile(zipped) as archive:
        archive.extractall(tmp_path / "site")
    build_site(write_links(tmp_path / "new.tsv", random_links(9)), tmp_path / "site")
    assert not (tmp_path / "site/links.tsv.gz").exists()


def test_the_same_site_packs_to_the_same_bytes_from_anywhere(site, copy, zipped, links, tmp_path):
    (copy / "graph.zip").write_bytes(zipped.read_bytes())
    (copy / "private-notes.txt").write_text("Not ours.")
    os.utime(copy / "index.html", (1e9, 1e9))
    pack(site, tmp_path / "first.html")
    with served(copy) as url:
        assert_answers(url + "graph.zip", links)
        for source in (copy, zipped, url, url + "graph.zip"):
            for name, first in (("again.zip", zipped), ("again.html", tmp_path / "first.html")):
                pack(source, tmp_path / name)
                assert hashlib.md5((tmp_path / name).read_bytes()).digest() == hashlib.md5(first.read_bytes()).digest()


def test_a_zip_describes_itself(site, zipped):
    files = members(zipped)
    text = files["README.txt"].decode()
    checksum = hashlib.sha256((site.parent / "new.tsv").read_bytes()).hexdigest()
    for fact in ("A crawl of <alders>.", "The Alder Archive", "CC0-1.0", "new.tsv", "old.tsv", checksum):
        assert fact in text
    assert files["format.md"] == (Path(__file__).parents[2] / "docs/format.md").read_bytes()
    assert b"Mozilla Public License" in files["NOTICES.txt"]
    assert files["viewer.html"] == zipped.with_name("wholinks-viewer.html").read_bytes()
    assert b"private-folder" not in zipped.read_bytes()


def test_the_html_file_holds_the_data_and_little_else(site, tmp_path):
    size = pack(site, tmp_path / "graph.html").size
    data, text = current_data(site), (tmp_path / "graph.html").read_text("utf-8")
    assert {name: body for name, body in embedded(tmp_path / "graph.html").items() if name[:5] == "data/"} == data
    assert size <= 1.4 * sum(map(len, data.values())) + 7_000_000
    assert "The Alder Archive" in text
    assert "Mozilla Public License" in text
    assert "private-folder" not in text


def test_only_current_files_get_in_and_data_url_does_not(tmp_path):
    site_of(random_links(1), tmp_path)
    site = site_of(random_links(2), tmp_path, data_url="http://127.0.0.1:1/elsewhere/")
    assert files_in(site, "data/**/*").keys() > current_data(site).keys()
    pack(site, tmp_path / "graph.zip")
    pack(site, tmp_path / "graph.html")
    for files in (members(tmp_path / "graph.zip"), embedded(tmp_path / "graph.html")):
        assert {name for name in files if name.startswith("data/")} == current_data(site).keys()
        assert json.loads(files[MANIFEST])["data_url"] == ""


def test_the_list_is_left_out_when_declined_or_huge(site, tmp_path, monkeypatch):
    path = tmp_path / "graph.zip"
    assert run("pack", site, "-o", path, "--no-links").returncode == 0
    assert "links.tsv.gz" not in members(path)
    monkeypatch.setattr(packing, "MOST_LINKS_LISTED", 10)
    assert "--links" in pack(site, path).notes[0]
    assert "links.tsv.gz" not in members(path)
    assert b"links.tsv.gz" not in members(path)["README.txt"]
    pack(site, path, links=True)
    assert "links.tsv.gz" in members(path)


def test_the_viewer_replaces_only_itself(site, zipped, tmp_path):
    beside, ours = tmp_path / "wholinks-viewer.html", members(zipped)["viewer.html"]
    beside.write_bytes(b"An older viewer" + ours[-200:])
    pack(site, tmp_path / "graph.zip")
    assert beside.read_bytes() == ours
    beside.write_text("Mine.")
    assert "Kept" in pack(site, tmp_path / "graph.zip").notes[-1]
    assert beside.read_text() == "Mine."


class SparseFile(io.FileIO):
    padding = bytes(1 << 24)

    def write(self, content):
        if content is not self.padding:
            return super().write(content)
        self.seek(len(content), os.SEEK_CUR)
        return len(content)


def test_a_first_lookup_past_4_gib_reads_little(site, links, tmp_path):
    files, path = {MANIFEST: (site / MANIFEST).read_bytes(), **current_data(site)}, tmp_path / "huge.zip"
    try:
        with SparseFile(path, "w") as file, archive_in(file, files) as archive:
            with archive.open("padding") as member:
                for _ in range(257):
                    member.write(file.padding)
            for name, content in files.items():
                archive.add(name, content)
        with zipfile.ZipFile(path) as check:
            assert check.getinfo(MANIFEST).header_offset > 1 << 32
            assert check.read(MANIFEST) == files[MANIFEST]
            assert json.loads(check.read(CONTENTS))["size"] == path.stat().st_size
        graph = wholinks.open(path)
        assert [row.host for row in graph.inbound("//localhost")] == ["-x.example"]
        assert graph.traffic.bytes < 2_000_000
        assert_answers(path, links)
    finally:
        path.unlink(missing_ok=True)


@pytest.mark.parametrize("kept", [20, 60, 200, 100_000, -5000, -1])
def test_a_cut_zip_says_so(zipped, tmp_path, kept):
    (tmp_path / "cut.zip").write_bytes(zipped.read_bytes()[:kept])
    done = run("top", tmp_path / "cut.zip")
    assert (done.returncode, done.stdout) == (3, "")
    assert "cut.zip is cut short" in done.stderr


@pytest.mark.parametrize("part", [CONTENTS, MANIFEST, "root-0", "index.html"])
def test_a_damaged_zip_names_the_damage(zipped, tmp_path, part):
    content = bytearray(zipped.read_bytes())
    with zipfile.ZipFile(zipped) as archive:
        for member in archive.infolist():
            if part in member.filename:
                content[member.header_offset + 30 + len(member.filename) + 20] ^= 1
    (tmp_path / "bad.zip").write_bytes(content)
    with pytest.raises(DataError, match="table of contents" if part == CONTENTS else part):
        pack(tmp_path / "bad.zip", tmp_path / "again.zip")
    assert os.listdir(tmp_path) == ["bad.zip"]


def test_a_newer_format_names_its_version(site, tmp_path):
    with (tmp_path / "newer.zip").open("wb") as file, archive_in(file, [MANIFEST]) as archive:
        archive.add(MANIFEST, dump_manifest({**wholinks.open(site).manifest, "wholinks": FORMAT + 1}))
    done = run("top", tmp_path / "newer.zip")
    assert done.returncode == 3
    assert f"needs a wholinks that reads format {FORMAT + 1}" in done.stderr


@pytest.mark.parametrize("names", [[], ["photo.jpg"], [MANIFEST], [CONTENTS, MANIFEST]])
def test_a_zip_that_is_not_ours_is_refused(zipped, tmp_path, names):
    files = members(zipped)
    with zipfile.ZipFile(tmp_path / "other.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, files.get(name, "A picture."))
    with pytest.raises(InputError, match="not a ZIP that `wholinks pack` made"):
        wholinks.open(tmp_path / "other.zip")


@pytest.mark.parametrize("name", ["graph.zip", "graph.html"])
@pytest.mark.parametrize("damage", [lambda body: body[:-1], lambda body: body[:-1] + bytes([body[-1] ^ 1]), None])
def test_a_failed_pack_leaves_an_older_file_whole(copy, tmp_path, name, damage):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("older")
    shard = copy / max(name for name in current_data(copy) if "names" in name)
    if damage:
        shard.write_bytes(damage(shard.read_bytes()))
    else:
        shard.unlink()
    with pytest.raises(DataError, match=f"{shard.name}.* {'damaged' if damage else 'missing'}"):
        pack(copy, tmp_path / "out" / name)
    assert files_in(tmp_path / "out") == {name: b"older"}


def test_wrong_calls_name_the_fix(site, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "LARGEST_HTML_DATA", 1000)
    for source, output, fix in (
        (site, tmp_path / "graph.html", "give -o .*graph.zip"),
        (site, tmp_path / "graph.tar", "ends in .html or .zip"),
        (site, tmp_path / "nowhere/graph.zip", "there is no folder"),
        (site, site / "index.html", "the site that is being read"),
        (f"{site}#old", tmp_path / "graph.zip", "holds every release"),
    ):
        with pytest.raises(InputError, match=fix):
            pack(source, output)
    for verb in ("pack", "export"):
        done = run(verb, site, "-o", tmp_path / "graph.zip", "--exclude", "com")
        assert done.returncode == 2
        assert "--drop" in done.stderr
    assert not os.listdir(tmp_path)
