"""Which sites a site watches, from one build to the next."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wholinks.errors import InputError
from wholinks.format.dates import release_date
from wholinks.format.manifest import MOST_RIVALS, MOST_WATCHED, Manifest, Watched
from wholinks.names import is_under
from wholinks.suffixes import site_of
from wholinks.typed import require_host
from wholinks_build.derive.suffix_list import rule_set
from wholinks_build.derive.withheld import Withheld
from wholinks_build.sources.host_list import read_host_list


@dataclass(frozen=True)
class WatchList:
    given: dict[str, list[str]] | None
    """Each site of --watch with its rivals. None without that option."""

    @classmethod
    def read(cls, watch: Path | Mapping[str, Sequence[str]] | None) -> WatchList:
        if watch is None:
            return cls(None)
        listed = dict.fromkeys(read_host_list(watch), ()) if isinstance(watch, Path) else watch
        where = str(watch) if isinstance(watch, Path) else "The list of watched sites"
        given: dict[str, list[str]] = {}
        for entry, rivals in listed.items():
            site = _site(entry)
            if not _fits_a_path(site):
                raise InputError(f"{where} has {site}, and an IPv6 address cannot be watched. Take it out.")
            names = [*given.get(site, ()), *map(_site, [rivals] if isinstance(rivals, str) else rivals)]
            given[site] = [rival for rival in dict.fromkeys(names) if rival != site]
            if len(given[site]) > MOST_RIVALS:
                raise InputError(f"{site} has {len(given[site]):,} rivals, and the limit is {MOST_RIVALS}.")
        if len(given) > MOST_WATCHED:
            raise InputError(f"{where} has {len(given):,} sites, and at most {MOST_WATCHED} can be watched.")
        return cls(given)

    def record(
        self, manifest: Manifest, earlier: Iterable[Manifest | None], around: Sequence[str], withheld: Withheld | None
    ) -> list[str]:
        """Sets the manifest's `watch`, and gives notes. --watch replaces the earlier list, and --around adds to it."""
        kept = next((each["watch"] for each in earlier if each and "watch" in each), None)
        sites = self.given
        if sites is None:
            if kept is None and not around:
                return []
            sites = {each["site"]: each["rivals"] for each in kept or ()}
            for site in filter(_fits_a_path, map(_site, around)):
                sites.setdefault(site, [])
        watched = without_withheld([{"site": site, "rivals": rivals} for site, rivals in sites.items()], withheld)
        manifest["watch"] = watched[:MOST_WATCHED]
        if len(watched) > MOST_WATCHED:
            return [f"Only the first {MOST_WATCHED} of {len(watched):,} sites are watched. --watch chooses which."]
        if not watched:
            return []
        name = watched[0]["site"] if len(watched) == 1 else "NAME"
        return [f"Watched sites: {len(watched)}. The report, feed and badge are in watch/{name}/."]


def feed_notes(manifest: Manifest) -> list[str]:
    newest, *older = manifest["releases"]
    if not manifest.get("watch") or not older or release_date(newest):
        return []
    return ["The newest release has no date, so the feeds date its linkers 1970, which some readers hide. Give --date."]


def without_withheld(watched: list[Watched], withheld: Withheld | None) -> list[Watched]:
    hidden = tuple(withheld.sites) if withheld else ()
    return [
        {"site": each["site"], "rivals": [rival for rival in each["rivals"] if not is_under(rival, hidden)]}
        for each in watched
        if not is_under(each["site"], hidden)
    ]


def watched_names(manifest: Manifest) -> set[str]:
    return {name for each in manifest.get("watch", ()) for name in (each["site"], *each["rivals"])}


def _site(text: str) -> str:
    return site_of(require_host(text), rule_set())


def _fits_a_path(site: str) -> bool:
    return ":" not in site
