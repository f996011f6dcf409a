"""How a graph was ranked. A site or an index stores the label, which is one of a fixed set."""

from typing import Literal, NamedTuple, get_args

Remark = Literal["", "estimated", "not converged", "Common Crawl's"]

IN_WORDS = {
    "pagerank": "PageRank",
    "harmonic": "harmonic centrality",
    "indegree": "the number of linkers",
    "katz": "Katz centrality",
    "eigenvector": "eigenvector centrality",
    "authority": "HITS authority",
}
# The ratings that come with a backlink tool's export. Each is its own label.
AHREFS, SEMRUSH = "Ahrefs' Domain Rating", "Semrush's Authority Score"
MAJESTIC, MOZ = "Majestic's Trust Flow", "Moz's Domain Authority"
RATINGS = (AHREFS, SEMRUSH, MAJESTIC, MOZ)


class Ranking(NamedTuple):
    kind: str
    """A value of --rank-by, one of `RATINGS`, or the whole label of a ranking that this version does not know."""
    remark: Remark = ""
    of_best_host: bool = False
    """Each domain takes the place of its best host."""

    @classmethod
    def labelled(cls, label: str) -> Ranking:
        return _BY_LABEL.get(label) or cls(label)

    @property
    def label(self) -> str:
        return self._called(self.kind)

    @property
    def in_words(self) -> str:
        return self._called(IN_WORDS.get(self.kind, self.kind))

    @property
    def is_known(self) -> bool:
        """Whether --rank-by takes its kind."""
        return self.kind in IN_WORDS

    @property
    def came_with_source(self) -> bool:
        """Such ranks cannot be worked out again."""
        return self.remark == "Common Crawl's" or not self.is_known

    def _called(self, name: str) -> str:
        if self.remark:
            name = f"{name} ({self.remark})"
        return f"{name} of the best host" if self.of_best_host else name


COMMON_CRAWL = Ranking("harmonic", "Common Crawl's")
_ALL = [Ranking(kind, remark, best) for kind in IN_WORDS for remark in get_args(Remark) for best in (False, True)]
_ALL += [Ranking(kind, "", best) for kind in RATINGS for best in (False, True)]
_BY_LABEL = {ranking.label: ranking for ranking in _ALL}
