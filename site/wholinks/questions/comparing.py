"""What it takes to compare a host's linkers in several releases. Ids differ between them, so names are compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from wholinks.engine.answer import Note
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.subjects import Subject, find_subject
from wholinks.fetch.query import Query, both, ready, together
from wholinks.format.layout import Direction
from wholinks.graph.blocks import Host
from wholinks.graph.graph import Graph
from wholinks.graph.rows import Rows
from wholinks.names import reverse
from wholinks.suffixes import site_of, without_www, www_twin

Visited = Literal["yes", "no", "probably not"]

WWW_NOTE = Note("meaning", "One release strips www. from names and another keeps it, so they are compared without it.")
LOST_NOTE = Note("meaning", '"Lost" means not seen in this crawl. The link may still be there.')
# A release records that it withholds, but not whom, so it cannot be known whether two withhold the same.
WITHHELD_NOTE = Note(
    "meaning", "Some hosts are withheld. If that list changed between releases, a linker may only seem new or lost."
)

# Among its best names, a graph that strips `www.` has next to none that start with it.
_SAMPLED_NAMES = 512
_STRIPPED_SHARE = 0.005
_KEPT_SHARE = 0.05
_FEWEST_TO_TELL = 50
_FOUND_AT_ONCE = 2_000


def www_folding(inquiry: Inquiry, graphs: Sequence[Graph], always: bool = False) -> Query[list[bool]]:
    """Whether to take `www.` off the names of each graph: off those that keep it, if another strips it."""
    if graphs[0].level != "host":
        return [False] * len(graphs)
    samples = yield from together(graph.rows_at(range(min(_SAMPLED_NAMES, graph.hosts))) for graph in graphs)
    rules = yield from inquiry.graph.suffix_rules()
    # Common Crawl never stripped it before a public suffix, as in www.gov.uk.
    shares = [sum(site_of(name, rules) != name for name in sample.hosts) / len(sample) for sample in samples]
    strips = any(share <= _STRIPPED_SHARE and _may_strip(graph) for graph, share in zip(graphs, shares, strict=True))
    differ = strips and max(shares) >= _KEPT_SHARE
    return [(differ or always) and share > _STRIPPED_SHARE for share in shares]


def _may_strip(graph: Graph) -> bool:
    """Web archives and periods of one source keep `www.`, and a small graph may lack it by chance."""
    provenance = graph.release["provenance"]
    if "commoncrawl" in provenance:
        return True
    return graph.hosts >= _FEWEST_TO_TELL and "first_capture" not in provenance and "since" not in provenance


def find_spellings(inquiry: Inquiry, host: str, folds_www: bool, directions: Sequence[Direction]) -> Query[Subject]:
    """The subject, which takes in its `www` twin where names are folded."""
    graph, twin = inquiry.graph, www_twin(host) if folds_www and not inquiry.joins else None
    found: tuple[Subject, list[Host | None]] = yield from both(
        find_subject(inquiry, host, directions), graph.find([twin], directions) if twin else ready([])
    )
    subject, twins = found
    if twin:
        subject.members += filter(None, twins)
        # A cut may have taken one of the two away altogether, and its linkers with it.
        subject.cut_away = len(subject.members) < 2 and not graph.has_all_of(host)
    return subject


@dataclass(eq=False, repr=False)
class Linkers:
    """One release's side of a comparison."""

    subject: Subject
    folds_www: bool
    rows: Rows
    row_of: dict[str, int]
    """By the name that is compared."""
    all_read: bool

    @classmethod
    def read(cls, subject: Subject, folds_www: bool, most: int) -> Query[Linkers]:
        """The best `most`."""
        positions, all_read = yield from subject.unchecked_side("in").first(most)
        rows = yield from subject.inquiry.graph.rows_at(positions)
        row_of: dict[str, int] = {}
        for row, name in enumerate(rows.hosts):
            # Subdomains that were not joined are no outside linkers.
            if not (subject.capped and name.endswith(f".{subject.name}")):
                row_of.setdefault(without_www(name) if folds_www else name, row)
        return cls(subject, folds_www, rows, row_of, all_read)

    @property
    def is_whole(self) -> bool:
        return self.all_read and self.subject.is_whole("in")

    def lacks(self, names: list[str]) -> Query[list[str]]:
        """Those of another release's linkers that surely do not link to the subject in this one."""
        subject = self.subject
        names = [name for name in names if name not in self.row_of]
        if subject.capped:
            return []
        if self.is_whole:
            return names
        found = yield from self._find(names)
        positions = sorted({host.position for hosts in found for host in hosts if host})
        linking = yield from subject.unchecked_side("in").keep(positions)
        is_whole, is_whole_here = subject.is_whole("in"), subject.is_whole_here("in")
        return [
            name
            for name, hosts in zip(names, found, strict=True)
            if not any(host and host.position in linking for host in hosts)
            and (is_whole or all(host and (is_whole_here or not host.missing("out")) for host in hosts))
        ]

    def visited(self, names: Sequence[str]) -> Query[list[Visited | None]]:
        """Whether this release's crawl came to each of those hosts. None where a cut hides that."""
        # In name order, each block is read once and few are held at a time.
        ordered, verdicts = sorted(names, key=reverse), {}
        for start in range(0, len(ordered), _FOUND_AT_ONCE):
            batch = ordered[start : start + _FOUND_AT_ONCE]
            for name, hosts in zip(batch, (yield from self._find(batch)), strict=True):
                verdicts[name] = _visited(self.subject.inquiry.graph, name, hosts)
        return [verdicts[name] for name in names]

    def _find(self, names: Sequence[str]) -> Query[list[list[Host | None]]]:
        """The host of each spelling of each name."""
        prefixes = ("", "www.") if self.folds_www else ("",)
        found = yield from self.subject.inquiry.graph.find([prefix + name for name in names for prefix in prefixes])
        return [found[at : at + len(prefixes)] for at in range(0, len(found), len(prefixes))]


def _visited(graph: Graph, name: str, spellings: list[Host | None]) -> Visited | None:
    """Only a web archive records what it captured. Elsewhere, links out are the one sign of a visit."""
    hosts = [host for host in spellings if host]
    knows_captures = "first_capture" in graph.release["provenance"]
    if any(host.degree("out") or (knows_captures and host.captured) for host in hosts):
        return "yes"
    if len(hosts) < len(spellings) and not graph.has_all_of(name):
        return None
    # A captured host with no links either way is not in the graph.
    return "no" if hosts and not any(host.captured for host in hosts) else "probably not"
