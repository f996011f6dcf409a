"""The Python API: a thin, typed method for each question."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, TextIO, TypedDict, TypeGuard, Unpack, cast

from wholinks.backlinks import LinkKind
from wholinks.drivers.driver import collector_paused
from wholinks.engine.answer import Answer
from wholinks.engine.asking import ask
from wholinks.engine.question import Question
from wholinks.engine.suggestions import search
from wholinks.info import site_info
from wholinks.many import ManyAnswer, for_many
from wholinks.provenance import Level
from wholinks.questions import kind_named
from wholinks.reader import SiteReader
from wholinks.writers import Format

Hosts = str | Iterable[str]

_ROWS_A_BATCH = 1 << 20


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
    order: Literal["rank", "name", "count"]
    effort: int


class LinkOptions(Options, total=False):
    """On a site with evidence."""

    follow: bool
    kind: LinkKind | None


class Client(SiteReader):
    """What `wholinks.open` gives."""

    def info(self) -> dict[str, Any]:
        return site_info(self.manifest, self.open_release().entry)

    def inbound(self, host: str, hops: int = 1, **options: Unpack[LinkOptions]) -> Answer:
        return self.answer(self.question("in", [host], hops=hops, **options))

    def outbound(self, host: str, hops: int = 1, **options: Unpack[LinkOptions]) -> Answer:
        return self.answer(self.question("out", [host], hops=hops, **options))

    def inbound_many(self, lines: Iterable[str | None], hops: int = 1, **options: Unpack[LinkOptions]) -> ManyAnswer:
        """`inbound` for the host of each line, in shared rounds. Each row has its `subject`."""
        return cast(ManyAnswer, self.answer(self.question_for_many("in", lines, hops=hops, **options)))

    def outbound_many(self, lines: Iterable[str | None], hops: int = 1, **options: Unpack[LinkOptions]) -> ManyAnswer:
        return cast(ManyAnswer, self.answer(self.question_for_many("out", lines, hops=hops, **options)))

    def backlinks(
        self, host: str, from_host: str | None = None, to: str | None = None, **options: Unpack[LinkOptions]
    ) -> Answer:
        """`from_host` is the command line's --from."""
        return self.answer(self.question("backlinks", [host], to=to, **{"from": from_host}, **options))

    def anchors(self, host: str, **options: Unpack[LinkOptions]) -> Answer:
        return self.answer(self.question("anchors", [host], **options))

    def targets(self, host: str, **options: Unpack[LinkOptions]) -> Answer:
        return self.answer(self.question("targets", [host], **options))

    def mutual(self, host: str, **options: Unpack[Options]) -> Answer:
        return self.answer(self.question("mutual", [host], **options))

    def shared(self, *hosts: Hosts, at_least: int | None = None, **options: Unpack[Options]) -> Answer:
        return self.answer(self.question("shared", hosts, at_least=at_least, **options))

    def gap(self, host: str, *rivals: Hosts, **options: Unpack[Options]) -> Answer:
        return self.answer(self.question("gap", [host, *rivals], **options))

    def similar(self, host: str, by: Literal["linkers", "links"] | None = None, **options: Unpack[Options]) -> Answer:
        """The answer's `by` says which of the two was compared."""
        return self.answer(self.question("similar", [host], by=by, **options))

    def map(
        self,
        host: str,
        size: int = 100,
        direction: Literal["either", "in", "out", "mutual"] = "either",
        **options: Unpack[Options],
    ) -> Answer:
        """The host, then its best neighbours, each with its `community`. The answer's `links` are pairs of names."""
        return self.answer(self.question("map", [host], size=size, direction=direction, **options))

    def path(self, source: str, target: str, **options: Unpack[Options]) -> Answer:
        """A shortest chain of links. Its `outcome` tells "none" from "gave up"."""
        return self.answer(self.question("path", [source, target], **options))

    def top(self, **options: Unpack[Options]) -> Answer:
        return self.answer(self.question("top", [], **options))

    def diff(
        self, older: Client | str, host: str, change: Literal["new", "lost"] | None = None, **options: Unpack[Options]
    ) -> Answer:
        """Linkers gained and lost since `older`: another open site, or the name of a release of this one."""
        other = {"since": older} if isinstance(older, str) else {"older": older.open_release()}
        return self.answer(self.question("diff", [host], change=change, **other, **options))

    def history(
        self, host: str, linkers: bool = False, counts_only: bool = False, **options: Unpack[Options]
    ) -> Answer:
        """A row for each release, the oldest first. With `linkers`, one for each host that linked in any."""
        return self.answer(self.question("history", [host], linkers=linkers, counts_only=counts_only, **options))

    def links_to(self, source: str, target: str, **options: Unpack[Options]) -> bool:
        return self.answer(self.question("links", [source, target], **options)).outcome == "found"

    def lookup(self, *lines: Hosts | None, level: Level | None = None, release: str | None = None) -> Answer:
        """One row for each line, in order. One that names no host, such as None, gets a row too."""
        return self.answer(self.question("lookup", lines, level=level, release=release))

    def search(self, word: str, limit: int = 20) -> list[str]:
        """The best-ranked names that hold `word`."""
        return self.ask(lambda release: search(release.first, word, limit))

    def question(self, name: str, /, hosts: Iterable[Hosts | None], **options: Any) -> Question:
        """A question of any kind, by the name of its command."""
        for option in ("only", "exclude"):
            options[option] = _texts([options.get(option) or ()])
        options["release"] = options.get("release") or self.release
        return kind_named(name).ask(_texts(hosts), **options)

    def question_for_many(self, name: str, /, lines: Iterable[str | None], **options: Any) -> Question:
        """`in` or `out` for the host of each line. `write` streams its answer."""
        return for_many(self.question(name, [_texts([lines])], **options))

    def answer(self, question: Question) -> Answer:
        with collector_paused():
            return self.ask(lambda release: ask(release, question), question.release)

    def write(self, question: Question, file: TextIO, format: Format = "csv") -> Answer:
        """Stream an answer of any length to a file. What is returned has the total and the notes, and no rows."""
        with collector_paused():
            return self._driver.run(self._site.export(question, format, _ROWS_A_BATCH), file.write)


def _texts(groups: Iterable[object]) -> tuple[str, ...]:
    """Each group is a text, or several. An empty cell of a data frame comes as None or NaN."""
    items = (item for group in groups for item in (group if _is_group(group) else [group]))
    return tuple("" if item is None else str(item) for item in items)


def _is_group(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, str)
