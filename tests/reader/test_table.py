"""A new question is one module and one entry in the table."""

import json

import pytest
from click.testing import CliRunner

import wholinks
from reader.toy_question import LEAVES
from support.graphs import neighbours, random_links, site_of
from support.plain_backlinks import random_rows, write_rows
from support.views import shown
from wholinks.questions import QUESTIONS
from wholinks_build import build_site
from wholinks_build.cli import program

LINKS = random_links(3, 60, 150)
INBOUND, OUTBOUND = neighbours(LINKS)
HOST = max(sorted(OUTBOUND), key=lambda host: len(OUTBOUND[host]))


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setitem(QUESTIONS, LEAVES.name, LEAVES)
    return site_of(LINKS, tmp_path)


def expected(most):
    return {host: len(host) for host in OUTBOUND[HOST] if len(OUTBOUND[host]) <= most}


def from_csv(text):
    head, *lines = text.splitlines()
    assert head == "host,rank,in_degree,out_degree,letters"
    return {line.split(",")[0]: int(line.split(",")[-1]) for line in lines}


def test_it_gets_a_command_with_its_help(site):
    run = CliRunner().invoke
    assert "Hosts that HOST links to" in run(program, ["--help"]).stdout
    assert "--most-links N" in run(program, ["leaves", "--help"]).stdout
    done = run(program, ["leaves", str(site), HOST, "--most-links", "2", "--format", "csv"])
    assert from_csv(done.stdout) == expected(2) != expected(0)
    assert f"{len(expected(2))} hosts lead little further from {HOST}" in done.stderr


def test_it_gets_a_tab_a_field_and_a_download(site):
    assert f'href="?host={HOST}&amp;view=leaves">Leaves<' in shown(site, f"host={HOST}")[1]
    query = f"host={HOST}&view=leaves&most-links=2"
    html = shown(site, query)[1]
    assert html.count("data-host") == len(expected(2))
    assert ("<th>Letters</th>" in html, 'name="most-links" value="2"' in html) == (True, True)
    assert from_csv(shown(site, f"{query}&format=csv", "export")["text"]) == expected(2)


def test_the_engine_filters_it_and_knows_when_it_is_partial(site, tmp_path):
    graph = wholinks.open(site)
    answer = graph.answer(graph.question("leaves", [HOST], most_links=9, skip_top=5))
    assert {row.host for row in answer} == expected(9).keys() - {row.host for row in graph.top(limit=5)}
    cut = wholinks.open(site_of(LINKS, tmp_path / "cut", top=10))
    assert not cut.answer(cut.question("leaves", [HOST])).exact


@pytest.fixture(scope="module")
def two_releases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    site = site_of(random_links(4, 60, 150), folder, "older", date="2001")
    build_site(write_rows(folder / "newer.csv", random_rows(3, 60, 150)), site, date="2002", evidence=True)
    return wholinks.open(site)


@pytest.mark.parametrize("name", QUESTIONS)
def test_every_member_of_the_json_is_an_attribute(two_releases, name):
    graph, (fewest, _) = two_releases, QUESTIONS[name].hosts or (1, 1)
    answer = graph.answer(graph.question(name, [HOST, "s1.com", *sorted(OUTBOUND[HOST])][::2][:fewest], level="host"))
    members = json.loads(json.dumps(answer.to_dict()))
    for member in members.keys() - {"results", "related"}:
        assert json.loads(json.dumps(getattr(answer, member))) == members[member]
