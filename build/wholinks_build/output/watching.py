"""Which sites a site watches, from one build to the next."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from wholinks.errors import InputError
from wholinks.format.dates import release_date
from wholinks.format.manifest import MOST_RIVALS, MOST_WATCHED, Manifest, Release, Watched
from wholinks.names import is_under
from wholinks.suffixes import domain_of, site_of, without_www
from wholinks.typed import require_host
from wholinks_build.derive.suffix_list import rule_set, suffix_rules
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

    def sites(self, earlier: Iterable[Manifest | None]) -> dict[str, list[str]] | None:
        """Those of --watch, or else those that were watched before, each with its rivals."""
        if self.given is not None:
            return self.given
        return next((_sites_of(each) for each in earlier if each and "watch" in each), None)

    def record(
        self, manifest: Manifest, earlier: Iterable[Manifest | None], around: Sequence[str], withheld: Withheld | None
    ) -> list[str]:
        """Sets the manifest's `watch`, and gives notes. --watch replaces the earlier list, and --around adds to it."""
        known, newest = self.sites(earlier), manifest["releases"][0]
        if known is None and not around:
            return []
        sites = dict(known or {})
        if self.given is None:
            # At the domain level, --around means the domain of each host.
            domains = parts_of_domains(around, _has_icann_domains(newest)) if _has_only_domains(newest) else {}
            for site in filter(_fits_a_path, (_site(domains.get(host, host)) for host in around)):
                sites.setdefault(site, [])
        watched = without_withheld([{"site": site, "rivals": rivals} for site, rivals in sites.items()], withheld)
        manifest["watch"] = watched[:MOST_WATCHED]
        if len(watched) > MOST_WATCHED:
            return [f"Only the first {MOST_WATCHED} of {len(watched):,} sites are watched. --watch chooses which."]
        if not watched:
            return []
        name = watched[0]["site"] if len(watched) == 1 else "NAME"
        return [f"Watched sites: {len(watched)}. The report, feed and badge are in watch/{name}/."]


def parts_of_domains(hosts: Iterable[str], of_common_crawl: bool) -> dict[str, str]:
    """Each with the domain that it is only a part of. For Common Crawl, someone.blogspot.com is one of blogspot.com."""
    rules = frozenset(suffix_rules(private=not of_common_crawl))
    domains = {host: domain_of(host, rules) for host in hosts}
    return {host: domain for host, domain in domains.items() if domain and domain not in (host, without_www(host))}


def require_domains(
    sites: Mapping[str, Sequence[str]],
    of_common_crawl: bool,
    where: str = "The list of watched sites",
    fix: str = "Build with --level both",
) -> None:
    """For a graph of domains alone, where a badge or a CSV file could not say whose linkers it has."""
    for site, domain in parts_of_domains(with_rivals(sites), of_common_crawl).items():
        raise InputError(
            f"{where} has {site}, and at the domain level that would be all of {domain}. {fix}, or list {domain}."
        )


def require_watchable(manifest: Manifest) -> None:
    """Only a finished release tells for certain which levels it has, and by which rules it was folded."""
    newest = manifest["releases"][0]
    if _has_only_domains(newest):
        require_domains(_sites_of(manifest), _has_icann_domains(newest))


def with_rivals(sites: Mapping[str, Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(chain(sites, *sites.values())))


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
    return set(with_rivals(_sites_of(manifest)))


def _sites_of(manifest: Manifest) -> dict[str, list[str]]:
    return {each["site"]: each["rivals"] for each in manifest.get("watch", ())}


def _has_only_domains(release: Release) -> bool:
    return all(graph["level"] == "domain" for graph in release["graphs"])


def _has_icann_domains(release: Release) -> bool:
    return release["provenance"].get("icann_domains", False)


def _site(text: str) -> str:
    return site_of(require_host(text), rule_set())


def _fits_a_path(site: str) -> bool:
    return ":" not in site
