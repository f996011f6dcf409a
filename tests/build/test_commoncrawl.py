import gzip
import json
import re
import shutil
from collections import namedtuple

import numpy as np
import pytest

import wholinks
from bench.generator import Release
from support.graphs import files_in, neighbours
from support.mirror import bad_mirror
from support.plain import Plain
from wholinks_build import build_site
from wholinks_build.sources.commoncrawl import transfer

RELEASE = Release(3000, 40_000, seed=2)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    RELEASE.write(folder / RELEASE.name, parts=6)
    build_site(folder / RELEASE.name, folder / "site")
    return folder / RELEASE.name, folder / "site"


@pytest.fixture
def release(published, tmp_path):
    return shutil.copytree(published[0], tmp_path / RELEASE.name) / "host"


def generated_links():
    names = RELEASE.names(np.arange(RELEASE.hosts))
    return {
        (names[source], names[target]) for batch in RELEASE.batches() for source, target in zip(*batch, strict=True)
    }


def one(folder, pattern):
    return sorted(folder.glob(pattern))[0]


def rewrite(path, change):
    path.write_bytes(gzip.compress(change(gzip.decompress(path.read_bytes()))))


def remove(folder, *patterns):
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        path.unlink()


def test_a_release_keeps_its_order_and_its_links(published):
    graph, inbound = wholinks.open(published[1]), neighbours(generated_links())[0]
    order = RELEASE.names(RELEASE.id_at(np.arange(RELEASE.hosts)))
    assert [row.host for row in graph.top()] == order
    for host in order[::7]:
        assert [row.host for row in graph.inbound(host)] == [other for other in order if other in inbound[host]]
    info = graph.info()
    assert (info["release"], info["terms"]) == (RELEASE.name, "https://commoncrawl.org/terms-of-use")
    assert info["graphs"][1]["links"] == len(Plain(generated_links()).folded().links)


def test_flat_and_without_lists_and_stats_is_the_same(published, release, tmp_path):
    (tmp_path / "flat").mkdir()
    for path in [*release.glob("*/part-*"), one(release, "*ranks*")]:
        path.rename(tmp_path / "flat" / path.name.replace("-c000", f"-{path.parent.name[0]}-c000"))
    summary = build_site(tmp_path / "flat", tmp_path / "site")
    assert files_in(tmp_path / "site/data") == files_in(published[1] / "data")
    assert "without its list of parts" in str(summary)


def test_without_ranks_it_is_ranked_by_pagerank(release, tmp_path):
    remove(release, "*ranks*")
    assert "ranked by pagerank" in str(build_site(release, tmp_path / "site"))


def test_vertices_out_of_order_are_renumbered(inputs, tmp_path):
    build_site(inputs / "traps/unsorted-release", tmp_path / "site")
    graph = wholinks.open(tmp_path / "site")
    assert {row.host for row in graph.inbound("alder.example")} == {"birch.example", "cedar.example"}
    assert [row.host for row in graph.inbound("alder-shop.example")] == ["cedar.example"]
    assert graph.inbound("someone.alder.example").level == "domain"
    with pytest.raises(wholinks.InputError, match="only domains"):
        build_site(inputs / "traps/unsorted-release", tmp_path / "other", level="host")


def test_their_domain_graph_has_no_private_suffixes_and_raw_names_are_encoded(tmp_path):
    names = ["com.blogspot", "de.faß", "de.xn--fa-hia", "example.no host", "org.example"]
    files = {
        "vertices": "".join(f"{number}\t{name}\t1\n" for number, name in enumerate(names)),
        "edges": "1\t0\n2\t4\n3\t0\n",
        "ranks": "#harmonicc_pos\t#harmonicc_val\t#pr_pos\t#pr_val\t#host_rev\t#n_hosts\n"
        + "".join(f"{rank}\t3.5E7\t1\t0.1\t{names[number]}\t1\n" for rank, number in enumerate([4, 2, 3, 0, 1], 1)),
    }
    (tmp_path / "release").mkdir()
    for kind, text in files.items():
        (tmp_path / f"release/cc-main-2018-jan-domain-{kind}.txt.gz").write_bytes(gzip.compress(text.encode()))
    summary = build_site(tmp_path / "release", tmp_path / "site", level="domain")
    graph = wholinks.open(tmp_path / "site")
    assert [row.host for row in graph.top()] == ["example.org", "xn--fa-hia.de", "blogspot.com"]
    answer = graph.inbound("someone.blogspot.com")
    assert (answer.host, [row.host for row in answer]) == ("blogspot.com", ["xn--fa-hia.de"])
    assert "part of blogspot.com" in answer.notes[0]
    assert "no host.example" in str(summary)


def repeat_a_link(release):
    line = gzip.decompress(one(release, "edges/part-00000*").read_bytes()).splitlines(keepends=True)[0]
    rewrite(one(release, "edges/part-00001*"), lambda text: line + text.partition(b"\n")[2])


