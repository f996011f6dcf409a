"""A kind of question as it declares itself, and one question of that kind as someone asks it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from wholinks.engine.columns import OF_A_HOST, Column
from wholinks.engine.options import COMMON, LIMIT, ORDER, ORDER_WITHOUT_COUNT, Option
from wholinks.errors import InputError, Setting, quoted
from wholinks.fetch.query import Query
from wholinks.format.layout import Direction
from wholinks.graph.releases import OpenRelease
from wholinks.graph.rows import Rows
from wholinks.names import host_of, is_under
from wholinks.provenance import Level
from wholinks.typed import require_host, split_hosts
from wholinks.wording import counted

if TYPE_CHECKING:
    from wholinks.engine.answer import Answer
    from wholinks.engine.feeds import Feed
    from wholinks.engine.inquiry import Inquiry

MOST_HOSTS = 100
MOST_EFFORT = 1_000_000
_LARGEST_COUNT = 1 << 40


class Tab(NamedTuple):
    """One of the page's views of a question."""

    view: str
    label: str
    options: Mapping[str, Any] = {}
    """Those that the view fixes."""


class HostsField(NamedTuple):
    """The page's field for the hosts of a question other than the page's own."""

    parameter: str
    label: str
    button: str
    invitation: str = ""
    """Said of `{host}` while the field is empty."""


@dataclass(frozen=True, eq=False, repr=False)
class Kind:
    """All that the commands, their help, the page and the downloads know of a question."""

    name: str
    help: str
    example: str
    """The arguments of a command, after its site."""
    rows: Callable[[Inquiry], Query[Feed[Rows]]]
    headline: Callable[[Answer], str]
    usage: str = "HOST"
    hosts: tuple[int, int] | None = (1, 1)
    """The fewest and the most that it takes. None takes any lines, which `rows` reads for itself."""
    directions: tuple[Direction, ...] = ("in",)
    """The lists of those hosts that it reads."""
    options: tuple[Option, ...] = COMMON
    columns: tuple[Column, ...] = OF_A_HOST
    """`rows` may set others."""
    tabs: tuple[Tab, ...] = ()
    others: HostsField | None = None
    compares_sites: bool = False
    """Unless a level is given, a name stands for its whole site."""
    compares_releases: bool = False
    """It finds its own subjects, in two releases."""
    reads_evidence: bool = False
    """It shows evidence, or needs it. Only such a question can be ordered by count."""
    lists_hosts: bool = True
    """Otherwise its rows are not plain rows of hosts, and it applies the filters and the order itself."""
    draws: bool = False
    """Its answer has a map, which is of the best rows whatever the page, and has file formats of its own."""
    spans_releases: bool = False
    """It finds its own subjects in every release."""
    is_short: Callable[[Question], bool] = lambda question: False
    """Whether its rows are so few that a table shows them all."""
    first_may_be_unknown: bool = False
    may_repeat_hosts: bool = False
    reads_heads_only: Callable[[Question], bool] = lambda question: False
    """Whether a first page needs only the start of one list."""
    can_answer: Callable[[OpenRelease, Level, str], bool] = lambda release, level, host: True
    """False where the manifest alone shows that it could tell nothing of that host. The page then offers no tab."""
    status: Callable[[Answer], int] = lambda answer: 0
    """Of its command."""
    verdict: Callable[[Answer], dict[str, Any]] | None = None
    """For a question whose answer is yes or no: the JSON that its command prints in the place of rows."""

    @property
    def has_subject(self) -> bool:
        """Whether it is about a host, and so a tab of that host's page."""
        return self.hosts is not None and self.hosts[0] > 0

    @property
    def own_options(self) -> list[Option]:
        return [option for option in self.options if option not in COMMON]

    def form_of(self, option: Option) -> Option:
        """The option with the choices that this question has."""
        if option is LIMIT and self.draws:
            return LIMIT._replace(help="Give at most N rows.  [default: all]")
        return ORDER_WITHOUT_COUNT if option is ORDER and not self.reads_evidence else option

    def ask(self, hosts: Iterable[str], **given: Any) -> Question:
        """The keywords are its options. None stands for the default."""
        defaults = {option.name: option.default for option in (*COMMON, *self.options)}
        given = {name: value for name, value in given.items() if value is not None and value != defaults.get(name)}
        if unknown := given.keys() - {option.name for option in self.options} - {"older"}:
            raise InputError(Setting(min(unknown)), " does not go with this question. Leave it out.")
        own = {option.name: given.pop(option.name, option.default) for option in self.own_options}
        return Question(self, tuple(hosts), own=own, **given)


