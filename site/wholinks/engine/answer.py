"""What a question gives."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from wholinks.graph.blocks import Host
from wholinks.graph.graph import Record
from wholinks.provenance import Level

COLUMNS = ("host", "rank", "in_degree", "out_degree")


@dataclass(frozen=True)
class Row:
    """One host of an answer. Rank and degrees are the whole graph's, also on a site that holds a part."""

    host: str
    rank: int | None
    """From 1, the best. None, like the degrees, only where `lookup` did not find the host."""
    in_degree: int | None
    out_degree: int | None
    links_to: tuple[str, ...] | None = None
    """`shared` and `gap`: which of the hosts asked about it links to."""
    hops: int | None = None
    score: float | None = None
    shared: int | None = None
    """`similar`: how many linkers it has in common with the host."""
    change: Literal["new", "lost"] | None = None


class HostFacts(NamedTuple):
    host: str
    level: Level
    rank: int
    in_degree: int
    out_degree: int
    captured: bool

    @classmethod
    def of(cls, host: Host, level: Level) -> "HostFacts":
        return cls(host.name, level, host.rank, host.degree("in"), host.degree("out"), host.captured)


@dataclass
class Answer:
    """One page of an answer. Iterate over it for its rows."""

    question: str
    level: Level
    release: str
    hosts: list[str] = field(default_factory=list)
    """The hosts asked about, as the graph names them: at the domain level, their domains."""
    facts: HostFacts | None = None
    """Of the first of `hosts`. None if only its subdomains are in the graph."""
    joined: int | None = None
    """With subdomains: how many hosts were joined for the first of `hosts`."""
    related: list[HostFacts] = field(default_factory=list)
    """The host that was typed, its `www` twin and its domain, where they exist and are not the subject."""
    total: int | None = None
    """The rows of the whole answer. None where counting them would mean reading a hub's list."""
    whole_total: int | None = None
    """Where a cut left links out of this list: how many the whole graph has."""
    offset: int = 0
    more: bool = False
    capped: bool = False
    """The work was capped, so the answer may lack rows. `notes` say what was cut and how to go further."""
    outcome: Literal["found", "none", "gave up"] | None = None
    """For `path`."""
    notes: list[str] = field(default_factory=list)
    columns: tuple[str, ...] = COLUMNS
    records: list[Record] = field(default_factory=list)
    """The rows as plain tuples, in the order of `columns`."""

    @property
    def host(self) -> str | None:
        return self.hosts[0] if self.hosts else None

    @property
    def rank(self) -> int | None:
        return self.facts.rank if self.facts else None

    @property
    def results(self) -> list[Row]:
        return list(self)

    def __iter__(self) -> Iterator[Row]:
        return (Row(**dict(zip(self.columns, record, strict=True))) for record in self.records)

    def __len__(self) -> int:
        return len(self.records)

    def header(self) -> dict[str, Any]:
        """All but the rows, as JSON shows it."""
        always = {
            "host": self.host,
            "level": self.level,
            "release": self.release,
            "rank": self.rank,
            "total": self.total,
        }
        where_they_apply = {
            "hosts": self.hosts if len(self.hosts) > 1 else None,
            "in_degree": self.facts.in_degree if self.facts else None,
            "out_degree": self.facts.out_degree if self.facts else None,
            "captured": False if self.facts and not self.facts.captured else None,
            "joined": self.joined,
            "whole_total": self.whole_total,
            "outcome": self.outcome,
            "related": [facts._asdict() for facts in self.related] or None,
        }
        paging = {"offset": self.offset, "more": self.more, "capped": self.capped, "notes": self.notes}
        return always | {key: value for key, value in where_they_apply.items() if value is not None} | paging

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return self.header() | {"results": [dict(zip(self.columns, record, strict=True)) for record in self.records]}