FAULTS = {
    "listed part missing": (lambda r: remove(r, "edges/part-00002*"), "part-00002.*missing"),
    "unlisted part missing": (
        lambda r: remove(r, "edges/part-00002*", "*paths.gz", "*.stats"),
        "part-00002 is missing",
    ),
    "last part missing": (lambda r: remove(r, "edges/part-00005*", "*paths.gz"), r"stats counts .* arcs.*part-00004"),
    "last vertices missing": (
        lambda r: remove(r, "vertices/part-00001*", "*paths.gz", "*.stats", "*ranks*"),
        "out of range",
    ),
    "part cut": (
        lambda r: (p := one(r, "edges/part-00003*")).write_bytes(p.read_bytes()[:-900]),
        "part-00003.*cut short",
    ),
    "part empty": (lambda r: one(r, "edges/part-00003*").write_bytes(b""), "part-00003.*empty"),
    "error page": (
        lambda r: one(r, "edges/part-00001*").write_bytes(b"<html>503</html>"),
        "part-00001.*cannot be read",
    ),
    "id out of range": (
        lambda r: rewrite(one(r, "edges/part-00001*"), lambda t: b"5\t3000\n" + t),
        "part-00001.*line 1:.*out of range",
    ),
    "id past 32 bits": (
        lambda r: rewrite(one(r, "edges/part-00001*"), lambda t: b"5\t4294967297\n" + t),
        "part-00001.*line 1:",
    ),
    "junk line": (
        lambda r: rewrite(one(r, "edges/part-00001*"), lambda t: b"1\t2\n1 x\n" + t),
        "part-00001.*line 2: '1 x'",
    ),
    "lines lost": (
        lambda r: rewrite(one(r, "edges/part-00004*"), lambda t: t[: t.index(b"\n") + 1]),
        "shortest is part-00004",
    ),
    "ids not dense": (
        lambda r: rewrite(one(r, "vertices/*"), lambda t: t.replace(b"\n7\t", b"\n8\t")),
        "line 8.*should have the id 7",
    ),
    "ranks cut": (lambda r: rewrite(one(r, "*ranks*"), lambda t: t[: t.index(b"\n99\t") + 1]), "ranks 98 names"),
    "ranks of others": (lambda r: rewrite(one(r, "*ranks*"), lambda t: t[:-1] + b"x\n"), "is not in .*ranks"),
    "other greatest degree": (
        lambda r: (p := one(r, "*.stats")).write_text(re.sub(r"(maxindegree=\d+)\d", r"\1", p.read_text())),
        "maxindegree.*give more",
    ),
    "link in two parts": (repeat_a_link, "repeat 1 link,"),
    "other stats": (
        lambda r: (p := one(r, "*.stats")).write_text(p.read_text().replace("dangling=", "dangling=1")),
        "dangling",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_no_site_is_made_from_part_of_a_release(published, release, tmp_path, fault):
    damage, message = FAULTS[fault]
    damage(release)
    site = shutil.copytree(published[1], tmp_path / "site")
    with pytest.raises(wholinks.InputError, match=message):
        build_site(release, site)
    with pytest.raises(wholinks.InputError, match=message):
        build_site(release, site, level="host", around=RELEASE.names([5]))
    assert files_in(site) == files_in(published[1])


@pytest.fixture
def mirror(published, monkeypatch, tmp_path):
    monkeypatch.setenv("WHOLINKS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(transfer, "WAITS", (0,) * 10)
    monkeypatch.setattr(transfer, "_BETWEEN_REQUESTS", 0)
    files = {f"/projects/hyperlinkgraph/{RELEASE.name}/{name}": data for name, data in files_in(published[0]).items()}
    files["/graphinfo.json"] = json.dumps([{"id": name} for name in ("cc-main-2027-soon", RELEASE.name)]).encode()
    with bad_mirror(files) as (url, sent):
        yield url, files, sent


def test_a_download_backs_off_resumes_and_is_kept(published, mirror, tmp_path, capsys):
    url, files, sent = mirror
    build_site("commoncrawl:latest", tmp_path / "site", mirror=url)
    assert files_in(tmp_path / "site/data") == files_in(published[1] / "data")
    assert wholinks.open(tmp_path / "site").info()["release"] == RELEASE.name
    assert +sent == {path: len(data) for path, data in files.items()}
    assert "It needs about" in capsys.readouterr().err
    sent.clear()
    build_site(f"commoncrawl:{RELEASE.name}", tmp_path / "again", mirror=url)
    assert not sent


def test_a_download_that_cannot_fit_or_is_not_listed_is_refused(mirror, tmp_path, monkeypatch):
    url, _, sent = mirror
    with pytest.raises(wholinks.InputError, match="lists no release 'cc-main-1999'"):
        build_site("commoncrawl:cc-main-1999", tmp_path / "site", mirror=url)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    with pytest.raises(wholinks.InputError, match="are needed"):
        build_site("commoncrawl:latest", tmp_path / "site", mirror=url)
    assert not [path for path in +sent if path.endswith(".gz")]


def test_a_part_that_never_comes_makes_no_site(mirror, tmp_path):
    url, files, _ = mirror
    del files[next(path for path in files if "edges/part-00003" in path)]
    with pytest.raises(wholinks.WholinksError, match="part-00003") as raised:
        build_site("commoncrawl:latest", tmp_path / "site", mirror=url)
    assert raised.value.status == 2
    assert not (tmp_path / "site").exists()


def path_of(files, part):
    return next(path for path in files if part in path)


def test_the_disk_check_covers_both_levels(mirror, tmp_path, monkeypatch):
    url, files, _ = mirror
    files[path_of(files, ".stats")] = b"nodes=240000000\narcs=3700000000\n"
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    needed = {}
    for level in "host", "both", None:
        with pytest.raises(wholinks.InputError, match="are needed") as refusal:
            build_site(f"commoncrawl:{RELEASE.name}", tmp_path / "site", mirror=url, level=level)
        needed[level] = float(re.search(r"([\d.]+) GB are needed", str(refusal.value))[1])
    download = 24
    assert needed[None] == needed["both"] > download + 1.42 * (needed["host"] - download)


@pytest.mark.parametrize("pattern", ["*ranks*", "edges/part-00002*", "*.stats", "*edges.paths.gz"])
def test_a_file_that_is_deleted_from_the_cache_is_fetched_again(published, mirror, tmp_path, pattern):
    url, _, sent = mirror
    build_site(f"commoncrawl:{RELEASE.name}", tmp_path / "first", mirror=url, level="host", top=10)
    (deleted := one(tmp_path / "cache/commoncrawl" / RELEASE.name / "host", pattern)).unlink()
    sent.clear()
    build_site(f"commoncrawl:{RELEASE.name}", tmp_path / "site", mirror=url)
    assert [path.rpartition("/")[2] for path in sent] == [deleted.name]
    assert files_in(tmp_path / "site/data") == files_in(published[1] / "data")


def test_ranks_that_are_published_late_are_fetched_and_a_403_in_a_url_is_no_status(published, mirror, tmp_path):
    url, files, _ = mirror
    for path in list(files):
        files[f"/403{path}"] = files.pop(path)
    ranks = path_of(files, "-ranks")
    content, source = files[ranks], f"commoncrawl:{RELEASE.name}"
    files[ranks] = 403
    with pytest.raises(wholinks.DataError, match="--rank-by pagerank"):
        build_site(source, tmp_path / "early", mirror=f"{url}/403")
    files[ranks] = 404
    assert "ranked by pagerank" in str(build_site(source, tmp_path / "early", mirror=f"{url}/403"))
    files[ranks] = content
    build_site(source, tmp_path / "site", mirror=f"{url}/403")
    assert files_in(tmp_path / "site/data") == files_in(published[1] / "data")


def test_only_latest_with_an_empty_cache_needs_the_list_of_releases(published, mirror, tmp_path, capsys):
    url, files, _ = mirror
    files["/graphinfo.json"] = 503
    with pytest.raises(wholinks.DataError, match=r"graphinfo\.json.*commoncrawl:ID"):
        build_site("commoncrawl:latest", tmp_path / "site", mirror=url)
    build_site(f"commoncrawl:{RELEASE.name}", tmp_path / "named", mirror=url)
    (tmp_path / "cache/commoncrawl/cc-main-2099-jan/host").mkdir(parents=True)
    files.update(dict.fromkeys(files, 503))
    build_site("commoncrawl:latest", tmp_path / "site", mirror=url)
    assert f"Taking {RELEASE.name}" in capsys.readouterr().err
    assert files_in(tmp_path / "site/data") == files_in(tmp_path / "named/data") == files_in(published[1] / "data")


def test_a_release_of_2017_is_refused_for_its_layout(mirror, tmp_path):
    url, _, sent = mirror
    with pytest.raises(wholinks.InputError, match="hostgraph/"):
        build_site("commoncrawl:cc-main-2017-may-jun-jul", tmp_path / "site", mirror=url)
    assert not sent


@pytest.mark.parametrize(
    ("ranked", "order", "passed_over"),
    [
        (["org.b", "org.a", "org.b", "de.faß"], ["b.org", "a.org", "xn--fa-hia.de"], 1),
        (["de.fa?", "org.b", "org.a"], ["b.org", "a.org", "xn--fa-hia.de"], 1),
        (["org.a", "de.fa?", "org.a", "org.b"], ["a.org", "b.org", "xn--fa-hia.de"], 2),
    ],
)
def test_flawed_rows_of_ranks_are_passed_over_and_counted(tmp_path, ranked, order, passed_over):
    files = {
        "vertices": "0\tde.faß\n1\torg.a\n2\torg.b\n",
        "edges": "0\t1\n1\t2\n",
        "ranks": "#harmonicc_pos\t#host_rev\n" + "".join(f"{rank}\t{name}\n" for rank, name in enumerate(ranked, 1)),
    }
    (tmp_path / "release").mkdir()
    for kind, text in files.items():
        (tmp_path / f"release/cc-main-2018-jan-host-{kind}.txt").write_text(text, encoding="utf-8")
    assert f"repeated or garbled: {passed_over}." in str(build_site(tmp_path / "release", tmp_path / "site"))
    assert [row.host for row in wholinks.open(tmp_path / "site").top()] == order
