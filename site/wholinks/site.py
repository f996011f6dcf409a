"""A site, opened without I/O. Each method is a plan: a driver serves its requests."""

from collections.abc import Callable
from typing import TypeVar

from wholinks.engine.answer import Answer
from wholinks.engine.asking import Listing, begin, page
from wholinks.engine.inquiry import Graphs
from wholinks.engine.question import Question
from wholinks.errors import InputError, quoted
from wholinks.fetch.fetcher import Fetcher
from wholinks.fetch.places import Place, is_url
from wholinks.fetch.protocol import Plan, Request
from wholinks.fetch.query import Query
from wholinks.fetch.replies import GoneError
from wholinks.fetch.zipped import open_zip, read_part
from wholinks.format.layout import MANIFEST
from wholinks.format.manifest import LARGEST_MANIFEST, Manifest, Release, data_files, parse_manifest
from wholinks.graph.graph import Graph
from wholinks.questions.diff import begin_diff

T = TypeVar("T")

_MOST_RELOADS = 5


class Site:
    manifest: Manifest
    data: Place
    """Where the data files lie."""

    def __init__(self, location: str, zipped: bool = False, fetcher: Fetcher | None = None) -> None:
        """`location` is a ZIP, or else what a file's name is appended to: a folder or URL with its last slash."""
        self.location = location
        self.fetcher = fetcher or Fetcher()
        self._zipped = zipped
        self._graphs: dict[str, Graphs] = {}
        self._booted: set[str] = set()

    def open(self) -> Plan[None]:
        """Read the manifest, also again."""
        if self._zipped:
            home = yield from open_zip(self.fetcher, self.location)
            home.locate(MANIFEST)
            assert home.members is not None
            text = yield from read_part(self.fetcher, self.location, *home.members[MANIFEST])
            manifest = parse_manifest(text, home.describe(MANIFEST))
        else:
            home, where = Place(self.location), self.location + MANIFEST
            request = Request(where, 0, None, LARGEST_MANIFEST, fresh=True)
            manifest = yield from self.fetcher.read(request, where, lambda text: parse_manifest(text, where))
        # A folder or a ZIP holds its own data, wherever the page expects it.
        elsewhere = manifest["data_url"] and is_url(self.location) and not self._zipped
        self.use(manifest, Place(manifest["data_url"]) if elsewhere else home)

    def use(self, manifest: Manifest, data: Place) -> None:
        self.manifest = manifest
        self.data = data
        self._graphs.clear()
        self._booted.clear()
        self.fetcher.unpin()

    def release(self, name: str | None = None) -> Release:
        """The release of that name, or the newest."""
        releases = self.manifest["releases"]
        for release in releases:
            if name in (None, release["name"]):
                return release
        known = ", ".join(quoted(release["name"]) for release in releases)
        raise InputError(f"This site has no release called {quoted(name)}. It has {known}.")

    def graphs(self, release: str | None = None) -> Graphs:
        found = self.release(release)
        if found["name"] not in self._graphs:
            self._graphs[found["name"]] = self.graphs_of(found)
        return self._graphs[found["name"]]

    def graphs_of(self, release: Release) -> Graphs:
        """Of any release whose data lies here, whatever the manifest calls it."""
        return {entry["level"]: Graph(self.data, release, entry) for entry in release["graphs"]}

    def boot(self, release: str | None = None) -> Plan[None]:
        """Load a release's boot files, in one round, unless that has been done."""
        found = self.release(release)
        if found["name"] not in self._booted:
            files = data_files([found])
            yield from self.fetcher.pin(self.data, [files[name] for name in found["boot"]])
            self._booted.add(found["name"])

    def ask(self, query: Callable[[Graphs], Query[T]], release: str | None = None) -> Plan[T]:
        """Run a query on a release's graphs. If the site was rebuilt meanwhile, it runs again on the new build."""
        reloads = 0
        while True:
            manifest = self.manifest
            try:
                yield from self.boot(release)
                return (yield from self.fetcher.run(query(self.graphs(release))))
            except GoneError:
                yield from self.open()
                reloads += 1
                if self.manifest == manifest or reloads == _MOST_RELOADS:
                    raise

    def answer(self, question: Question, older: "tuple[Site, str | None] | None" = None) -> Plan[Answer]:
        """One page. A `diff` compares with `older`, a site and its release; by default, with the release before."""
        return self.ask(lambda graphs: page(self._begin(graphs, question, older)), question.release)

    def listing(self, question: Question, older: "tuple[Site, str | None] | None" = None) -> Plan[Listing]:
        """An answer to stream. Run each `listing.next_batch(most)` through `fetcher.run`."""
        return self.ask(lambda graphs: self._begin(graphs, question, older), question.release)

    def _begin(self, graphs: Graphs, question: Question, older: "tuple[Site, str | None] | None") -> Query[Listing]:
        if question.kind != "diff":
            return begin(graphs, question)
        if older is None:
            releases = self.manifest["releases"]
            earlier = releases[releases.index(self.release(question.release)) + 1 :]
            if not earlier:
                raise InputError(
                    "This site has no earlier release to compare with. Build one into it under another --release."
                )
            older = (self, earlier[0]["name"])
        return begin_diff(older[0].graphs(older[1]), graphs, question)
