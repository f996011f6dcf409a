"""One question under way: its graph, how much work it may do, and the answer that it fills in."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from wholinks.engine.answer import Answer, Note
from wholinks.engine.question import MOST_EFFORT, Question
from wholinks.errors import InputError, Setting
from wholinks.fetch.query import Query
from wholinks.format.layout import HEAD
from wholinks.graph.graph import Graph
from wholinks.graph.releases import OpenRelease
from wholinks.provenance import Level
from wholinks.suffixes import domain_of, without_www

if TYPE_CHECKING:
    from wholinks.engine.subjects import Subject

# Up to this size a whole graph is a few megabytes, so nothing is capped.
EXACT_HOSTS = 500_000
EXACT_LINKS = 2_000_000
UNCAPPED = 1 << 40
_EFFORT_STEP = 10


class Window(NamedTuple):
    """The positions that the filters leave, as far as that is known without reading rows."""

    start: int
    stop: int
    among: list[int] | None = None
    """Only these, ascending."""


@dataclass(eq=False, repr=False)
class Inquiry:
    question: Question
    release: OpenRelease
    graph: Graph
    answer: Answer
    joins: bool
    """Each host asked about stands for itself and all under it."""
    as_sites: bool
    """Each stands for its site, so a leading `www.` is dropped."""
    window: Window
    subjects: list[Subject] = field(default_factory=list)
    guesses_tails: bool = True

    @classmethod
    def begin(cls, release: OpenRelease, question: Question) -> Query[Inquiry]:
        level, joins, as_sites = question.level, question.subdomains, False
        has_both = len(release.graphs) > 1
        if question.kind.compares_sites and not joins and level != "host" and "host" in release.graphs:
            # A blog on a platform is compared as itself, not as the platform.
            if not has_both or (level is None and not (yield from _are_domains(release, question.hosts))):
                level, joins, as_sites = "host", True, True
            else:
                level = "domain"
        if level is not None and level not in release.graphs:
            fix = ("use ", Setting("subdomains")) if level == "domain" else ("leave out ", Setting("level"))
            raise InputError(f"This release has no {level} level: ", *fix, ", or build it with --level both.")
        graph = release.first if level is None else release.graphs[level]
        answer = Answer(question, graph.level, release.name, question.kind.columns)
        return cls(question, release, graph, answer, joins and graph.level == "host", as_sites, Window(0, graph.hosts))

    @property
    def level(self) -> Level:
        return self.graph.level

    @property
    def needs_tails(self) -> bool:
        """Whether more may be read of a list than its start."""
        question = self.question
        first_page = question.kind.draws or (question.limit is not None and question.offset + question.limit <= HEAD)
        unfiltered = question.order == "rank" and not question.skip_top and not question.filters_rows
        heads_only = first_page and unfiltered and not self.joins and question.kind.reads_heads_only(question)
        return self.guesses_tails and not heads_only

    @property
    def window_is_uncut(self) -> bool:
        """Whether the rank filter leaves only hosts that the site has."""
        graph, max_rank = self.graph, self.question.max_rank
        return graph.cut is None or (graph.is_cut_to_the_best and max_rank is not None and max_rank <= graph.hosts)

    def cap(self, usual: int) -> int:
        small = self.graph.hosts <= EXACT_HOSTS and self.graph.entry["links"] <= EXACT_LINKS
        return UNCAPPED if small else usual * self.question.effort

    def page_cap(self, usual: int) -> int:
        """A cap that only a page has. Someone who asks for a whole list gets all of it."""
        return UNCAPPED if self.question.limit is None else self.cap(usual)

    def page_cap_on_evidence(self, usual: int) -> int:
        """A small graph may still have millions of backlinks."""
        return UNCAPPED if self.question.limit is None else usual * self.question.effort

    @property
    def more_effort(self) -> Setting:
        return Setting("effort", min(self.question.effort * _EFFORT_STEP, MOST_EFFORT))

    def note(self, note: Note) -> None:
        if note not in self.answer.remarks:
            self.answer.remarks.append(note)

    def note_cap(self, what_was_left: str, page_only: bool = False) -> None:
        self.note(Note("capped page" if page_only else "capped", what_was_left, self.more_effort))

    def note_cut(self) -> None:
        """For an answer that hosts outside the cut could add to."""
        if cut := self.graph.cut:
            self.note(
                Note("cut", f"This site holds {self.graph.hosts:,} of the graph's {cut['hosts']:,} {self.level}s.")
            )


def _are_domains(release: OpenRelease, hosts: tuple[str, ...]) -> Query[bool]:
    rules = yield from release.first.suffix_rules()
    return all(domain_of(host, rules) in (None, host, without_www(host)) for host in hosts)