@dataclass(frozen=True)
class Question:
    kind: Kind
    hosts: tuple[str, ...] = ()
    """Names or URLs, as people write them."""
    level: Level | None = None
    release: str | None = None
    subdomains: bool = False
    effort: int = 1
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_rank: int | None = None
    skip_top: int = 0
    max_out: int | None = None
    order: Literal["rank", "name", "count"] = "rank"
    offset: int = 0
    limit: int | None = None
    own: Mapping[str, Any] = field(default_factory=dict)
    """The options that only its kind has, by name."""
    older: OpenRelease | None = None
    """A release of another site to compare with."""

    @property
    def filters_rows(self) -> bool:
        """Whether a filter needs each row's name or degree."""
        return bool(self.only or self.exclude) or self.max_out is not None

    @property
    def filters_ranks(self) -> bool:
        return self.max_rank is not None or self.skip_top > 0

    @property
    def filters_hosts(self) -> bool:
        """Whether any of the usual filters is in use."""
        return self.filters_rows or self.filters_ranks

    @property
    def filters_links(self) -> bool:
        """Whether a filter looks at the evidence."""
        return any(self.own[option.name] for option in self.kind.own_options if option.needs_evidence)

    def checked(self) -> Question:
        """The question with its names made plain. Raises `InputError`, with the fix, if it makes no sense."""
        for option in self.kind.options:
            value = getattr(self, option.name) if option in COMMON else self.own[option.name]
            _check_value(self.kind.form_of(option), value)
        if self.subdomains and self.level == "domain":
            both = Setting("subdomains"), " or ", Setting("level", "domain")
            raise InputError("A domain already includes its subdomains: give ", *both, ", not both.")
        if not 1 <= self.effort <= MOST_EFFORT:
            raise InputError(Setting("effort"), f" must be from 1 to {MOST_EFFORT:,}.")
        if self.max_rank is not None and self.max_rank <= self.skip_top:
            below = Setting("skip_top"), f" ({self.skip_top:,})."
            raise InputError(Setting("max_rank"), " leaves nothing: it must be above ", *below)
        only = tuple(_suffix("only", text) for text in self.only)
        exclude = tuple(_suffix("exclude", text) for text in self.exclude)
        for suffix in only:
            if is_under(suffix, exclude):
                shown = Setting("only", suffix), " would show. Drop one of them."
                raise InputError(Setting("exclude"), " hides all that ", *shown)
        return replace(self, hosts=self._plain_hosts(), only=only, exclude=exclude)

    def _plain_hosts(self) -> tuple[str, ...]:
        if self.kind.hosts is None:
            return self.hosts
        texts = [text for given in self.hosts for text in split_hosts(given) or [given]]
        fewest, most = self.kind.hosts
        if not fewest <= len(texts) <= most:
            wanted = f"{fewest} to {most} hosts" if fewest < most else counted(most, "host")
            raise InputError(f"This question takes {wanted}, not {len(texts)}.")
        return tuple(map(require_host, texts))


def _check_value(option: Option, value: Any) -> None:
    if value is None:
        return
    if option.choices and value not in option.choices:
        raise InputError(Setting(option.name), f" is {' or '.join(map(str, option.choices))}, not {quoted(value)}.")
    if option.type is int and not 0 <= value < _LARGEST_COUNT:
        raise InputError(Setting(option.name), " must be a count, from 0.")


def _suffix(option: str, text: str) -> str:
    suffix = host_of(text.strip().removeprefix("*").removeprefix("."))
    if suffix is None:
        raise InputError(Setting(option), f" takes a suffix such as edu, .ac.uk or example.com, not {quoted(text)}.")
    return suffix
