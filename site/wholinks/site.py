"""A site, opened without I/O. Each method is a plan: a driver serves its requests."""

from collections.abc import Callable, Generator

from wholinks.engine.answer import Answer
from wholinks.engine.asking import Listing, begin
from wholinks.engine.question import Question
from wholinks.fetch.fetcher import Fetcher
from wholinks.fetch.places import Place, is_url
from wholinks.fetch.protocol import Plan, Reply, Request
from wholinks.fetch.query import Query
from wholinks.fetch.replies import GoneError
from wholinks.fetch.zipped import open_zip, read_part
from wholinks.format.layout import MANIFEST
from wholinks.format.manifest import LARGEST_MANIFEST, Manifest, data_files, parse_manifest
from wholinks.graph.releases import OpenRelease, Releases
from wholinks.graph.rows import Rows

# A plan that also yields pieces of text.
type Export[T] = Generator[list[Request] | str, list[Reply], T]

_MOST_RELOADS = 5
_ROWS_A_PIECE = 1 << 13


class Site:
    releases: Releases

    def __init__(self, location: str, zipped: bool = False) -> None:
        """`location` is a ZIP, or else what a file's name is appended to: a folder or URL with its last slash."""
        self.location = location
        self.fetcher = Fetcher()
        self.is_open = False
        self._zipped = zipped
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
        self.releases = Releases(manifest, data)
        self.is_open = True
        self._booted.clear()
        self.fetcher.unpin()

    def boot(self, release: OpenRelease) -> Plan[None]:
        """Load a release's boot files, in one round, unless that has been done."""
        if release.name not in self._booted:
            files = data_files([release.entry])
            yield from self.fetcher.pin(self.releases.place, [files[name] for name in release.entry["boot"]])
            self._booted.add(release.name)

    def ask[T](self, query: Callable[[OpenRelease], Query[T]], name: str | None = None) -> Plan[T]:
        """Run a query on a release. If the site was rebuilt meanwhile, it runs again on the new build."""
        reloads = 0
        while True:
            release = self.releases.open(name)
            try:
                yield from self.boot(release)
                return (yield from self.fetcher.run(query(release)))
            except GoneError:
                yield from self.open()
                reloads += 1
                if self.releases.manifest == release.site.manifest or reloads == _MOST_RELOADS:
                    raise

    def export(self, question: Question, style: str, rows_a_batch: int) -> Export[Answer]:
        """An answer of any length as text. What is returned has the total and the notes, and no rows."""
        from wholinks.writers import Writer  # Few visits to the page need it, and all would wait for it.

        def first_batch(release: OpenRelease) -> Query[tuple[Listing, Writer, Rows]]:
            listing = yield from begin(release, question)
            return listing, Writer(listing.answer, style), (yield from listing.next_batch(rows_a_batch))

        # Nothing is written before the first rows are in hand, so that a failure cannot pass for an empty list.
        listing, writer, rows = yield from self.ask(first_batch, question.release)
        yield writer.opening()
        while rows:
            for start in range(0, len(rows), _ROWS_A_PIECE):
                yield writer.rows(rows[start : start + _ROWS_A_PIECE])
            del rows
            rows = yield from self.fetcher.run(listing.next_batch(rows_a_batch))
        yield writer.closing()
        return listing.answer
