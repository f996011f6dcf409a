"""The columns of an answer, each declared once for the table, the page and the downloads."""

from collections.abc import Callable
from typing import Any, NamedTuple


def with_commas(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)


class Column(NamedTuple):
    name: str
    heading: str
    is_number: bool = True
    is_free_text: bool = False
    """Anyone may have written it, so every format must escape it. Host names need no escape."""
    is_url: bool = False
    shown: Callable[[Any], str] = with_commas
    """A value as the page shows it."""
    under_name: bool = False
    """On the page it reads better under the row's name than in a column."""


HOST = Column("host", "Host", is_number=False)
RANK = Column("rank", "Rank")
IN_DEGREE = Column("in_degree", "Sites linking in")
OUT_DEGREE = Column("out_degree", "Sites linked to")
# Rank and degrees are the whole graph's, also on a site that holds a part.
OF_A_HOST = (HOST, RANK, IN_DEGREE, OUT_DEGREE)
