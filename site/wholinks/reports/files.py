"""What a watched site's files hold. The builder's templates put the markup around it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from wholinks.engine.answer import Answer
from wholinks.fetch.query import Query
from wholinks.page.tree import Node
from wholinks.reports.findings import Count, Findings
from wholinks.reports.report import DETAILS, report
from wholinks.writers import Writer

# Of Verdana at 11 px, on average. The text is then stretched to that width, whatever font is found.
_LETTER_WIDTH, _DIGIT_WIDTH, _PADDING = 5.6, 7, 8


class BadgePart(NamedTuple):
    text: str
    left: int
    text_width: int

    @property
    def width(self) -> int:
        return self.text_width + 2 * _PADDING


def badge_of(found: Findings) -> tuple[BadgePart, BadgePart]:
    words, count = f"linking {found.noun}s", str(Count.of(found.linkers))
    label = BadgePart(words, 0, round(len(words) * _LETTER_WIDTH))
    return label, BadgePart(count, label.width, len(count) * _DIGIT_WIDTH)


def written(answer: Answer, style: str) -> str:
    writer = Writer(answer, style)
    return writer.opening() + writer.rows(answer.rows) + writer.closing()


def report_within(size: int, found: Findings, write: Callable[[Sequence[Node]], str]) -> Query[str]:
    """With as much detail as fits in `size` bytes."""
    for detail in DETAILS:
        text = write(report(found, (yield from found.map(detail.mapped)), detail))
        if len(text.encode()) <= size:
            break
    return text
