"""Evidence read from `docs/format.md` alone. It uses wholinks only to build the sites that it reads."""

import json
from pathlib import Path

from format.test_specification import front_coded, lines, read_fields
from support.plain_backlinks import PlainBacklinks, distinct, random_rows, read_rows, tallies, write_rows
from wholinks_build import build_site

STORED = Path(__file__).parents[1] / "fixtures" / "evidence-1"
TABLES = ("totals", "inlinks", "outlinks", "anchors", "targets", "backlinks")
KINDS = (None, "link", "resource", "redirect")


def chunks_of(site, build, table):
    """The first row, the address and the fields of each."""
    pages, page_bytes, *_ = read_fields(site, build, "tables", 0, build["streams"]["tables"]["sizes"][0], 9, 0)
    number, row, address = TABLES.index(table), 0, 0
    for page in range(sum(pages[:number]), sum(pages[: number + 1])):
        offsets = read_fields(site, build, "offsets", sum(page_bytes[:page]), page_bytes[page], 10, page)
        for rows, size in zip(*offsets, strict=True):
            yield row, address, read_fields(site, build, table, address, size, 11 + number, row)
            row, address = row + rows, address + size


def spread(texts, places):
    return [texts[place] for texts in [lines(texts)] for place in places]


def dates(first, last):
    def text(code):
        year, month, day = code // (14 * 33), code // 33 % 14, code % 33
        return "-".join([str(year), *(f"{part:02}" for part, top in ((month, 13), (day, 32)) if 0 < part < top)])

    return text(first) if first else None, text((last - 1) ^ first) if last else None


def url(text, host):
    scheme, slashes, rest = text.partition("://")
    return scheme + slashes + host + rest


def links_of(site, build, table):
    found = []
    for _, _, fields in chunks_of(site, build, table):
        end = 0
        for jump, listed, unlisted_rows, unlisted, first, last, flags in zip(*fields, strict=True):
            start = end - (jump + 1) // 2 if jump % 2 else end + jump // 2
            end = start + listed + unlisted_rows
            found.append((start, end, listed + unlisted, *dates(first, last), bool(flags & 0xF0)))
    return found


def hosts_of(site, build):
    """By id: the name, the position and the lengths of both lists. These graphs have one leaf."""
    _, _, hosts, sizes, *_ = read_fields(site, build, "leaves", 0, build["streams"]["leaves"]["sizes"][0], 1, 0)
    for block, size in enumerate(sizes):
        fields = read_fields(site, build, "names", sum(sizes[:block]), size, 2, sum(hosts[:block]))
        names = [".".join(key.split(".")[::-1]) for key in front_coded(fields[0], fields[8])]
        yield from zip(names, fields[7], fields[1], fields[2], strict=True)


def check(site, backlinks):
    graphs = json.loads((site / "wholinks.json").read_text())["releases"][0]["graphs"]
    stored = []
    for _, _, fields in chunks_of(site, graphs[0]["data"], "backlinks"):
        texts = [spread(*fields[at : at + 2]) for at in range(1, 11, 2)]
        stored += zip(lines(fields[0]), *texts, *fields[11:], strict=True)
    tallied = 0
    for graph in graphs:
        build, plain = graph["data"], PlainBacklinks(backlinks, graph["level"])
        hosts, by_domain = list(hosts_of(site, build)), graph["level"] == "domain"
        positions = {name: position for name, position, *_ in hosts}
        for side, direction in enumerate(("in", "out")):
            links = iter(links_of(site, build, f"{direction}links"))
            for name, *_ in hosts:
                expected = plain.of(name, direction)
                for other in sorted(expected, key=positions.get):
                    start, end, *summary = next(links)
                    assert tuple(summary) == plain.summary(expected[other])
                    linker, target = (name, other) if side else (other, name)
                    listed = set()
                    for page, to, anchor, rel, own, its, marks, first, last, _ in stored[start:end]:
                        urls = url(page, own * by_domain + linker), url(to, its * by_domain + target)
                        if not marks & 32:
                            listed.add((other, *urls, anchor, KINDS[marks % 4], rel, *dates(first, last)))
                    assert listed <= plain.rows({other: expected[other]})
                    assert len(listed) + sum(row[-1] for row in stored[start:end]) == len(expected[other])
            assert next(links, None) is None
        tallied += check_totals(site, build, hosts, plain, by_domain)
    assert tallied > 0


def check_totals(site, build, hosts, plain, by_domain):
    tables, tallied = {}, 0
    for table in ("anchors", "targets"):
        chunks = (fields for _, _, fields in chunks_of(site, build, table))
        tables[table] = [row for f in chunks for row in zip(lines(f[0]), spread(*f[1:3]), *f[3:], strict=True)]
    addresses = [[address for _, address, _ in chunks_of(site, build, table)] for table in ("inlinks", "outlinks")]
    for first, _, (first_rows, listed, unlisted, _, anchors, targets, *heads) in chunks_of(site, build, "totals"):
        assert first_rows[:2] == [sum(host[side] for host in hosts[:first]) for side in (2, 3)]
        for side in (0, 1):
            assert [addresses[side][number] for number in heads[3 * side]] == heads[3 * side + 1]
        for at, (name, *_) in enumerate(hosts[first : first + len(listed)]):
            linkers = plain.of(name)
            assert listed[at] + unlisted[at] == sum(map(len, linkers.values()))
            start = first_rows[2] + sum(anchors[:at])
            if rows := tables["anchors"][start : start + anchors[at]]:
                assert {text: (some, some + more) for text, _, some, more in rows} == tallies(linkers, "anchor")
                start = first_rows[3] + sum(targets[:at])
                rows = tables["targets"][start : start + targets[at]]
                found = {url(text, prefix * by_domain + name): (some, some + more) for text, prefix, some, more in rows}
                assert found == tallies(linkers, "target_url")
                tallied += 1
    return tallied


def test_it_reads_the_stored_site():
    check(STORED / "site", distinct(read_rows(STORED / "backlinks.csv")))


def test_it_reads_what_the_writer_makes_today(tmp_path, monkeypatch):
    monkeypatch.setattr("wholinks_build.shards.blocks._BLOCK_HOSTS_IF_SMALL", 16)
    monkeypatch.setattr("wholinks_build.shards.evidence._ROWS_A_CHUNK", 100)
    monkeypatch.setattr("wholinks_build.shards.tables._CHUNKS_A_PAGE", 3)
    rows = random_rows(5, 60, 600)
    build_site(write_rows(tmp_path / "rows.csv", rows), tmp_path / "site", evidence=True)
    check(tmp_path / "site", distinct(rows))
