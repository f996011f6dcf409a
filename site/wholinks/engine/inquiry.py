"""One question under way: its graph, how much work it may do, and the answer that it fills in."""

from collections.abc import Mapping
from dataclasses import dataclass

from wholinks.engine.answer import Answer
from wholinks.engine.question import Question
from wholinks.errors import InputError
from wholinks.format.layout import HEAD
from wholinks.graph.graph import Graph
from wholinks.provenance import Level

# The graphs of one release.
Graphs = Mapping[Level, Graph]

# Up to this size a whole graph is a few megabytes, so nothing is capped.
EXACT_HOSTS = 500_000
EXACT_LINKS = 2_000_000
UNCAPPED = 1 << 40
_COMPARISONS = ("gap", "shared", "similar")


@dataclass
class Inquiry:
    question: Question
    graphs: Graphs
    graph: Graph
    by_domain: bool
    """Each host asked about stands for its registrable domain."""
    joins: bool
    """Each host asked about stands for itself and all under it."""
    answer: Answer

    @classmethod
    def begin(cls, graphs: Graphs, question: Question) -> "Inquiry":
        compares = question.kind in _COMPARISONS
        level: Level = question.level or ("domain" if compares and not question.subdomains else "host")
        by_domain, joins = level == "domain", question.subdomains
        if level not in graphs:
            if level == "domain" and compares:
                joins = True
            elif question.level is None:
                by_domain, joins = True, False
            else:
                fix = "use --subdomains" if level == "domain" else "leave out --level"
                raise InputError(f"This site has no {level} level: {fix}, or build it with --level both.")
        graph = graphs.get(level) or next(iter(graphs.values()))
        answer = Answer(question.kind, graph.level, graph.release["name"], offset=question.offset)
        return cls(question, graphs, graph, by_domain, joins, answer)

    @property
    def needs_tails(self) -> bool:
        """Whether more may be read of a list than its start."""
        question = self.question
        plain = question.kind in ("in", "out") and question.hops == 1 and question.order == "rank" and not self.joins
        first_page = question.limit is not None and question.offset + question.limit <= HEAD
        return not (plain and first_page) or question.skip_top > 0 or question.filters_rows

    def cap(self, usual: int) -> int:
        small = self.graph.hosts <= EXACT_HOSTS and self.graph.entry["links"] <= EXACT_LINKS
        return UNCAPPED if small else usual * self.question.effort

    def page_cap(self, usual: int) -> int:
        """A cap that only a page has. Someone who asks for a whole list gets all of it."""
        return UNCAPPED if self.question.limit is None else self.cap(usual)

    def note(self, text: str) -> None:
        if text not in self.answer.notes:
            self.answer.notes.append(text)

    def note_cap(self, what_was_cut: str) -> None:
        self.answer.capped = True
        self.note(f"{what_was_cut} To go further, ask with --effort {self.question.effort * 10}.")
