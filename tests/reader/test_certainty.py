"""Every question in the table, with every filter, on cut graphs and under tiny caps, against plain sets.

An exact answer equals them. A partial one is a subset with no total. The only other outcome is a refusal.
"""

import random
import re
from collections import Counter
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wholinks
from support.graphs import random_links, site_of
from support.history import linker_rows, release_rows
from support.plain import Plain, domain, reversed_name
from wholinks.engine import filters, following
from wholinks.engine.inquiry import Inquiry
from wholinks.errors import CannotTellError
from wholinks.questions import QUESTIONS, path
from wholinks_build.shards import blocks

CUTS = (None, "top", "around")
SEEDS = range(3)


class Case(NamedTuple):
    site: object
    plains: dict
    """By release and level."""
    names: list


def make_case(folder, seed, cut):
    chance, new = random.Random(seed), random_links(seed, 120, 260 + 150 * seed)
    big = sorted({domain(source) for source, _ in new})[0]
    others = sorted({source for source, _ in new})
    for number in range(25):
        new |= {(chance.choice(others), f"n{number}.{big}"), (f"n{number}.{big}", chance.choice([big, *others]))}
    old = {link for link in sorted(new) if chance.random() < 0.8} | random_links(seed + 9, 120, 60)
    plains, names = {}, [big]
    for release, links in (("old", old), ("new", new)):
        plain = plains[release, "host"] = Plain(links)
        plains[release, "domain"] = plain.folded()
        listed = [big, *chance.sample(plain.folded().by_degree[:20], 5)]
        (folder / "around").write_text("\n".join(listed))
        options = {"top": 50} if cut == "top" else {"around": folder / "around"} if cut else {}
        site = site_of(links, folder, release, rank_by="indegree", **options)
        names += listed + plain.by_degree[:8] + chance.sample(plain.by_degree, 4)
    return Case(wholinks.open(site), plains, sorted(set(names)))


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_BLOCK_HOSTS_IF_SMALL", 4)
        return {(seed, cut): make_case(tmp_path_factory.mktemp("sure"), seed, cut) for seed in SEEDS for cut in CUTS}


@contextmanager
def capped_at(most):
    with pytest.MonkeyPatch.context() as patch:
        if most:
            patch.setattr(following, "HEAD", 1)
            patch.setattr(path, "_FIRST_BATCH", 1)
            patch.setattr(filters, "_COUNTED_ROWS", 2)
            patch.setattr(filters, "_HOSTS_FOR_A_ROW", 1)
            patch.setattr(filters, "_MOST_HOSTS_UNDER_SUFFIXES", 1000)
            patch.setattr(Inquiry, "cap", lambda self, usual: usual if usual == 1000 else most)
        yield


OPTIONS = {
    "hops": st.just(2),
    "by": st.sampled_from(["linkers", "links"]),
    "size": st.integers(1, 12),
    "direction": st.sampled_from(["in", "out", "mutual"]),
    "linkers": st.just(True),
    "at_least": st.integers(1, 2),
    "change": st.sampled_from(["new", "lost"]),
    "only": st.lists(st.sampled_from(["com", "uk", "github.io", "s1.com"]), min_size=1, max_size=2),
    "exclude": st.just(["org", "s2.com"]),
    "max_rank": st.integers(11, 130),
    "skip_top": st.integers(1, 10),
    "max_out": st.integers(0, 6),
    "order": st.just("name"),
    "offset": st.integers(1, 6),
}
# They choose the scope, which is drawn apart, or they belong to the page alone.
NOT_DRAWN = {"level", "subdomains", "release", "effort", "limit", "since", "as_searched", "fold_www", "counts_only"}
NOT_DRAWN |= {"follow", "kind"}  # See tests/evidence.
FILTERS = ("only", "exclude", "max_rank", "skip_top", "max_out", "order")


def row_of(plain, host, **more):
    degrees = {"in_degree": len(plain.sides["in"][host]), "out_degree": len(plain.sides["out"][host])}
    return {"host": host, "rank": plain.rank[host], **degrees, **more}


