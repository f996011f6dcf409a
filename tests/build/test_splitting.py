"""--split-by, --since and --until, against plain sets. `reader/test_history.py` has the UK Web Archive's years."""

import random
from collections import defaultdict

import pytest

import wholinks
from sources.warcs import response
from support.backlinks import archive_backlinks
from support.graphs import hosts_of, random_links
from support.history import linker_rows, release_rows
from support.plain import Plain
from support.plain_backlinks import PlainBacklinks, check_site, distinct, random_rows, write_rows
from wholinks.errors import InputError
from wholinks_build import build_index, build_site
from wholinks_build.sources import splitting
from wholinks_build.sources.tables import evidence_keeper

HEADER = "source,target,date"


def table(path, *rows, header=HEADER):
    path.write_text("".join(f"{row}\n" for row in (header, *rows)))
    return path


def build(sources, site, **options):
    return str(build_site(sources, site, **{"level": "host", "rank_by": "indegree", **options}))


def releases(site):
    return {release["name"]: release for release in reversed(wholinks.open(site).manifest["releases"])}


def links_by_release(site):
    def links(graph):
        return {(row.host, other.host) for row in graph.top() for other in graph.outbound(row.host)}

    return {name: links(wholinks.open(f"{site}#{name}")) for name in releases(site)}


def short(links):
    return {name: sorted(source[0] + target[0] for source, target in found) for name, found in links.items()}


@pytest.mark.parametrize("evidence", [False, True])
def test_an_archive_of_several_years(tmp_path, evidence):
    chance, links, records = random.Random(1), sorted(random_links(1, 14, 50)), defaultdict(list)
    days, captured = defaultdict(list), defaultdict(set)
    for year in ("2018", "2019", "2021"):
        for host in chance.choices(sorted(hosts_of(links)), k=16):
            targets = [target for source, target in links if source == host and chance.random() < 0.7]
            page = "".join(f'<a href="http://{target}/{chance.randrange(2)}">to {target}</a>' for target in targets)
            days[year].append(day := f"{year}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}")
            records[year].append(response(f"http://{host}/", page, day=day))
            captured[year].add(host)
    mixed = [record for some in records.values() for record in some]
    mixed.append(response("http://undated.org/", '<a href="http://b.org/">', day="never"))
    chance.shuffle(mixed)
    (tmp_path / "crawl").mkdir()
    for half in range(2):
        (tmp_path / f"crawl/{half}.warc").write_bytes(b"".join(mixed[half::2]))
    summary = build(tmp_path / "crawl", site := tmp_path / "site", split_by="year", evidence=evidence)
    assert "2020: No release, as there are no links" in summary
    assert "no usable date: 1, such as" in summary

    plains, found = {}, links_by_release(site)
    assert list(found) == list(records)
    for year, release in releases(site).items():
        (alone := tmp_path / f"{year}.warc").write_bytes(b"".join(records[year]))
        backlinks = archive_backlinks(alone)
        assert found[year] == {backlink[:2] for backlink in backlinks}
        plains[year] = Plain(found[year], hosts_of(found[year]) | captured[year])
        provenance = release["provenance"]
        assert [provenance["first_capture"], provenance["last_capture"]] == [min(days[year]), max(days[year])]
        if evidence:
            check_site(wholinks.open(f"{site}#{year}"), backlinks, ["host"])
    graph, unvisited = wholinks.open(site), 0
    for host in sorted(set().union(*(plain.hosts for plain in plains.values()))):
        expected = release_rows(plains, host)
        for before, row in zip(plains.values(), expected[1:], strict=False):
            lost = before.side(host, "in") - plains[row["release"]].side(host, "in")
            row["unvisited"] = len(lost - captured[row["release"]])
            unvisited += row["unvisited"]
        assert graph.history(host).to_dict()["results"] == [{**row, "date": row["release"]} for row in expected]
        assert graph.history(host, linkers=True).to_dict()["results"] == linker_rows(plains, host)
    assert unvisited


