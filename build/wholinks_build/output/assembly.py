"""Swaps a finished site into its folder: the data files, the pages, what the host needs, and the manifest."""

from collections.abc import Mapping
from pathlib import Path

from wholinks.format.manifest import Manifest, data_files
from wholinks.reader import SiteReader
from wholinks_build.derive.withheld import Withheld
from wholinks_build.output.folder import SiteFolder
from wholinks_build.output.profiles import profile_named
from wholinks_build.prerender import site_files
from wholinks_build.prerender.addresses import with_earlier_addresses
from wholinks_build.prerender.templates import Templates
from wholinks_build.work.workers import Workers

# With its pages, and with what the tasks before it freed but did not give back.
_MEMORY_FOR_AN_INTERPRETER = 200_000_000


def install_site(
    folder: SiteFolder,
    manifest: Manifest,
    staged: Mapping[str, Path],
    templates: Templates,
    withheld: Withheld | None,
    spare_old_data: bool,
    workers: Workers,
) -> None:
    """`staged` are the new data files. With `spare_old_data`, what they replace stays, if there is room."""
    profile = profile_named(manifest["profile"])
    _require_room(manifest, [])
    earlier = folder.manifest["releases"] if folder.manifest else []
    jobs = workers.jobs if workers.task_memory >= _MEMORY_FOR_AN_INTERPRETER else 1
    with folder.adding_data(staged):
        site = SiteReader.from_manifest(manifest, f"{folder.path.resolve()}/")
        pages = with_earlier_addresses(pages_of(site, templates, jobs), site, folder.files(), earlier, withheld)
    _require_room(manifest, [len(page) for name, page in pages.items() if name.startswith("watch/")])
    if templates.own:
        templates.keep()
    folder.commit(manifest, pages, lambda size, files: spare_old_data and profile.fits(size, files))


def _require_room(manifest: Manifest, watched_sizes: list[int]) -> None:
    """A profile sets room aside for the other pages, but the files of watched sites grow with the data."""
    if not manifest["data_url"]:
        sizes = [*(file.size for file in data_files(manifest["releases"]).values()), *watched_sizes]
        hosts = max(graph["hosts"] for release in manifest["releases"] for graph in release["graphs"])
        profile_named(manifest["profile"]).require_room(sum(sizes), len(sizes), hosts)


def pages_of(site: SiteReader, templates: Templates, jobs: int = 1) -> dict[str, bytes]:
    """Every file but the manifest and the data."""
    profile = profile_named(site.manifest["profile"])
    return dict(site_files(site, templates, profile.page_path, jobs)) | profile.files(site.manifest)
