"""From real archives and an awkward export to the answers, against warcio with lxml, and the csv module."""

import csv
import io
import json

import pytest
from click.testing import CliRunner

import wholinks
from support.backlinks import archive_backlinks, write_export
from support.plain_backlinks import PlainBacklinks, check_site, tallies
from wholinks_build import build_site
from wholinks_build.cli import program
from wholinks_build.snapshot.packing import pack


def check_everywhere(folder, sources, backlinks):
    build_site(sources, site := folder / "site", evidence=True)
    for snapshot in ("graph.zip", "graph.html"):
        pack(site, folder / snapshot)
    for place in ("site", "graph.zip", "graph.html"):
        check_site(wholinks.open(folder / place), backlinks)
    for level in ("host", "domain"):
        plain = PlainBacklinks(backlinks, level)
        host = max(plain.targets, key=lambda target: len(plain.rows(plain.of(target))))

        def printed(question, style, host=host, level=level):
            return CliRunner().invoke(program, [question, str(site), host, "--level", level, "--format", style]).stdout

        rows = [tuple(json.loads(line).values()) for line in printed("backlinks", "jsonl").splitlines()]
        assert set(rows) == plain.rows(plain.of(host))
        anchors = json.loads(printed("anchors", "json"))["results"]
        assert {row["anchor"]: (row["hosts"], row["count"]) for row in anchors} == tallies(plain.of(host), "anchor")
        _, *targets = csv.reader(io.StringIO(printed("targets", "csv")))
        assert {url: (int(a), int(b)) for url, a, b in targets} == tallies(plain.of(host), "target_url")


def test_an_export(tmp_path):
    check_everywhere(tmp_path, tmp_path / "export.csv", write_export(tmp_path / "export.csv"))


@pytest.mark.real_data
def test_the_sample_archives(tmp_path, real_data):
    others = [path for path in sorted((real_data / "warc").iterdir()) if ".arc" in path.name or ".warc" in path.name]
    archives = [real_data / "archive-org-2008.warc.gz", *others]
    check_everywhere(tmp_path, archives, archive_backlinks(*archives))