def test_a_row_counts_from_its_first_date_to_its_last(tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "_STEP", 16)
    monkeypatch.setattr(evidence_keeper, "_MOST_ROWS", 1)
    rows = random_rows(1, hosts=8, links=20, most=4)
    files = [write_rows(tmp_path / f"{half}.csv", rows[half::2]) for half in range(2)]
    build(files, site := tmp_path / "site", split_by="year", since="2019-07", until=2021, evidence=True)
    found = links_by_release(site)
    assert list(found) == ["2019", "2020", "2021"]
    for year, release in releases(site).items():
        since, until = max(f"{year}-01-01", "2019-07-01"), f"{year}-12-31"
        backlinks = distinct([row for row in rows if row[1] <= until and row[2] >= since])
        assert found[year] == set(PlainBacklinks(backlinks).by_link)
        check_site(wholinks.open(f"{site}#{year}"), backlinks, ["host"])
        provenance = release["provenance"]
        assert (provenance["since"], provenance["until"], "first_capture" in provenance) == (since, until, False)


ODD = ["a.org,b.org,2020-01-31", "b.org,c.org,2020", "c.org,d.org,", "d.org,e.org,01/03/2020", "e.org,f.org,25/03/2020"]
ODD += ["f.org,g.org,2020-03", "h.org,h.org,2020-02-02"]


@pytest.mark.parametrize(
    ("options", "expected", "words"),
    [
        ({}, {"odd": ["ab", "bc", "cd", "de", "ef", "fg"]}, ["Dates from 2020 to 2020-03-25 are merged"]),
        (
            {"split_by": "month"},
            {"2020-01": ["ab"], "2020-03": ["de", "ef", "fg"]},
            ["1 without a usable date, such as", "1 with too coarse a date", "2020-02: No release"],
        ),
        ({"since": "2020", "until": "2020"}, {"odd": ["ab", "bc", "de", "ef", "fg"]}, ["1 without a usable"]),
        ({"since": "2020-03", "until": "2020-03"}, {"odd": ["de", "ef", "fg"]}, ["1 outside", "1 with too coarse"]),
        ({"until": "2020-03-24", "evidence": True}, {"odd": ["ab", "de"]}, ["1 outside", "2 with too coarse"]),
    ],
)
def test_no_date_is_guessed(tmp_path, options, expected, words):
    summary = build(table(tmp_path / "odd.csv", *ODD), tmp_path / "site", **options)
    assert short(links_by_release(tmp_path / "site")) == expected
    assert [word for word in words if word not in summary] == []


def test_lost_rows_kinds_and_ratings_are_of_their_periods(tmp_path):
    header = "Referring page URL,Target URL,DR,Type,Lost link,First seen,Last seen"
    rows = ["a.org,m.org,10,text,true,2020-05-01,2020-06-01", "b.org,m.org,20,text,false,2020-01-01,2021-01-01"]
    rows += ["a.org,m.org,30,text,false,2021-03-01,", "c.org,m.org,40,frame,false,2020-01-01,2021-01-01"]
    rows += ["d.org,m.org,50,text,false,2021-01-01,2020-01-01"]
    export, site = table(tmp_path / "export.csv", *rows, header=header), tmp_path / "site"
    summary = str(build_site(export, site, split_by="year", kinds="link"))
    linkers = {name: [row.host for row in wholinks.open(f"{site}#{name}").inbound("m.org")] for name in releases(site)}
    assert linkers == {"2020": ["b.org", "a.org"], "2021": ["a.org", "b.org"]}
    assert summary.count("Linkers are ranked by Ahrefs") == summary.count("marked lost count too") == 1


@pytest.mark.parametrize(
    ("options", "linkers"),
    [
        ({"since": 2020, "until": 2020, "split_by": "year"}, "abc"),
        ({"since": 2020, "until": 2020}, "abc"),
        ({"until": 2020}, "abcd"),
        ({"since": 2020}, "a"),
    ],
)
def test_lost_rows_count_in_a_past_time(tmp_path, options, linkers):
    rows = ["a.org,m.org,false,2019,2021", "b.org,m.org,true,2019,2021", "c.org,m.org,true,2019,2020-03"]
    rows += ["d.org,m.org,true,2018,2019", "e.org,m.org,true,2021,2022"]
    export = table(tmp_path / "export.csv", *rows, header="source,target,lost,first seen,last seen")
    summary = build(export, tmp_path / "site", **options)
    assert list(short(links_by_release(tmp_path / "site")).values()) == [[f"{linker}m" for linker in linkers]]
    assert ("marked lost count too" in summary) == ("until" in options)


YEARS = ["a.org,b.org,2018", "c.org,d.org,2019", "a.org,b.org,2020", "c.org,b.org,2020", "e.org,d.org,2020"]


