"""Each question through the Python API, against DuckDB on sorted Parquet, from one server with 50 ms a request.

Both are warm in the same sense: connections are open, our boot data and its Parquet footers are loaded, and nothing
else is cached. DuckDB always answers exactly. Wherever our answer is not capped, the two must be the same.

DuckDB reads through httpfs where that is installed (`INSTALL httpfs`, once), and else through fsspec.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from statistics import median
from unittest.mock import patch

import numpy as np

import wholinks
from bench.peers import layouts
from bench.peers.duck import Flat, Normalised
from bench.peers.serving import serving
from bench.peers.workload import PAGE, WithHub, Workload, arguments, made
from bench.running import print_table, scratch_folder, size_of
from wholinks.fetch.cache import Cache

OURS = {
    "inbound": lambda graph, host: graph.inbound(host, limit=PAGE),
    "outbound": lambda graph, host: graph.outbound(host, limit=PAGE),
    "mutual": lambda graph, host: graph.mutual(host, limit=PAGE),
    "shared": lambda graph, *hosts: graph.shared(*hosts, level="host", limit=PAGE),
    "gap": lambda graph, *hosts: graph.gap(*hosts, level="host", limit=PAGE),
    "similar": lambda graph, host: graph.similar(host, level="host", limit=PAGE),
    "two_hops": lambda graph, host: graph.inbound(host, hops=2, limit=PAGE),
    "path": lambda graph, *hosts: graph.path(*hosts),
    "links_to": lambda graph, *hosts: graph.answer(graph.question("links", hosts)),
    "top": lambda graph: graph.top(limit=PAGE),
    "lookup": lambda graph, *hosts: graph.lookup(hosts),
    "inbound_many": lambda graph, *hosts: graph.inbound_many(hosts),
    "subdomains": lambda graph, host: graph.inbound(host, subdomains=True, limit=PAGE),
    "filtered": lambda graph, host, suffix: graph.inbound(host, only=suffix, limit=PAGE),
}


def write_parquet(work):
    makers = {f"{side}_flat": partial(layouts.flat_links, work, side) for side in ("in", "out")}
    makers |= {f"{side}_ranks": partial(layouts.numbered_links, work, side) for side in ("in", "out")}
    makers |= {f"by_{order}": partial(layouts.hosts_table, work, order) for order in ("key", "rank")}
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(made, [work.folder / f"{name}.parquet" for name in makers], makers.values()))


def cases(work, each, chance):
    """For each question, its heading, its method and the arguments of each time that it is asked."""

    def some(side="in", count=each):
        return work.of_all_degrees(side, count, chance)

    def groups(size):
        picked = some()
        return [work.named([host, *chance.permutation(np.setdiff1d(picked, host))[: size - 1]]) for host in picked]

    def alone(hosts):
        return [[name] for name in work.named(hosts)]

    def ends(count, linked):
        for number, target in enumerate(some(count=count)):
            near = linked and number % 2
            sources = work.neighbours(target, "in") if near else np.setdiff1d(some("out"), target)
            yield work.named([chance.choice(sources), target])

    def with_children(host):
        """The host's parent, if that is in the graph."""
        name, before = work.named([host])[0], work.named(range(max(0, host - 200), host))
        return next((other for other in before if name.endswith(f".{other}")), name)

    # DuckDB may take seconds for each of the three questions that follow many lists.
    few = max(1, each // 2)
    thousands = [work.named(chance.permutation(work.release.hosts)[:1000]) for _ in range(3)]
    return [
        ("in", "inbound", alone(some())),
        ("out", "outbound", alone(some("out"))),
        ("mutual", "mutual", alone(some("out"))),
        ("shared, two hosts", "shared", groups(2)),
        ("gap, three rivals", "gap", groups(4)),
        ("similar", "similar", alone(some(count=few))),
        ("in, two hops", "two_hops", alone(some(count=few))),
        ("path", "path", list(ends(few, linked=False))),
        ("whether A links to B", "links_to", list(ends(each, linked=True))),
        ("top", "top", [[]] * 3),
        ("lookup of 1,000 hosts", "lookup", thousands),
        ("in, whole lists of 1,000 hosts", "inbound_many", thousands),
        ("in, with subdomains", "subdomains", [[with_children(host)] for host in some()]),
        ("in, only .org", "filtered", [[name, "org"] for name in work.named(some())]),
    ]


def uncached(graph, ask):
    fetcher = graph._site.fetcher
    with patch.object(fetcher, "_chunks", Cache(16 << 20)), patch.object(fetcher, "_files", Cache(48 << 20)):
        return ask()


def agree(work, method, ours, theirs):
    if method == "links_to":
        return (ours.outcome == "found") == theirs
    if method == "inbound_many":
        return ours.exact and sorted(tuple(vars(row).values()) for row in ours) == sorted(theirs)
    if method == "path":
        hosts = work.by_rank[[row.rank for row in ours]]
        is_chain = all(target in work.neighbours(source, "out") for source, target in pairwise(hosts))
        return is_chain and (ours.capped or len(hosts) == len(theirs))
    return ours.capped or [(row.host, row.rank, row.in_degree, row.out_degree) for row in ours] == theirs


def compare(heading, server, trials):
    """Each trial is our call, DuckDB's on each layout, and a check of our answer against one of those."""
    seconds, requests, capped = ([], [], []), ([], [], []), 0
    for *calls, check in trials:
        answers = []
        for side, call in enumerate(calls):
            server.traffic()
            start = time.perf_counter()
            answers.append(call())
            seconds[side].append(time.perf_counter() - start)
            requests[side].append(server.traffic()["requests"])
        if not all(check(answers[0], theirs) for theirs in answers[1:]):
            raise SystemExit(f"The answers to `{heading}` differ for {answers[0].hosts}.")
        capped += answers[0].capped
    ours, *peers = map(median, seconds)
    return [
        heading,
        f"{1000 * ours:,.1f}",
        *(text for theirs in peers for text in (f"{1000 * theirs:,.0f}", f"{theirs / ours:.2f}x")),
        " / ".join(f"{1000 * max(each):,.0f}" for each in seconds),
        " / ".join(f"{median(each):.0f}" for each in requests),
        f"{capped} of {len(trials)}",
    ]


def export_trial(work, graph, ducks):
    (hub,), ours = work.named(work.by_rank[1:2]), work.folder / "ours.csv"

    def write():
        with ours.open("w") as file:
            return graph.write(graph.question("in", [hub]), file)

    def copy(duck):
        duck.export(hub, path := work.folder / f"{type(duck).__name__}.csv")
        return path

    def same(_, theirs):
        return ours.read_text().replace("\n'-", "\n-") == theirs.read_text()

    return partial(uncached, graph, write), *(partial(copy, duck) for duck in ducks), same


def measure(work, server, graph, ducks, asked, exports):
    # A first wide question loads the boot data and opens the connections.
    warm_up = work.named(np.arange(0, work.release.hosts, max(1, work.release.hosts // 200)))
    uncached(graph, partial(graph.lookup, warm_up))
    for duck in ducks:
        duck.lookup(*warm_up)
    for heading, method, calls in asked:
        trials = [
            (
                partial(uncached, graph, partial(OURS[method], graph, *given)),
                *(partial(getattr(duck, method), *given) for duck in ducks),
                partial(agree, work, method),
            )
            for given in calls
        ]
        yield compare(heading, server, trials)
    if exports:
        linkers = work.degrees["in"][work.by_rank[1]]
        yield compare(f"{linkers:,} linkers to CSV", server, [export_trial(work, graph, ducks)] * 3)


def traffic_for_many(site, hosts):
    """What a loop costs and what shared rounds do, from the folder and with the usual caches."""
    for way, ask in {
        "a loop": lambda graph: sum(len(graph.inbound(host)) for host in hosts),
        "`in SITE -`": lambda graph: len(graph.inbound_many(hosts)),
    }.items():
        with wholinks.open(site) as graph:
            rows, traffic = ask(graph), graph.traffic
        yield [way, *(f"{count:,}" for count in (rows, traffic.rounds, traffic.requests, traffic.bytes // 1000))]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--each", type=int, default=2, help="Hosts from each tenfold band of degrees.")
    parser.add_argument("--only", nargs="+", choices=[*OURS, "export"], default=[*OURS, "export"], metavar="METHOD")
    options = parser.parse_args()
    with scratch_folder(options.scratch) as scratch:
        work = Workload(scratch, options.hosts, options.links, options.seed, WithHub)
        ours = size_of(work.site() / "data")
        write_parquet(work)
        asked = cases(work, options.each, np.random.default_rng(options.seed))
        asked = [case for case in asked if case[1] in options.only]
        with serving(work.folder, delay=50) as server, wholinks.open(f"{server.url}site/") as graph:
            ducks = [Normalised(server.url), Flat(server.url)]
            rows = list(measure(work, server, graph, ducks, asked, "export" in options.only))
        normalised, flat = (sum(size_of(work.folder / f"{name}.parquet") for name in duck.tables) for duck in ducks)
        print(f"{work}; {len(os.sched_getaffinity(0))} cores; HTTP/1.1, 50 ms a request; {ducks[0]}.")
        print(f"Our data is {ours / 1e6:,.0f} MB, normalised Parquet {normalised / 1e6:,.0f}, flat {flat / 1e6:,.0f}.")
        print("Medians over hosts of all degrees. Only our answers can be capped.\n")
        peers = ["DuckDB normalised, ms", "ratio", "DuckDB flat, ms", "ratio"]
        print_table(["question", "wholinks, ms", *peers, "slowest of each, ms", "requests of each", "capped"], *rows)
        for _, method, calls in asked:
            if method == "inbound_many":
                costs = traffic_for_many(work.folder / "site", calls[0])
                print_table(["`in` for 1,000 hosts", "rows", "rounds", "requests", "KB"], *costs)


if __name__ == "__main__":
    main()
