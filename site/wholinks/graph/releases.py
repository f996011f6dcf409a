"""A site's releases, each with its graphs."""

from functools import cached_property

from wholinks.errors import InputError, quoted
from wholinks.fetch.places import Place
from wholinks.format.dates import release_date
from wholinks.format.manifest import Manifest, Release, withholds
from wholinks.graph.graph import Graph
from wholinks.provenance import Level


class Releases:
    def __init__(self, manifest: Manifest, place: Place) -> None:
        self.manifest = manifest
        self.place = place
        """Where the data files lie."""
        self.names = [release["name"] for release in manifest["releases"]]
        """The newest first."""
        self.watched = {each["site"]: each["rivals"] for each in manifest.get("watch", ())}
        """The rivals of each watched site."""
        self._opened: dict[str, OpenRelease] = {}

    def open(self, name: str | None = None) -> OpenRelease:
        """The release of that name, or the newest."""
        name = self.names[0] if name is None else name
        if name not in self.names:
            known = ", ".join(map(quoted, self.names))
            raise InputError(f"This site has no release called {quoted(name)}. It has {known}.")
        if name not in self._opened:
            self._opened[name] = OpenRelease(self, self.manifest["releases"][self.names.index(name)])
        return self._opened[name]

    def with_level(self, level: Level) -> list[OpenRelease]:
        """The releases that have a graph of that level, the oldest first."""
        return [release for release in map(self.open, reversed(self.names)) if level in release.graphs]


class OpenRelease:
    def __init__(self, site: Releases, entry: Release) -> None:
        self.site = site
        self.entry = entry
        self.name = entry["name"]
        self.graphs: dict[Level, Graph] = {graph["level"]: Graph(site.place, entry, graph) for graph in entry["graphs"]}
        self.first = next(iter(self.graphs.values()))
        """The graph of hosts, if there is one."""

    @cached_property
    def date(self) -> str | None:
        return release_date(self.entry)

    def earlier(self) -> list[str]:
        """The names of the releases before it, the newest first."""
        return self.site.names[self.site.names.index(self.name) + 1 :]

    def to_compare_with(self, name: str | None = None) -> OpenRelease:
        """The release of that name, or else the one before this."""
        if name is None and not self.earlier():
            raise InputError("This site has no earlier release to compare with.")
        return self.site.open(self.earlier()[0] if name is None else name)


def withhold_alike(one: OpenRelease, other: OpenRelease) -> bool:
    """Otherwise the hosts that one withholds would pass for changes."""
    return withholds([one.entry]) == withholds([other.entry])
