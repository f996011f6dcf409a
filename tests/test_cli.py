"""The commands, as users run them."""

import csv
import io
import json
import subprocess
import sys
import urllib.request

import pytest

from support.graphs import command, run, site_of

LINKS = "a.example\tb.example\n-c.example\tb.example\nb.example\ta.example\nb.example\td.example\n"
LINKS += "x\tx\nmailto:x@y.example\ta.example\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    return folder / "site", run(
        "build", "-", "-o", folder / "site", "--title", "\x1b[2JTrees", "--data-url", "http://127.0.0.1:9/", input=LINKS
    )


def test_the_summary_accounts_for_every_row(built):
    site, result = built
    assert (result.returncode, result.stdout) == (0, "")
    for line in (
        "Read 6 rows",
        "4 used",
        "1 within one host",
        "1 without a host",
        "line 6",
        "5 hosts and 4 links",
        f"wholinks serve {site}",
    ):
        assert line in result.stderr


def test_json_is_one_object(built):
    answer = json.loads(run("in", built[0], "HTTPS://B.example:443/x", "--format", "json").stdout)
    assert {key: answer[key] for key in ("host", "level", "rank", "total")} == {
        "host": "b.example",
        "level": "host",
        "rank": 1,
        "total": 2,
    }
    assert [row["host"] for row in answer["results"]] == ["a.example", "-c.example"]


@pytest.mark.parametrize(("style", "separator"), [("csv", ","), ("tsv", "\t")])
def test_no_cell_is_a_formula(built, style, separator):
    for question in (
        ["in", "b.example"],
        ["shared", "--at-least", 1, "//-c.example", "b.example"],
        ["lookup", "//-c.example"],
    ):
        output = run(question[0], built[0], *question[1:], "--format", style).stdout
        cells = [cell for row in csv.reader(io.StringIO(output), delimiter=separator) for cell in row]
        assert "'-c.example" in cells
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["out", "d.example"], 0, "No host gets a link from d.example"),
        (["in", "nobody.example"], 1, "nobody.example is not in the graph"),
        (["path", "a.example", "d.example"], 0, "in 2 links"),
        (["path", "d.example", "a.example"], 1, "No chain of links"),
        (["links", "a.example", "b.example"], 0, "yes"),
        (["links", "a.example", "d.example"], 0, "no"),
        (["lookup", "a.example", "nobody.example"], 1, "Not in the graph: 1."),
        (["in", "not a host\x1b[2J"], 2, "names no host"),
        (["in", "a.example", "--format", "xml"], 2, "xml"),
        (["gap", "a.example", "www.a.example"], 2, "twice"),
        (["info"], 0, "\\x1b[2JTrees"),
        (["build", "-o", "other", "--exclude", "example"], 2, "--drop"),
    ],
)
def test_status_and_message(built, arguments, status, said):
    result = run(arguments[0], built[0], *arguments[1:])
    assert result.returncode == status
    assert said in result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    assert "\x1b" not in result.stdout + result.stderr


def test_diff_prints_what_was_gained_and_lost(tmp_path):
    site_of({("gone.org", "a.org"), ("stays.org", "a.org")}, tmp_path, "spring")
    site = site_of({("come.org", "a.org"), ("stays.org", "a.org")}, tmp_path, "autumn")
    done = run("diff", f"{site}#spring", site, "a.org")
    title, _, *rows = done.stdout.splitlines()
    assert title == "2 hosts began or ceased to link to a.org since spring (host level, rank 1)"
    changes = [(row.split()[0], " ".join(row.split()[4:])) for row in rows]
    assert changes == [("come.org", "new -"), ("gone.org", "lost probably not")]
    assert "not seen in this crawl" in done.stderr
    lost = run("diff", f"{site}#spring", site, "a.org", "--change", "lost", "--format", "csv")
    assert lost.stdout == "host,rank,in_degree,out_degree,change,visited\ngone.org,2,0,1,lost,probably not\n"


def test_lookup_reads_standard_input(built):
    result = run("lookup", built[0], "-", "--format", "jsonl", input="b.example\r\n\nhttp://d.example/\n")
    assert [json.loads(line)["in_degree"] for line in result.stdout.splitlines()] == [2, None, 1]


def test_damage_is_status_3_and_no_list(built, tmp_path):
    assert run("build", built[0], "-o", tmp_path / "site").returncode == 0
    for shard in tmp_path.glob("site/data/*/*/names-*"):
        shard.write_bytes(bytes(byte ^ 1 for byte in shard.read_bytes()))
    result = run("in", tmp_path / "site", "b.example", "--format", "csv")
    assert (result.returncode, result.stdout) == (3, "")
    assert "damaged" in result.stderr


def test_serve_prints_a_url_that_answers_ranges(built):
    with subprocess.Popen(command("serve", built[0], "--port", 0), stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            with urllib.request.urlopen(urllib.request.Request(url, headers={"Range": "bytes=0-4"})) as reply:
                assert (reply.status, len(reply.read())) == (206, 5)
            with pytest.raises(urllib.error.HTTPError, match="404"):
                urllib.request.urlopen(url + ".missing")
            assert "-c.example" in run("in", url, "b.example").stdout
        finally:
            server.terminate()


def test_a_lookup_imports_neither_numpy_nor_the_pipeline(built):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *command("in", built[0], "b.example")[1:]], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "wholinks.client" in imported
    assert not imported & {"numpy", "numba", "pyarrow", "jinja2", "wholinks_build.building", "wholinks_build.csr"}


@pytest.mark.parametrize("arguments", [["in", "b.example"], ["export"]])
def test_a_file_of_links_in_place_of_a_site_is_to_be_built_and_not_unzipped(tmp_path, arguments):
    (tmp_path / "links.tsv").write_text(LINKS)
    result = run(arguments[0], tmp_path / "links.tsv", *arguments[1:])
    assert result.returncode == 2
    assert "wholinks build SOURCE -o SITE" in result.stderr
    assert "unzip" not in result.stderr


@pytest.mark.parametrize("question", ["mutual -", "gap - b.example", "gap a.example b.example -", "shared b.example -"])
def test_a_dash_is_not_taken_for_a_host_where_no_list_is_read(built, question):
    name, *hosts = question.split()
    result = run(name, built[0], *hosts, input="a.example\n")
    assert (result.returncode, result.stdout) == (2, "")
    assert "does not read hosts from standard input" in result.stderr


def test_a_closed_standard_input_is_a_wrong_call(built, tmp_path):
    for arguments in (["in", built[0], "-"], ["build", "-", "-o", tmp_path / "site"]):
        result = subprocess.run(["sh", "-c", '"$@" <&-', "sh", *command(*arguments)], capture_output=True, text=True)
        assert result.returncode == 2
        assert "Standard input is closed" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Needs /dev/full.")
def test_an_export_to_a_full_disk_does_not_promise_to_go_on(built):
    with open("/dev/full", "w") as full:
        result = subprocess.run(command("export", built[0]), stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2
    assert "No space left on device. Free some room and try again. Only a build keeps" in result.stderr
