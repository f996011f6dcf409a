"""The Python API: a site, with a driver that does its I/O."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, Self, TextIO, TypedDict, TypeVar, Unpack

from wholinks.drivers.driver import Driver, collector_paused
from wholinks.drivers.locating import locate
from wholinks.engine.answer import Answer
from wholinks.engine.inquiry import Graphs
from wholinks.engine.question import Question, QuestionKind
from wholinks.errors import InputError
from wholinks.fetch.fetcher import Traffic
from wholinks.fetch.places import Place
from wholinks.fetch.query import Query
from wholinks.format.manifest import Manifest
from wholinks.info import site_info
from wholinks.provenance import Level
from wholinks.questions import facts, suggestions
from wholinks.site import Site
from wholinks.writers import FORMATS, Format, Writer

T = TypeVar("T")
_ROWS_A_BATCH = 1 << 20
_ROWS_A_WRITE = 1 << 12


class Options(TypedDict, total=False):
    """What every list takes. They mean what the command line's options of the same names do."""

    limit: int | None
    offset: int
    level: Level | None
    release: str | None
    subdomains: bool
    only: str | Sequence[str]
    exclude: str | Sequence[str]
    max_rank: int | None
    skip_top: int
    max_out: int | None
    order: Literal["rank", "name"]
    effort: int


class Client:
    """An open site. One thread at a time may use it."""

    def __init__(
        self, location: str | os.PathLike[str] | Site, release: str | None = None, driver: Driver | None = None
    ) -> None:
        self.driver = driver or Driver()
        if isinstance(location, Site):
            self.site, self.release = location, release
        else:
            self.site, named = locate(os.fspath(location))
            self.release = release or named
            self.driver.run(self.site.open())
        self.site.release(self.release)

    @classmethod
    def from_manifest(cls, manifest: Manifest, base: str, driver: Driver | None = None) -> Self:
        """A site whose manifest is not in its place yet. The names of its data files are appended to `base`."""
        site = Site(base)
        site.use(manifest, Place(base))
        return cls(site, driver=driver)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.driver.close()

    @property
    def manifest(self) -> Manifest:
        return self.site.manifest

    @property
    def traffic(self) -> Traffic:
        """The rounds, requests and bytes since it was opened."""
        return self.site.fetcher.traffic

    def info(self) -> dict[str, Any]:
        return site_info(self.manifest, self.site.release(self.release))

    def inbound(self, host: str, hops: int = 1, **options: Unpack[Options]) -> Answer:
        return self.answer(self.question("in", [host], hops=hops, **options))

    def outbound(self, host: str, hops: int = 1, **options: Unpack[Options]) -> Answer:
        return self.answer(self.question("out", [host], hops=hops, **options))

    def mutual(self, host: str, **options: Unpack[Options]) -> Answer:
        return self.answer(self.question("mutual", [host], **options))

    def shared(self, *hosts: str | Iterable[str], at_least: int | None = None, **options: Unpack[Options]) -> Answer:
        return self.answer(self.question("shared", hosts, at_least=at_least, **options))

    def gap(self, host: str, *rivals: str | Iterable[str], **options: Unpack[Options]) -> Answer:
        return self.answer(self.question("gap", [host, *rivals], **options))

    def similar(self, host: str, **options: Unpack[Options]) -> Answer:
        return self.answer(self.question("similar", [host], **options))

    def path(self, source: str, target: str, **options: Unpack[Options]) -> Answer:
        """A shortest chain of links. Its `outcome` tells "none" from "gave up"."""
        return self.answer(self.question("path", [source, target], **options))

    def top(self, **options: Unpack[Options]) -> Answer:
        return self.answer(self.question("top", [], **options))

    def diff(self, older: "Client | str", host: str, **options: Unpack[Options]) -> Answer:
        """Linkers gained and lost since `older`: another graph, or the name of a release of this site."""
        return self.answer(self.question("diff", [host], **options), older)

    def links_to(self, source: str, target: str, **options: Unpack[Options]) -> bool:
        return self.link(source, target, **options).outcome == "found"

    def link(self, source: str, target: str, **options: Unpack[Options]) -> Answer:
        """`links_to`, with the names and the level that it was decided for."""
        question = self.question("path", [source, target], **options)
        return self.ask(lambda graphs: facts.link(graphs, question), question.release)

    def lookup(self, *hosts: str | Iterable[str], level: Level | None = None, release: str | None = None) -> Answer:
        names = _flat(hosts)
        return self.ask(lambda graphs: facts.lookup(graphs, names, level), release)

    def search(self, word: str, limit: int = 20) -> list[str]:
        """The best-ranked names that hold `word`."""
        return self.ask(lambda graphs: suggestions.search(next(iter(graphs.values())), word, limit))

    def question(self, kind: QuestionKind, hosts: Iterable[str | Iterable[str]], **options: Any) -> Question:
        for name in ("only", "exclude"):
            options[name] = _flat([options.get(name, ())])
        options["release"] = options.get("release") or self.release
        return Question(kind, _flat(hosts), **options)

    def ask(self, query: Callable[[Graphs], Query[T]], release: str | None = None) -> T:
        return self.driver.run(self.site.ask(query, release or self.release))

    def each(self, queries: Iterable[Query[T]]) -> Iterator[T]:
        """Run queries one after another. Unlike `ask`, this never moves on to a newer build."""
        return (self.driver.run(self.site.fetcher.run(query)) for query in queries)

    def answer(self, question: Question, older: "Client | str | None" = None) -> Answer:
        return self.driver.run(self.site.answer(question, self._release_of(older)))

    def write(
        self, question: Question, file: TextIO, format: Format = "csv", older: "Client | str | None" = None
    ) -> Answer:
        """Stream an answer of any length to a file. What is returned has the total and the notes, and no rows."""
        if format not in FORMATS:
            raise InputError(f"The format is one of {', '.join(FORMATS)}.")
        listing = self.driver.run(self.site.listing(question, self._release_of(older)))
        writer = Writer(listing.answer, format)
        # Nothing is written before the first rows are in hand, so that a failure cannot pass for an empty list.
        opening = writer.opening()
        while True:
            with collector_paused():
                records = self.driver.run(self.site.fetcher.run(listing.next_batch(_ROWS_A_BATCH)))
            file.write(opening)
            for start in range(0, len(records), _ROWS_A_WRITE):
                file.write(writer.rows(records[start : start + _ROWS_A_WRITE]))
            if not records:
                break
            opening, records = "", []
        file.write(writer.closing())
        return listing.answer

    def _release_of(self, older: "Client | str | None") -> tuple[Site, str | None] | None:
        if isinstance(older, Client):
            return older.site, older.release
        return None if older is None else (self.site, older)


def _flat(groups: Iterable[str | Iterable[str]]) -> tuple[str, ...]:
    return tuple(name for group in groups for name in ([group] if isinstance(group, str) else group))
