"""The next state of a published site. A release of Common Crawl is read only if the site lacks something of it."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from wholinks.errors import DataError, InputError
from wholinks.format.manifest import GraphEntry, Manifest, Release
from wholinks.names import is_under
from wholinks.provenance import LEVELS
from wholinks_build.building import build_site
from wholinks_build.derive.withheld import Withheld
from wholinks_build.options import BuildOptions
from wholinks_build.output.options import SiteOptions
from wholinks_build.output.settings import settings_for, settings_of
from wholinks_build.prerender.templates import Templates
from wholinks_build.project.published import restore
from wholinks_build.sources.commoncrawl.download import PREFIX, newest_releases, require_ranks
from wholinks_build.sources.commoncrawl.transfer import MissingError
from wholinks_build.sources.host_list import read_host_list
from wholinks_build.sources.options import Wanted
from wholinks_build.summary import Summary
from wholinks_build.work.folders import user_cache
from wholinks_build.work.progress import say

# The options that a site can take on without its sources.
_WITHOUT_SOURCES = {"watch", "drop", "no_drop", "keep", "memory", "jobs", *(each.name for each in fields(SiteOptions))}


def update_site(sources: Sequence[str], output: str, first_run: bool, **options: Any) -> Summary:
    settings = BuildOptions.of(**options)
    build = partial(build_site, public_log=True)
    if not settings.site.base_url:
        raise InputError("Say where the site is published, with --base-url or the key base-url.")
    site = restore(settings.site.base_url, Path(output), first_run)
    if len(sources) > 1 or not sources[0].startswith(PREFIX):
        return build(sources, output, **options)
    asked = sources[0].removeprefix(PREFIX)
    releases = site["releases"] if site else []
    for name in _newest(settings, releases) if asked == "latest" else [asked]:
        held = next((each for each in releases if each["provenance"].get("commoncrawl") == name), None)
        if site and held and _suffices(held, site, settings):
            say(f"{name} is in the site already, so it is not downloaded.")
            return build(output, output, **{key: options[key] for key in options.keys() & _WITHOUT_SOURCES})
        if held:
            say(f"{name} is in the site, but the project now asks for more of it.")
            return build(PREFIX + name, output, **{**options, "release": held["name"]})
        try:
            if asked == "latest":
                _require_ranks(name, site, settings)
            return build(PREFIX + name, output, **options)
        except MissingError as error:
            if asked != "latest":
                raise
            say(f"{name} is listed but not all there yet. {error}")
    raise DataError("None of Common Crawl's newest releases can be fetched. Try again later.")


def _require_ranks(name: str, site: Manifest | None, settings: BuildOptions) -> None:
    """Without them the release would need the whole graph, and stay in the history in another order than the rest."""
    kept = settings_for(site, settings.level, settings.rank_by, Templates())
    wanted = Wanted(kept.get("level"), kept.get("rank_by"), settings.mirror)
    if wanted.given_ranks:
        require_ranks(name, wanted, _cache(settings))


def _cache(settings: BuildOptions) -> Path:
    return settings.cache or user_cache() / "commoncrawl"


def _newest(settings: BuildOptions, releases: Sequence[Release]) -> list[str]:
    try:
        return newest_releases(Wanted(mirror=settings.mirror), _cache(settings))
    except (MissingError, DataError) as error:
        # That server is often down, and a take-down must not wait for it.
        if releases and (name := releases[0]["provenance"].get("commoncrawl")):
            say(f"{error} So no newer release than {name} is looked for.")
            return [name]
        raise DataError(f"{error} Or name a release as {PREFIX}ID, which needs no list of them.") from None


def _suffices(release: Release, site: Manifest, settings: BuildOptions) -> bool:
    """Whether it has the levels, the ranking and the hosts that the project asks for."""
    kept = settings_of(site)
    if settings.rank_by not in (None, kept.get("rank_by", "")):
        return False
    level = settings.level or kept.get("level", "both")
    graphs: Mapping[str, GraphEntry] = {graph["level"]: graph for graph in release["graphs"]}
    return all(
        each in graphs and _has_the_hosts(graphs[each], settings) for each in (LEVELS if level == "both" else [level])
    )


def _has_the_hosts(graph: GraphEntry, settings: BuildOptions) -> bool:
    cut = graph.get("cut")
    if settings.around:
        wanted = read_host_list(settings.around) if isinstance(settings.around, Path) else settings.around
        withheld = Withheld(read_host_list(settings.drop)).sites if settings.drop else []
        return cut is not None and all(is_under(host, (*cut.get("sites", ()), *withheld)) for host in wanted)
    if cut is None:
        return settings.top is None or graph["hosts"] <= settings.top
    return cut["kind"] == "top" and graph["hosts"] == settings.top
