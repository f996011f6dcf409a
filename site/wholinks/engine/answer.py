"""What a question gives, and how sure it is."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from wholinks.engine.columns import Column
from wholinks.engine.question import Question
from wholinks.errors import Offer, Setting
from wholinks.graph.blocks import Host
from wholinks.graph.rows import Row, Rows
from wholinks.maps.model import Map
from wholinks.provenance import Level


class Note(NamedTuple):
    kind: Literal["cut", "capped", "capped page", "lacking", "unknown", "meaning"]
    """The first four make an answer partial. A cap on a page does not hold for the whole list."""
    text: str
    further: Setting | None = None
    """What goes on past the cap."""
    offers: tuple[Offer, ...] = ()
    """What the user may have meant by an unknown name."""

    @property
    def makes_partial(self) -> bool:
        return self.kind in ("cut", "capped", "capped page", "lacking")

    def __str__(self) -> str:
        if self.further:
            return f"{self.text} To go further, ask with {self.further}."
        if self.offers:
            return f"{self.text} Did you mean {', or '.join(map(str, self.offers))}?"
        return self.text


class HostFacts(NamedTuple):
    host: str
    level: Level
    rank: int
    in_degree: int
    out_degree: int
    captured: bool

    @classmethod
    def of(cls, host: Host, level: Level) -> HostFacts:
        return cls(host.name, level, host.rank, host.degree("in"), host.degree("out"), host.captured)


@dataclass
class Answer:
    """One page of an answer. Iterate over it for its rows."""

    question: Question = field(repr=False)
    level: Level
    release: str
    columns: tuple[Column, ...] = field(repr=False)
    hosts: list[str] = field(default_factory=list)
    """The hosts asked about, as the graph names them: at the domain level, their domains."""
    facts: HostFacts | None = None
    """Of the first of `hosts`. None if it is not itself in the graph."""
    joined: int | None = None
    """With subdomains: how many hosts were joined for the first of `hosts`."""
    related: list[HostFacts] = field(default_factory=list)
    """The host that was typed, its `www` twin and its domain, where they exist and are not the subject."""
    compared_with: str | None = None
    """The name of the older release."""
    rows: Rows = field(default_factory=Rows, repr=False)
    found: int | None = None
    """The rows on all its pages. None where counting them would mean reading a hub's list."""
    reached: int = 0
    """The rows up to the end of this page."""
    whole_total: int | None = None
    """Where a cut left links out of this list, or it was shortened: how many rows there would be."""
    more: bool = False
    outcome: Literal["found", "none", "gave up"] | None = None
    remarks: list[Note] = field(default_factory=list)
    by: Literal["linkers", "links"] | None = None
    """What similar sites have in common."""
    map: Map | None = field(default=None, repr=False)
    """The whole of it, whatever the page of rows."""

    @property
    def exact(self) -> bool:
        """Whether it is what the whole graph would give. Otherwise each row is true, and some may be missing."""
        return not any(note.makes_partial for note in self.remarks)

    @property
    def capped(self) -> bool:
        return any(note.further for note in self.remarks)

    @property
    def total(self) -> int | None:
        return self.found if self.exact else None

    @property
    def at_least(self) -> int | None:
        """In a partial answer: the rows that are known."""
        if self.exact:
            return None
        return self.reached if self.found is None else self.found

    @property
    def notes(self) -> list[str]:
        return list(map(str, self.remarks))

    @property
    def headline(self) -> str:
        return self.question.kind.headline(self)

    @property
    def offset(self) -> int:
        return self.question.offset

    @property
    def host(self) -> str | None:
        return self.hosts[0] if self.hosts else None

    @property
    def rank(self) -> int | None:
        return self.facts.rank if self.facts else None

    @property
    def in_degree(self) -> int | None:
        return self.facts.in_degree if self.facts else None

    @property
    def out_degree(self) -> int | None:
        return self.facts.out_degree if self.facts else None

    @property
    def captured(self) -> bool | None:
        return self.facts.captured if self.facts else None

    @property
    def links(self) -> list[tuple[str, str]] | None:
        return self.map.named_links() if self.map else None

    @property
    def counts(self) -> list[int | None] | None:
        return self.map.counts if self.map else None

    @property
    def results(self) -> list[Row]:
        return list(self)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def header(self) -> dict[str, Any]:
        """All but the rows, as JSON shows it."""
        always = ("host", "level", "release", "rank", "exact", "total")
        where_they_apply = {
            "at_least": self.at_least,
            "hosts": self.hosts if len(self.hosts) > 1 else None,
            "in_degree": self.in_degree,
            "out_degree": self.out_degree,
            "captured": False if self.captured is False else None,
            "joined": self.joined,
            "compared_with": self.compared_with,
            "whole_total": self.whole_total,
            "outcome": self.outcome,
            "by": self.by,
            "links": self.links,
            "counts": self.counts,
            "related": [facts._asdict() for facts in self.related] or None,
        }
        return {
            **{name: getattr(self, name) for name in always},
            **{name: value for name, value in where_they_apply.items() if value is not None},
            **{name: getattr(self, name) for name in ("offset", "more", "capped", "notes")},
        }

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        names = [column.name for column in self.columns]
        rows = zip(*map(self.rows.column, names), strict=True)
        return self.header() | {"results": [dict(zip(names, row, strict=True)) for row in rows]}
