"""What a build can be told. The command line imports this, so it imports nothing heavy."""

import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any

from wholinks.backlinks import KINDS, LinkKind
from wholinks.errors import InputError, quoted
from wholinks.format.dates import parse_date
from wholinks.format.manifest import REPLAY_URL, TEXTS
from wholinks.provenance import LEVELS
from wholinks_build.output.options import SiteOptions
from wholinks_build.sources.options import SourceOptions
from wholinks_build.sources.periods import NAME_LENGTH, days_of
from wholinks_build.work.sizes import parse_size


@dataclass(frozen=True)
class BuildOptions:
    """Each is the command line's option of that name. Where a site has a value already, None keeps it."""

    memory: int | None = None
    jobs: int | None = None
    scheduler: str | None = None
    mirror: str | None = None
    cache: Path | None = None
    reading: SourceOptions = field(default_factory=SourceOptions)

    rank_by: str | None = None
    """The empty text goes back to the default."""
    level: str | None = None
    top: int | None = None
    around: Path | Sequence[str] | None = None
    """A file of sites, or the sites themselves."""
    watch: Path | Mapping[str, Sequence[str]] | None = None
    """A file of sites, or each site with its rivals."""
    drop: Path | None = None
    no_drop: bool = False
    public_log: bool = False
    """Set by `update`, whose summary counts the withheld sites and does not name them."""

    release: str | None = None
    date: str | None = None
    keep: int | None = None
    site: SiteOptions = field(default_factory=SiteOptions)

    @classmethod
    def of(cls, **given: Any) -> BuildOptions:
        """From flat keywords, with paths as text and `memory` as a size such as "4GB" too."""
        given = {name: value for name, value in given.items() if value is not None}
        if given.get("watch") == "":
            given["watch"] = {}
        for name in given.keys() & {"around", "watch", "drop", "names", "cache"}:
            if isinstance(given[name], str | PathLike):
                given[name] = Path(given[name])
        for name in given.keys() & {"base_url", "data_url", "mirror"}:
            given[name] = _folder_url(name, given[name])
        if given.get("replay_url"):
            _require_replay_url(given["replay_url"])
        if "kinds" in given:
            given["kinds"] = _kinds(given["kinds"])
        if "date" in given:
            given["date"] = _date(given["date"])
        for name in given.keys() & {"since", "until"}:
            given[name] = _day(name, given[name])
        for name in given.keys() & set(TEXTS):
            _require_text(name, given[name])
        if isinstance(given.get("memory"), str):
            given["memory"] = parse_size(given["memory"])
        for name, group in (("reading", SourceOptions), ("site", SiteOptions)):
            given[name] = group(**{each.name: given.pop(each.name) for each in fields(group) if each.name in given})
        return cls(**given)

    def __post_init__(self) -> None:
        if self.top is not None and self.around:
            raise InputError("--top and --around each choose the hosts to keep. Give one of them.")
        if self.drop and self.no_drop:
            raise InputError("Give --drop or --no-drop, not both.")
        if self.level not in (None, *LEVELS, "both"):
            raise InputError(f"The level is host, domain or both, not {quoted(self.level)}.")
        if self.reading.split_by not in (None, *NAME_LENGTH):
            raise InputError(f"--split-by takes year or month, not {quoted(self.reading.split_by)}.")
        if self.reading.split_by and (self.release or self.date):
            option = "--release" if self.release else "--date"
            raise InputError(f"--split-by names and dates each release by its period. Leave {option} out.")
        for name, count in (("top", self.top), ("keep", self.keep), ("jobs", self.jobs)):
            if count is not None and count < 1:
                raise InputError(f"--{name} must be at least 1.")


def _date(given: object) -> str:
    date = parse_date(str(given).strip())
    if date is None:
        raise InputError(f"--date takes a date such as 2026, 2026-11 or 2026-11-30, not {quoted(given)}.")
    return date


def _day(name: str, given: object) -> datetime.date:
    """A year or a month is taken whole."""
    with suppress(ValueError):
        if period := parse_date(str(given).strip()):
            first, last = days_of(period)
            return first if name == "since" else last
    raise InputError(f"--{name} takes a date such as 2026, 2026-11 or 2026-11-30, not {quoted(given)}.")


def _kinds(given: str | Iterable[str]) -> tuple[LinkKind, ...] | None:
    """None for all of them, which is the default."""
    text = given if isinstance(given, str) else ",".join(map(str, given))
    words = text.lower().replace(",", " ").split()
    unknown = [word for word in words if word not in KINDS]
    if unknown or not words:
        wrong = quoted(unknown[0] if unknown else text)
        raise InputError(f"--kinds takes one or more of {', '.join(KINDS)}, with commas between them, not {wrong}.")
    kinds = tuple(kind for kind in KINDS if kind in words)
    return None if kinds == KINDS else kinds


def _require_text(name: str, text: str) -> None:
    """Python hands over each byte of an argument that it cannot decode as a lone surrogate."""
    if found := re.search("[\ud800-\udfff]", text):
        raise InputError(f"--{name} is not UTF-8, at character {found.start() + 1}. Check your terminal's encoding.")


def _require_replay_url(template: str) -> None:
    if not re.fullmatch(REPLAY_URL, template) or not set(re.findall("{(.*?)}", template)) <= {"timestamp", "url"}:
        raise InputError(
            "--replay-url takes an http or https URL without a password, with {url} and perhaps {timestamp} after its "
            "host, such as https://web.archive.org/web/{timestamp}/{url}"
        )


def _folder_url(name: str, url: str) -> str:
    """With its last slash. The empty text takes a site's setting away."""
    if url and not re.fullmatch(r"https?://[^\s/\\?#@\"'<>;,]+(/[^\s\\?#\"'<>]*)?", url):
        # The URL is not repeated, since it may hold a password.
        raise InputError(
            f"--{name.replace('_', '-')} takes a plain http or https URL, without a password, a query or spaces."
        )
    return url and url.removesuffix("index.html").rstrip("/") + "/"
