"""All that is asked about a watched site. The work is bounded, however many linkers and releases it has."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from wholinks.engine.answer import Answer, Note
from wholinks.engine.asking import ask
from wholinks.engine.links import OF_A_LINK
from wholinks.engine.question import Kind, Question
from wholinks.errors import InputError, UnknownHostError
from wholinks.fetch.query import Query
from wholinks.graph.releases import OpenRelease, Releases
from wholinks.names import unicode_form
from wholinks.page.address import Address, changed
from wholinks.provenance import Level
from wholinks.questions.diff import DIFF
from wholinks.questions.gap import GAP
from wholinks.questions.history import HISTORY
from wholinks.questions.map import MAP
from wholinks.questions.neighbours import INBOUND
from wholinks.questions.tallies import ANCHORS
from wholinks.suffixes import domain_of

MOST_LINKERS = 10_000
MOST_RELEASES = 24
MOST_ROWS = 15
_NEW_IN_A_RELEASE = 100
_RELEASES_IN_THE_FEED = 12
# Past this many names, summed over its releases, a site's older lists are not compared.
_COMPARED_NAMES = 100_000
_EFFORT = 10


class Scope(NamedTuple):
    """What a name stands for."""

    level: Level
    subdomains: bool

    @classmethod
    def of(cls, release: OpenRelease, sites: Sequence[str]) -> Query[Scope]:
        """A blog on a platform stands for itself and not for the platform, and a public suffix for one host."""
        rules = yield from release.first.suffix_rules()
        domains = [domain_of(site, rules) for site in sites]
        if "host" not in release.graphs or ("domain" in release.graphs and domains == list(sites)):
            return cls("domain", False)
        return cls("host", None not in domains)

    def question(self, kind: Kind, *hosts: str, **options: object) -> Question:
        return kind.ask(hosts, level=self.level, subdomains=self.subdomains, effort=_EFFORT, **options)

    def address(self, host: str, view: str) -> Address:
        level = "domain" if self.level == "domain" else ""
        return changed({}, host=host, view=view, level=level, subdomains="1" if self.subdomains else "")


class Count(NamedTuple):
    number: int
    exact: bool
    """Otherwise it is at least that large."""

    @classmethod
    def of(cls, answer: Answer) -> Count:
        """Of the rows that the whole graph would give."""
        known = answer.whole_total or answer.total
        return cls(answer.found or answer.reached, False) if known is None else cls(known, True)

    def __str__(self) -> str:
        if self.exact:
            return f"{self.number:,}"
        return f"{self.number:,}+" if self.number else "unknown"


class Rivalry(NamedTuple):
    scope: Scope
    linkers: list[Answer]
    """Of the site, and then of each rival."""
    gap: Answer | str | None


@dataclass
class Findings:
    """A text in the place of an answer says why there is none."""

    site: str
    release: OpenRelease
    scope: Scope
    linkers: Answer
    history: Answer | None = None
    new: Answer | str | None = None
    lost: Answer | str | None = None
    gains: list[Answer] = field(default_factory=list)
    """The new linkers of each recent release, the newest first."""
    anchors: Answer | str | None = None
    rivalry: Rivalry | None = None

    @property
    def name(self) -> str:
        return unicode_form(self.linkers.hosts[0])

    @property
    def noun(self) -> str:
        return "site" if self.scope.level == "domain" else "host"

    def map(self, size: int) -> Query[Answer | str | None]:
        return _attempt(self.release, self.scope.question(MAP, self.site, size=size, direction="in"))


def recent_part(release: OpenRelease) -> OpenRelease:
    """The newest release, as that of a site that has only the releases that a report looks at."""
    manifest = release.site.manifest
    return Releases({**manifest, "releases": manifest["releases"][:MOST_RELEASES]}, release.site.place).open()


def find(release: OpenRelease, site: str, rivals: Sequence[str]) -> Query[Findings]:
    scope = yield from Scope.of(release, [site])
    found = Findings(site, release, scope, (yield from _linkers(release, scope, site, MOST_LINKERS)))
    yield from _look_back(found)
    if found.linkers.rows and ANCHORS.can_answer(release, scope.level, site):
        found.anchors = yield from _attempt(release, scope.question(ANCHORS, site, limit=MOST_ROWS))
    if rivals:
        found.rivalry = yield from _rivalry(release, site, rivals)
    return found


def _attempt(release: OpenRelease, question: Question) -> Query[Answer | str | None]:
    """None where the graph surely lacks the site."""
    try:
        return (yield from ask(release, question))
    except UnknownHostError as error:
        return _without_offers(error) if error.may_exist else None
    except InputError as error:
        return str(error)


def _without_offers(error: UnknownHostError) -> str:
    return str(UnknownHostError(error.hosts, (), error.graph, error.may_exist))


def _linkers(release: OpenRelease, scope: Scope, site: str, limit: int) -> Query[Answer]:
    """A site that the graph lacks has an empty list."""
    question = scope.question(INBOUND, site, limit=limit)
    answer = yield from _attempt(release, question)
    if isinstance(answer, Answer):
        return answer
    columns = (*INBOUND.columns, *(OF_A_LINK if release.graphs[scope.level].evidence else ()))
    note = Note("cut", answer) if answer else Note("unknown", f"{unicode_form(site)} is not in this release.")
    return Answer(question, scope.level, release.name, columns, [site], found=0, remarks=[note])


def _look_back(found: Findings) -> Query[None]:
    release, scope, site = found.release, found.scope, found.site
    history = yield from _attempt(release, scope.question(HISTORY, site, counts_only=True))
    if not isinstance(history, Answer):
        return
    sizes = [count or 0 for count in history.rows.column("in_degree")]
    is_short = len(sizes) > 1 and sum(sizes) <= _COMPARED_NAMES
    found.history = (yield from ask(release, scope.question(HISTORY, site))) if is_short else history

    steps = list(pairwise(reversed(release.site.with_level(scope.level))))
    for age, (newer, older) in enumerate(steps[:_RELEASES_IN_THE_FEED]):
        if age and sum(sizes[-age - 2 :]) > _COMPARED_NAMES:
            break
        question = scope.question(DIFF, site, since=older.name, change="new", limit=_NEW_IN_A_RELEASE)
        new = yield from _attempt(newer, question)
        if isinstance(new, Answer):
            found.gains.append(new)
        if newer is release:
            lost = replace(question, own={**question.own, "change": "lost"}, limit=MOST_ROWS)
            found.new, found.lost = new, (yield from _attempt(release, lost))


def _rivalry(release: OpenRelease, site: str, rivals: Sequence[str]) -> Query[Rivalry]:
    scope = yield from Scope.of(release, [site, *rivals])
    # In a graph of domains, two names may stand for the same one.
    by_name: dict[str | None, Answer] = {}
    for name in (site, *rivals):
        answer = yield from _linkers(release, scope, name, 1 if scope.level == "domain" else MOST_LINKERS)
        by_name.setdefault(answer.host, answer)
    linkers = list(by_name.values())
    present = [answer.hosts[0] for answer in linkers[1:] if answer.facts or answer.joined]
    gap = (yield from _attempt(release, scope.question(GAP, site, *present, limit=MOST_ROWS))) if present else None
    return Rivalry(scope, linkers, gap)
