"""The questions about evidence answered from a plain dict, with none of our code."""

import csv
import random
from collections import Counter, defaultdict
from typing import NamedTuple
from urllib.parse import urlsplit

from support.graphs import random_links
from support.plain import domain, under

COLUMNS = ("source_url", "target_url", "anchor", "kind", "rel", "first_seen", "last_seen")
ANCHORS = ("home", "", "Ünïcode 語", '=1+1, "quoted"', "<b>{0}</b>", *(f"words {number}" for number in range(40)))


class Backlink(NamedTuple):
    linker: str
    target: str
    source_url: str
    target_url: str
    anchor: str
    kind: str
    rel: str

    @property
    def is_followed(self):
        return not {"nofollow", "sponsored", "ugc"} & set(self.rel.split())


def random_rows(seed, hosts=60, links=250, most=12):
    """Each is a backlink with a first and a last date. Some repeat with other dates."""
    chance, rows = random.Random(seed), []
    for linker, target in sorted(random_links(seed, hosts, links)):
        for _ in range(1 + int(most * chance.random() ** 3)):
            page = f"{chance.choice(['http', 'https'])}://{linker}/p{chance.randrange(most)}"
            url = f"https://{target}/{chance.choice(['', '', 'a', 'b?x=1', f'c{chance.randrange(30)}'])}"
            kind = chance.choice(["link", "link", "link", "resource", "redirect"])
            rel = chance.choice(["", "", "nofollow", "me", "noopener ugc"])
            backlink = Backlink(linker, target, page, url, chance.choice(ANCHORS[: chance.choice([3, 45])]), kind, rel)
            for _ in range(chance.choice([1, 1, 2])):
                days = (
                    f"20{chance.randint(10, 24)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}" for _ in "ab"
                )
                rows.append((backlink, *sorted(days)))
    chance.shuffle(rows)
    return rows


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([COLUMNS, *((*backlink[2:], first, last) for backlink, first, last in rows)])
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    return [(Backlink(*(urlsplit(url).hostname for url in row[:2]), *row[:5]), *row[5:]) for row in rows]


def distinct(rows):
    found = {}
    for backlink, first, last in rows:
        earlier = found.get(backlink, (first, last))
        found[backlink] = min(first, earlier[0]), max(last, earlier[1])
    return found


class PlainBacklinks:
    def __init__(self, backlinks, level="host"):
        """`backlinks` gives each one's first and last date."""
        self.dates = {Backlink(*backlink): dates for backlink, dates in backlinks.items()}
        names = {name: domain(name) if level == "domain" else name for each in self.dates for name in each[:2]}
        self.by_link = defaultdict(list)
        for each in self.dates:
            if names[each.linker] != names[each.target]:
                self.by_link[names[each.linker], names[each.target]].append(each)
        self.targets = sorted({target for _, target in self.by_link})

    def of(self, host, direction="in", joined=False, follow=False, kind=None):
        """By neighbour."""

        def is_own(name):
            return under(name, host) if joined else name == host

        found = defaultdict(list)
        for link, backlinks in self.by_link.items():
            other, own = link if direction == "in" else link[::-1]
            if is_own(own) and not is_own(other):
                found[other] += [b for b in backlinks if kind in (None, b.kind) and (b.is_followed or not follow)]
        return {other: backlinks for other, backlinks in found.items() if backlinks}

    def rows(self, by_neighbour):
        return {(host, *each[2:], *self.dates[each]) for host, backlinks in by_neighbour.items() for each in backlinks}

    def summary(self, backlinks):
        firsts, lasts = ([day for day in days if day] for days in zip(*map(self.dates.get, backlinks), strict=True))
        is_followed = any(each.is_followed for each in backlinks)
        return len(backlinks), min(firsts, default=None), max(lasts, default=None), is_followed


def tallies(by_neighbour, field):
    """Each text with its numbers of hosts and of backlinks."""
    texts = [[getattr(each, field) for each in backlinks] for backlinks in by_neighbour.values()]
    hosts, counts = (Counter(text for some in texts for text in unique(some)) for unique in (set, list))
    return {text: (hosts[text], counts[text]) for text in counts}


def rows_of(answer):
    return [tuple(row.values()) for row in answer.to_dict()["results"]]


def check_host(site, plain, host, **scope):
    """All three questions, and the columns of `in` and `out`."""
    linkers = plain.of(host)
    answer = site.backlinks(host, **scope)
    assert (set(rows_of(answer)), answer.total) == (plain.rows(linkers), len(plain.rows(linkers)))
    for ask, field in ((site.anchors, "anchor"), (site.targets, "target_url")):
        assert {text: (hosts, count) for text, hosts, count in rows_of(ask(host, **scope))} == tallies(linkers, field)
    for ask, direction in ((site.inbound, "in"), (site.outbound, "out")):
        expected = {other: plain.summary(backlinks) for other, backlinks in plain.of(host, direction).items()}
        assert {row[0]: row[4:] for row in rows_of(ask(host, **scope))} == expected


def check_site(site, backlinks, levels=("host", "domain"), **scope):
    for level in levels:
        plain = PlainBacklinks(backlinks, level)
        assert plain.targets
        for host in plain.targets:
            check_host(site, plain, host, level=level, **scope)