@pytest.mark.parametrize(
    ("option", "value", "expected", "words"),
    [
        ("around", "a.org\ne.org", {"2018": ["ab"], "2020": ["ab", "ed"]}, "2019: No release, as none of the sites"),
        ("drop", "c.org\nd.org", {"2018": ["ab"], "2020": ["ab"]}, "2019: No release, as --drop"),
        ("top", 3, {"2018": ["ab"], "2019": ["cd"], "2020": ["ab"]}, "2020: 3 hosts, 1 link\n"),
        ("keep", 2, {"2019": ["cd"], "2020": ["ab", "cb", "ed"]}, "2018: Not built, as --keep"),
    ],
)
def test_each_period_is_shaped(tmp_path, option, value, expected, words):
    value = table(tmp_path / "list.txt", value, header="host") if isinstance(value, str) else value
    summary = build(table(tmp_path / "t.csv", *YEARS), tmp_path / "site", split_by="year", **{option: value})
    assert short(links_by_release(tmp_path / "site")) == expected
    assert words in summary


def test_building_again_replaces_a_period_only_with_all_that_it_had(tmp_path):
    def again(*sources, **options):
        build(sources, tmp_path / "site", split_by="year", **options)
        return short(links_by_release(tmp_path / "site"))

    first = table(tmp_path / "first.csv", "a.org,b.org,2019-01", "a.org,b.org,2020-01")
    more = table(tmp_path / "more.csv", "c.org,d.org,2020-09")
    assert again(first) == {"2019": ["ab"], "2020": ["ab"]}
    assert again(first, more) == {"2019": ["ab"], "2020": ["ab", "cd"]}
    table(more, "c.org,d.org,2020-09", "e.org,f.org,2020-10", "a.org,b.org,2021-01")
    whole = {"2019": ["ab"], "2020": ["ab", "cd", "ef"], "2021": ["ab"]}
    assert again(first, more, since="2020") == whole
    assert again(table(tmp_path / "renamed.csv", "a.org,b.org,2019-01")) == whole
    assert again(first, more, since="2020-10", until="2020") == {**whole, "2020~2": ["ef"]}
    table(more, "g.org,h.org,2020-12")
    assert again(first, more, since="2020", until="2020-12")["2020"] == whole["2020"]


@pytest.mark.parametrize("less", [{"level": "domain"}, {"top": 2}])
def test_a_period_is_not_replaced_by_a_part_of_itself(tmp_path, less):
    source = table(tmp_path / "t.csv", "a.org,b.org,2019", "c.org,b.org,2019")
    for options in ({}, less):
        build([source], tmp_path / "site", split_by="year", **options)
    assert short(links_by_release(tmp_path / "site"))["2019"] == ["ab", "cb"]


@pytest.mark.parametrize(
    ("header", "row", "options", "cause"),
    [
        ("source,target,when", "2020", {}, "t.csv: it has no column of dates, which --split-by needs"),
        (HEADER, "soon", {}, "No cell in 'date' of .*t.csv is a date"),
        (HEADER, "2020", {"split_by": "month"}, "fine enough.* too coarse a date: 1, such as one dated 2020"),
        (HEADER, "2020", {"since": "2021"}, "no links between hosts. Rows outside --since and --until: 1"),
        (HEADER, "2020", {"since": "2021-02-29"}, "--since takes a date"),
        (HEADER, "2020", {"release": "x"}, "Leave --release out"),
        (HEADER, "2020", {"date": "2020"}, "Leave --date out"),
        (HEADER, "2020", {"split_by": "week"}, "takes year or month"),
        ("source,target,first seen,last seen", "2000-01,2020-01", {"split_by": "month"}, "over 240 months"),
    ],
)
def test_what_cannot_be_split_is_refused(tmp_path, header, row, options, cause):
    source = table(tmp_path / "t.csv", f"a.org,b.org,{row}", header=header)
    with pytest.raises(InputError, match=cause):
        build(source, tmp_path / "site", **{"split_by": "year", **options})
    assert not (tmp_path / "site").exists()


def test_an_index_has_no_periods(tmp_path):
    source = table(tmp_path / "t.csv", *YEARS)
    with pytest.raises(InputError, match="An index holds one graph"):
        build_index(source, tmp_path / "index", split_by="year")
    assert build_index(source, tmp_path / "index", until=2019).links == 2
    for sources, options in (
        ([tmp_path / "index", source], {"split_by": "year"}),
        (tmp_path / "index", {"since": 2020}),
    ):
        with pytest.raises(InputError, match="dates were merged already"):
            build(sources, tmp_path / "site", **options)
