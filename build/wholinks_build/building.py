"""The two builds: sources to an index, and sources to a site."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from wholinks.errors import DataError, InputError
from wholinks.format.manifest import has_evidence, takes_down, withholds
from wholinks.reader import SiteReader
from wholinks_build.csr.files import IndexFiles, is_index
from wholinks_build.csr.install import install_index, require_room_for_index
from wholinks_build.derive.suffix_list import suffix_rules_for
from wholinks_build.job import Location, as_texts, start_job
from wholinks_build.options import BuildOptions
from wholinks_build.output.assembly import install_site
from wholinks_build.output.folder import SiteFolder
from wholinks_build.output.history import Asked, evidence_is_gone, merge_releases
from wholinks_build.output.profiles import profile_named
from wholinks_build.output.releases import ReleaseWriter, read_evidence, read_release
from wholinks_build.output.settings import blank_manifest, require_drop_list, settings_for, settings_of, templates_for
from wholinks_build.output.watching import WatchList, feed_notes, require_domains, require_watchable
from wholinks_build.sources.options import names_common_crawl
from wholinks_build.summary import Summary
from wholinks_build.work.folders import locked
lazy from wholinks_build.evidence.attaching import with_evidence


def build_index(sources: Location | Sequence[Location], output: Location, **options: Any) -> Summary:
    """Sources to the CSR files and ranks in the folder `output`. The options are the command line's."""
    settings, output = BuildOptions.of(**options), Path(output)
    if settings.level == "both":
        raise InputError("An index holds one level. Give --level host or --level domain.")
    if settings.reading.split_by:
        raise InputError(
            "An index holds one graph. Give --split-by to `build`, or pick dates with --since and --until."
        )
    with locked(output):
        require_room_for_index(output)
        was_withholding, had_evidence = _earlier_index(output)
        if was_withholding:
            require_drop_list(output, settings.drop, settings.no_drop)
        with start_job(sources, output, settings) as job:
            if site := job.sources.lone_site:
                release = site.open_release().entry
                indexes, rules = read_release(
                    site, release, job.stages, job.workers, settings.rank_by or None, job.shaping
                )
                batches = read_evidence(site, release, job.stages, job.workers) if settings.reading.evidence else []
            else:
                index, batches = job.read()
                indexes, rules = {index.facts["level"]: index}, suffix_rules_for(index.facts["provenance"])
            shaping = replace(job.shaping, level=settings.level or next(iter(indexes)))
            (index,) = shaping.apply(indexes, rules, job.stages.within("shaped"), job.workers)
            evidence = job.evidence_for([index], batches, rules)
            index = job.stages.run("finished", partial(with_evidence, index, evidence, job.workers))
            install_index(index.folder, output)
            notes = [*shaping.notes, *job.evidence_notes(index.has_evidence)]
            if had_evidence and not index.has_evidence:
                notes.append(evidence_is_gone(str(output)))
            notes += shaping.withheld.notes() if shaping.withheld else ()
            return Summary.of_index(output, index, notes, shaping.among_neighbours)


def build_site(sources: Location | Sequence[Location], output: Location, **options: Any) -> Summary:
    """Sources to a site in the folder `output`, or to one more release of the site there."""
    settings, output = BuildOptions.of(**options), Path(output)
    watch = WatchList.read(settings.watch)
    with locked(output):
        folder = SiteFolder(output)
        earlier = folder.manifest["releases"] if folder.manifest else []
        if withholds(earlier):
            require_drop_list(output, settings.drop, settings.no_drop)
        templates = templates_for(settings.site.templates, folder.manifest, output)
        kept = settings_for(folder.manifest, settings.level, settings.rank_by, templates)
        if kept.get("level") == "domain":
            require_domains(watch.sites([folder.manifest]) or {}, names_common_crawl(as_texts(sources)))
        profile = profile_named(blank_manifest(settings.site, kept, folder.manifest, None)["profile"])
        with start_job(sources, output, settings, kept, profile.name) as job:
            notes, withheld, source = job.shaping.notes, job.shaping.withheld, job.sources.lone_site
            if source and not folder.manifest:
                kept = settings_for(source.manifest, settings.level, settings.rank_by, templates)
                if "templates" in settings_of(source.manifest) and not templates.own:
                    notes.append(
                        "The source has its own templates, which are never taken over. --templates gives some."
                    )
            manifest = blank_manifest(settings.site, kept, folder.manifest, source.manifest if source else None)

            writer = ReleaseWriter(profile, job.workers, limited=not manifest["data_url"])
            in_place = source is not None and os.path.realpath(source.location) == os.path.realpath(output)
            fresh = job.copy_releases(source, writer, in_place) if source else job.new_releases(writer)
            notes += job.evidence_notes(any(map(has_evidence, fresh)))
            if settings.site.replay_url and not any(map(has_evidence, [*earlier, *fresh])):
                notes.append("--replay-url is for the pages that --evidence keeps, and this site has none.")
            named = [release["name"] for release in fresh] if in_place or settings.release else []
            history = merge_releases(earlier, fresh, Asked(settings.keep, named, from_sources=not source), withheld)
            manifest["releases"] = history.releases
            before = [folder.manifest, source.manifest if source else None]
            notes += watch.record(manifest, before, job.shaping.around, withheld)
            require_watchable(manifest)
            notes += feed_notes(manifest)
            if withheld:
                if history.kept:
                    writer.withhold(SiteReader.open(output), history, history.kept, withheld, job.stages)
                notes += withheld.notes(manifest, named=not settings.public_log)

            # What was withheld or removed goes at once.
            spare_old_data = not takes_down(earlier, history.releases) and not history.removed
            staged = writer.files_of(history.releases)
            install_site(folder, manifest, staged, templates, withheld, spare_old_data, job.workers)
            return Summary.of_site(output, history, fresh[0], notes + templates.notes(), job.shaping.among_neighbours)


def _earlier_index(folder: Path) -> tuple[bool, bool]:
    """Whether the folder holds an index that withholds hosts, and whether one with evidence."""
    with suppress(DataError):  # Building it again is how a damaged index is mended.
        if is_index(folder):
            index = IndexFiles.open(folder)
            return index.facts["provenance"].get("withholds", False), index.has_evidence
    return False, False
