"""What can be asked, and which combinations make sense."""

from dataclasses import dataclass, replace
from typing import Literal

from wholinks.errors import InputError, quoted
from wholinks.names import host_of, require_host
from wholinks.provenance import LEVELS, Level

QuestionKind = Literal["in", "out", "mutual", "shared", "gap", "similar", "path", "top", "diff"]
MOST_HOSTS = 100
MOST_EFFORT = 1_000_000

# The fewest and the most hosts that each kind takes.
_HOSTS = {
    "in": (1, 1),
    "out": (1, 1),
    "mutual": (1, 1),
    "similar": (1, 1),
    "diff": (1, 1),
    "shared": (2, MOST_HOSTS),
    "gap": (2, MOST_HOSTS),
    "path": (2, 2),
    "top": (0, 0),
}


@dataclass(frozen=True)
class Question:
    kind: QuestionKind
    hosts: tuple[str, ...] = ()
    """Names or URLs, as people write them. For `gap`, the host and then its rivals."""
    level: Level | None = None
    release: str | None = None
    subdomains: bool = False
    hops: int = 1
    at_least: int | None = None
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_rank: int | None = None
    skip_top: int = 0
    max_out: int | None = None
    order: Literal["rank", "name"] = "rank"
    change: Literal["new", "lost"] | None = None
    """For `diff`: one kind of change alone."""
    effort: int = 1
    """Multiplies every cap on the work done in a large graph."""
    offset: int = 0
    limit: int | None = None

    @property
    def filters_rows(self) -> bool:
        """Whether a filter needs each row's name or degree."""
        return bool(self.only or self.exclude) or self.max_out is not None

    def checked(self) -> "Question":
        """The question with its names made plain. Raises `InputError`, with the fix, if it makes no sense."""
        _require(self.kind in _HOSTS, f"There is no question called {quoted(self.kind)}.")
        fewest, most = _HOSTS[self.kind]
        wanted = f"{fewest} to {most} hosts" if fewest < most else f"{most} host{'s' * (most != 1)}"
        _require(fewest <= len(self.hosts) <= most, f"`{self.kind}` takes {wanted}, not {len(self.hosts)}.")
        _require(self.level in (None, *LEVELS), f"The level is host or domain, not {quoted(self.level)}.")
        _require(self.order in ("rank", "name"), f"The order is rank or name, not {quoted(self.order)}.")
        _require(self.change in (None, "new", "lost"), f"A change is new or lost, not {quoted(self.change)}.")
        _require(self.hops in (1, 2), "--hops is 1 or 2. For longer chains, use `path`.")
        _require(self.hops == 1 or self.kind in ("in", "out"), "--hops goes with `in` and `out` only.")
        _require(self.at_least is None or self.kind == "shared", "--at-least goes with `shared` only.")
        _require(
            self.at_least is None or 1 <= self.at_least <= len(self.hosts),
            f"--at-least must be from 1 to the number of hosts, {len(self.hosts)}.",
        )
        _require(
            not (self.subdomains and self.level == "domain"),
            "A domain already includes its subdomains: give --subdomains or --level domain, not both.",
        )
        _require(not (self.subdomains and self.kind == "top"), "`top` has no host to join: use --level domain.")
        _require(1 <= self.effort <= MOST_EFFORT, f"--effort must be from 1 to {MOST_EFFORT:,}.")
        for option, value in (
            ("offset", self.offset),
            ("limit", self.limit),
            ("skip-top", self.skip_top),
            ("max-out", self.max_out),
        ):
            _require(value is None or 0 <= value < 1 << 40, f"--{option} must be a count, from 0.")
        _require(
            self.max_rank is None or self.max_rank > self.skip_top,
            f"--max-rank {self.max_rank} leaves nothing: it must be above --skip-top ({self.skip_top}).",
        )
        filtered = self.filters_rows or self.max_rank or self.skip_top
        _require(
            self.kind != "path" or not (filtered or self.order == "name"),
            "A path is shown whole and in order: leave out the filters.",
        )
        only, exclude = tuple(map(_suffix, self.only)), tuple(map(_suffix, self.exclude))
        for suffix in only:
            _require(
                not is_under(suffix, exclude), f"--exclude hides all that --only {suffix} would show. Drop one of them."
            )
        return replace(self, hosts=tuple(map(require_host, self.hosts)), only=only, exclude=exclude)


def is_under(host: str, suffixes: tuple[str, ...]) -> bool:
    """Whether the host is one of `suffixes` or lies under one, by whole labels."""
    return host.endswith(suffixes) and any(host == suffix or host.endswith(f".{suffix}") for suffix in suffixes)


def _suffix(text: str) -> str:
    suffix = host_of(text.strip().removeprefix("*").removeprefix("."))
    if suffix is None:
        raise InputError(f"{quoted(text)} is not a suffix. Give one such as edu, .ac.uk or example.com.")
    return suffix


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise InputError(otherwise)