def plain_list(kind, plain, names, joined, options):
    shape = {name: options[name] for name in ("hops", "at_least", "by") if name in options}
    hosts = plain.filtered(
        plain.answer(kind, names, joined, **shape), **{name: options[name] for name in FILTERS if name in options}
    )
    sides = {name: plain.side(name, "out" if kind == "out" else "in", joined) for name in names}
    alike = plain.likeness(names[0], joined, options.get("by"))[1] if kind == "similar" else {}

    def more(host):
        if kind in ("shared", "gap"):
            return {"links_to": tuple(name for name in names if host in sides[name])}
        if kind == "similar":
            return dict(zip(("score", "shared"), alike[host], strict=True))
        return {"hops": 1 if host in sides[names[0]] else 2} if "hops" in options else {}

    return [row_of(plain, host, **more(host)) for host in hosts]


def check_rows(answer, expected, options):
    rows, start = answer.to_dict()["results"], options.get("offset", 0)
    if answer.exact:
        assert rows == expected[start:][: options.get("limit")]
        assert answer.total in (len(expected), None)
        assert answer.more or start + len(rows) >= len(expected)
        return
    by_host = {row["host"]: row for row in expected}
    assert len({row["host"] for row in rows}) == len(rows)
    for row in rows:
        whole = by_host[row["host"]]
        assert set(row.get("links_to", ())) <= set(whole.get("links_to", ()))
        assert row | {"links_to": None} == whole | {"links_to": None}
    assert answer.at_least <= len(expected)
    assert answer.headline.startswith("At least" if answer.at_least else "This answer is too partial")


def check_list(answer, plains, names, joined, options):
    kind = answer.question.kind.name
    check_rows(answer, plain_list(kind, plains["new"], names, joined, options), options)


def check_diff(answer, plains, names, joined, options):
    linkers = {release: plain.side(names[0], "in", joined) for release, plain in plains.items()}
    chosen, expected = {name: options[name] for name in FILTERS[:-1] if name in options}, []
    for change, has, lacks in (("new", "new", "old"), ("lost", "old", "new")):
        if options.get("change", change) == change:
            hosts = plains[has].filtered(plains[has].ranked(linkers[has] - linkers[lacks]), **chosen)
            expected += [row_of(plains[has], host, change=change) for host in hosts]
    told = {row.host: row.visited for row in answer}
    for row in expected:
        # A cut may hide whether it was visited.
        is_told = row["change"] == "lost" and (answer.exact or told.get(row["host"]))
        row["visited"] = ("yes" if plains["new"].sides["out"].get(row["host"]) else "probably not") if is_told else None
    if "order" in options:
        expected.sort(key=lambda row: ".".join(row["host"].split(".")[::-1]))
    check_rows(answer, expected, options)


def check_history(answer, plains, names, joined, options):
    chosen = {name: options[name] for name in FILTERS[:-1] if name in options}
    if "linkers" in options:
        expected, key = linker_rows(plains, names[0], joined, options.get("order"), **chosen), "host"
    else:
        expected, key = release_rows(plains, names[0], joined, **chosen), "release"
    rows = [{name: value for name, value in row.items() if name != "date"} for row in answer.to_dict()["results"]]
    if answer.exact:
        assert (rows, answer.total) == (expected[options.get("offset", 0) :][: options.get("limit")], len(expected))
        return
    whole = {row[key]: row for row in expected}
    for row in rows:
        assert {name: value for name, value in row.items() if value is not None}.items() <= whole[row[key]].items()
    assert answer.headline.startswith(("At least", "This answer is too partial"))


def check_map(answer, plains, names, joined, options):
    plain, (host,), shown = plains["new"], names, answer.map.hosts[1:]
    shape = {name: options[name] for name in ("direction", *FILTERS[:-1]) if name in options}
    neighbours, _ = plain.map(host, joined, None, **shape)
    hosts = [each.host for each in shown]
    links = plain.links_of_map(host, hosts, joined)
    assert all(row_of(plain, each.host).items() <= each._asdict().items() for each in shown)
    assert (set(hosts) <= set(neighbours), set(answer.links) <= links) == (True, True)
    if any(each.community for each in shown):
        assert {link for link in links if host not in link} <= set(answer.links)
    if answer.exact:
        assert (hosts, set(answer.links)) == (neighbours[: options.get("size", 100)], links)
        rows = sorted([host, *hosts], key=reversed_name) if "order" in options else [host, *hosts]
        assert [row.host for row in answer] == rows[options.get("offset", 0) :][: options.get("limit")]
    else:
        assert answer.headline.startswith("At least" if shown else "This answer is too partial")


