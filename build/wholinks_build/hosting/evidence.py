"""Checks that every chunk of a graph's evidence decodes, and that its tables agree on what there is."""

from collections.abc import Iterator
from typing import Any

from wholinks.format.chunks import require
from wholinks.format.evidence import TALLIES
from wholinks.format.layout import DIRECTIONS, SUMMARIES
from wholinks.graph.graph import Graph
from wholinks.graph.tables import Table
from wholinks.reader import SiteReader

_ROWS_A_QUERY = 1 << 16


def check_evidence(site: SiteReader, graph: Graph) -> None:
    if graph.evidence is None:
        return
    site.run(graph.evidence.prepare())
    tables, entry = graph.evidence.tables, graph.entry["evidence"]
    stated = entry["listed"], entry["backlinks"]
    for direction in DIRECTIONS:
        table, listed, backlinks = tables[SUMMARIES[direction]], 0, 0
        for chunk in _chunks(site, table):
            starts, stops, each_listed, each_counted, *_ = zip(*chunk.rows(), strict=True)
            require(min(starts) >= 0 and max(stops) <= tables["backlinks"].size, "A link's backlinks are not stored.")
            listed, backlinks = listed + sum(each_listed), backlinks + sum(each_counted)
        require(table.size == graph.entry["links"], "Its links and their summaries differ in number.")
        require((listed, backlinks) == stated, "Its links do not have the backlinks that the manifest gives.")
    listed = backlinks = 0
    for totals in _chunks(site, tables["totals"]):
        listed, backlinks = listed + sum(totals.listed), backlinks + sum(totals.listed) + sum(totals.unlisted)
        require(all(totals.tally_rows[name][-1] <= tables[name].size for name in TALLIES), "A tally is not stored.")
    require((tables["totals"].size, listed, backlinks) == (graph.hosts, *stated), "Its hosts' totals are wrong.")
    holds_the_backlinks = graph.entry is graph.release["graphs"][0]
    for name in (*TALLIES, "backlinks") if holds_the_backlinks else TALLIES:
        require(sum(chunk.size for chunk in _chunks(site, tables[name])) == tables[name].size, "A table is cut short.")


def _chunks(site: SiteReader, table: Table) -> Iterator[Any]:
    done = 0
    while done < table.size:
        for chunk in site.run(table.chunks([(done, min(done + _ROWS_A_QUERY, table.size))])).values():
            done += chunk.size
            yield chunk
