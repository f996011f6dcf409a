"""Makes a site of finished graphs: their data files, the manifest, the pages and what the host needs."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from wholinks.fetch.places import Place
from wholinks.format.layout import FORMAT
from wholinks.format.manifest import Manifest, Release, data_files
from wholinks.graph import Graph
from wholinks.site import Site
from wholinks_build.hosting.profiles import profile_named
from wholinks_build.index.files import IndexFiles
from wholinks_build.options import BuildOptions
from wholinks_build.pages import PageOptions, site_files
from wholinks_build.shards.graph import DataSettings, boot_files, estimated_size, write_graph, write_suffixes
from wholinks_build.site.folder import SiteFolder
from wholinks_build.site.history import History, merge_releases
from wholinks_build.work.stages import Stages
from wholinks_build.work.workers import Workers


class Assembly:
    def __init__(self, folder: SiteFolder, options: BuildOptions) -> None:
        self._folder = folder
        self._options = options
        self._earlier = folder.manifest["releases"] if folder.manifest else []
        self._staged: list[Path] = []
        self.profile = profile_named(options.host or (folder.manifest["profile"] if folder.manifest else "generic"))

    def write_release(
        self, name: str, graphs: list[IndexFiles], rules: list[str], stages: Stages, workers: Workers
    ) -> Release:
        """Its data files go to scratch, until `commit`."""
        sizes = [estimated_size(index) for index in graphs]
        settings = [DataSettings(self.profile.shard_size(size), self.profile.extension) for size in sizes]
        # The estimate is rough, so only what surely will not fit is refused on it.
        files = sum(size // each.shard_size for size, each in zip(sizes, settings, strict=True))
        self._require_room(sum(sizes), files, len(graphs[0].names), margin=1.5)
        entries = []
        for index, each in zip(graphs, settings, strict=True):
            stage = f"data-{index.facts['level']}"
            entries.append(stages.run(stage, partial(write_graph, index, each, workers)))
            self._staged.append(stages.folder / stage)
        suffixes = stages.run("suffixes", partial(write_suffixes, rules, self.profile.extension))
        self._staged.append(stages.folder / "suffixes")
        provenance = graphs[0].facts["provenance"]
        return {
            "name": name,
            "provenance": provenance,
            "graphs": entries,
            "suffixes": suffixes,
            "boot": boot_files(entries, suffixes),
        }

    def history(self, fresh: list[Release], reworked: Sequence[Release] = ()) -> History:
        by_name = {release["name"]: release for release in reworked}
        return merge_releases(
            [by_name.get(release["name"], release) for release in self._earlier], fresh, self._options.keep
        )

    def commit(
        self, fresh: list[Release], reworked: list[Release], withheld: Sequence[str], source: Manifest | None
    ) -> History:
        """`reworked` are earlier releases without the `withheld` hosts. `source` is of the site that was the source."""
        history = self.history(fresh, reworked)
        manifest = self._manifest(history.releases, source)
        if withheld:
            _blank_out(manifest, withheld)
        data = data_files(history.releases).values()
        hosts = max(graph["hosts"] for release in history.releases for graph in release["graphs"])
        self._require_room(sum(file.size for file in data), len(data), hosts)
        self._folder.add_data(self._staged)
        site = Site(f"{self._folder.path.resolve()}/")
        site.use(manifest, Place(site.location))
        pages = dict(site_files(Graph(site), PageOptions(self._options.templates))) | self.profile.files(manifest)
        # What was withheld or removed goes at once.
        self._folder.commit(
            manifest, pages, lambda size, files: not withheld and not history.removed and self.profile.fits(size, files)
        )
        return history

    def _require_room(self, size: int, files: int, hosts: int, margin: float = 1) -> None:
        data_elsewhere = self._setting("data_url", None)
        if not data_elsewhere and not self.profile.fits(int(size / margin), int(files / margin)):
            self.profile.require_room(size, files, hosts)

    def _setting(self, name: str, source: Manifest | None) -> str:
        for value in (
            getattr(self._options, name),
            *(known.get(name) for known in (self._folder.manifest, source) if known),
        ):
            if value is not None:
                return str(value)
        return ""

    def _manifest(self, releases: list[Release], source: Manifest | None) -> Manifest:
        return {
            "wholinks": FORMAT,
            "title": self._setting("title", source) or "Who links here",
            "description": self._setting("description", source),
            "creator": self._setting("creator", source),
            "license": self._setting("license", source),
            "base_url": self._setting("base_url", None),
            "data_url": self._setting("data_url", None),
            "profile": self.profile.name,
            "releases": releases,
        }


def _blank_out(manifest: Manifest, withheld: Sequence[str]) -> None:
    """Crawlers name their files after a host, and a release is named after its files."""
    blank = partial(re.compile("|".join(map(re.escape, withheld)), re.I).sub, "withheld")
    names: list[str] = []
    for release in manifest["releases"]:
        name = blank(release["name"])
        release["name"] = name if name not in names else f"{name}-{len(names)}"
        names.append(release["name"])
        provenance = release["provenance"]
        for source in provenance["sources"]:
            source["name"] = blank(source["name"])
        if "skipped" in provenance:
            provenance["skipped"] = list(map(blank, provenance["skipped"]))