def check_path(answer, plains, names, joined, options):
    plain, chain = plains["new"], [row.host for row in answer]
    starts, goals = (plain.members(name, joined) for name in names)
    distances = {plain.distance(start, goal) for start in starts for goal in goals} - {None}
    assert answer.outcome == ("found" if chain else "none" if answer.exact else "gave up")
    if chain:
        assert (chain[0] in starts, chain[-1] in goals, len(set(chain))) == (True, True, len(chain))
        assert set(pairwise(chain)) <= plain.links
        assert answer.exact or "at most" in answer.headline
    if answer.exact:
        assert len(chain) - 1 == min(distances, default=-1)


def check_link(answer, plains, names, joined, options):
    plain = plains["new"]
    sources, targets = (plain.members(name, joined) for name in names)
    if not sources & targets:
        assert (answer.outcome == "found") == any(a in sources and b in targets for a, b in plain.links)


def check_lookup(answer, plains, names, joined, options):
    plain, start = plains["new"], options.get("offset", 0)
    for row, name in zip(answer, names[start:][: options.get("limit")], strict=True):
        if row.rank:
            assert row_of(plain, name).items() <= vars(row).items()
        else:
            assert name not in plain.hosts or not answer.exact


def check_unknown(error, plain, joined):
    assert error.may_exist or not any(plain.members(name, joined) & plain.hosts for name in error.hosts)


CHECKS = {"diff": check_diff, "history": check_history, "path": check_path, "links": check_link, "lookup": check_lookup}
CHECKS["map"] = check_map


# They need a site with evidence, and tests/evidence holds them to the same rule.
ON_EVIDENCE = {"backlinks", "anchors", "targets"}


@pytest.mark.parametrize("name", [name for name in QUESTIONS if name not in ON_EVIDENCE])
def test_an_answer_is_exact_or_says_that_it_is_partial_or_is_refused(cases, name):
    kind, outcomes = QUESTIONS[name], Counter()
    own = {option.name for option in kind.options}

    @settings(max_examples=500)
    @given(
        st.randoms(use_true_random=True),
        st.fixed_dictionaries({}, optional={option: OPTIONS[option] for option in sorted(own - NOT_DRAWN)}),
    )
    def check(chance, options):
        cut, most = chance.choice(CUTS), chance.choice([None, 2, 5, 20])
        case, scope = cases[chance.choice(SEEDS), cut], chance.choice(["host", "domain", "subdomains"])
        level, joined = "domain" if scope == "domain" else "host", scope == "subdomains" and "subdomains" in own
        fewest, most_hosts = kind.hosts or (1, 9)
        pool = sorted(set(map(domain, case.names))) if level == "domain" else case.names
        names = chance.sample(pool, chance.randint(fewest, min(most_hosts, fewest + 2)))
        options = {option: value for option, value in options.items() if chance.random() < 0.6}
        options |= {"limit": chance.choice([None, 3, 50])} if "limit" in own else {}
        plains = {release: case.plains[release, level] for release in ("old", "new")}
        try:
            with capped_at(most):
                answer = case.site.answer(case.site.question(name, names, level=level, subdomains=joined, **options))
        except wholinks.UnknownHostError as error:
            check_unknown(error, plains["new"], joined)
            return
        except CannotTellError:
            assert cut or most
            outcomes["refused"] += 1
            return
        assert answer.exact or cut or most
        assert answer.exact or (answer.total is None and not re.search(r"(?i)\b(no|none|shortest)\b", answer.headline))
        CHECKS.get(name, check_list)(answer, plains, names, joined, options)
        outcomes["exact" if answer.exact else "partial"] += 1

    check()
    assert outcomes["exact"] > 20
    assert outcomes["partial"] + outcomes["refused"] > 20
