"""Options, each declared once. The commands make flags of them, and the page makes parameters and fields."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Option(NamedTuple):
    name: str
    type: type
    """`int`, `str`, `bool` for a flag, or `tuple` for texts that may be repeated."""
    label: str
    """What the page calls it."""
    help: str = ""
    """Without it, the command line does not have the option."""
    default: Any = None
    metavar: str | None = None
    choices: Mapping[Any, str] = {}
    """Each value that it may have, with its label."""
    hint: str | None = None
    """What its empty field shows. An option with neither this nor choices has no field."""
    needs_evidence: bool = False

    @property
    def parameter(self) -> str:
        """Its name in a URL, and after the dashes of its flag."""
        return self.name.replace("_", "-")


LEVEL = Option(
    "level",
    str,
    "Count",
    "The graph to ask.  [default: host; domain where whole sites are compared]",
    choices={"host": "Hosts", "domain": "Domains"},
)
SUBDOMAINS = Option(
    "subdomains", bool, "With subdomains", "Join each host with all under it, and leave out links among them.", False
)
RELEASE = Option("release", str, "Release", "The release to read.  [default: the newest]", metavar="NAME")
EFFORT = Option("effort", int, "Effort", "Multiply every cap on the work done in a large graph.", 1, "N")

LIMIT = Option("limit", int, "Rows a page", "Give at most N rows.  [default: 50 in the table, else all]", metavar="N")
OFFSET = Option("offset", int, "First row", "Pass over the first N rows.", 0, "N")

ONLY = Option("only", tuple, "Only ending in", "Only hosts under this suffix.", (), "SUFFIX", hint="edu, ac.uk")
EXCLUDE = Option("exclude", tuple, "Not ending in", "No hosts under this suffix.", (), "SUFFIX", hint="example.com")
MAX_RANK = Option("max_rank", int, "Ranked in the top", "Only the best N hosts of the graph.", None, "N", hint="any")
SKIP_TOP = Option("skip_top", int, "Skip the top", "None of the best N hosts of the graph.", 0, "N", hint="none")
MAX_OUT = Option("max_out", int, "Most links out", "No hosts that link to more than N.", None, "N", hint="any")
ORDER = Option(
    "order",
    str,
    "Order",
    "Name order is by reversed name.  [default: rank]",
    "rank",
    choices={"rank": "Best first", "name": "By suffix and name", "count": "Most backlinks first"},
)
ORDER_WITHOUT_COUNT = ORDER._replace(choices={key: label for key, label in ORDER.choices.items() if key != "count"})

# Which graph is asked, and what a name stands for in it.
SCOPE = (LEVEL, SUBDOMAINS, RELEASE, EFFORT)
FILTERS = (ONLY, EXCLUDE, MAX_RANK, SKIP_TOP, MAX_OUT, ORDER)
PAGING = (OFFSET, LIMIT)
# Those that are fields of every `Question`.
COMMON = (*SCOPE, *FILTERS, *PAGING)
