"""Uploads a site to a bucket, in an order that leaves a whole site answering wherever it is stopped.

The bucket has a ledger as a folder has. A file is listed there before it is sent, and only listed files are deleted.
"""

from binascii import crc32
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from wholinks.errors import DataError, InputError
from wholinks.format.layout import LEDGER, MANIFEST
from wholinks.format.manifest import Manifest, data_files, dump_manifest, parse_manifest, takes_down, withholds
from wholinks.info import size_text
from wholinks.wording import counted
from wholinks_build.derive.withheld import Withheld
from wholinks_build.hosting.bucket import CONNECTIONS, Bucket, OvertakenError
from wholinks_build.hosting.content_types import CONTENT_TYPES
from wholinks_build.hosting.merged import may_watch_withheld, needs_drop_list, open_merged, pages_for
from wholinks_build.output.folder import Ledger, is_immutable
from wholinks_build.output.history import Asked, History, merge_releases
from wholinks_build.output.profiles import IMMUTABLE, profile_named
from wholinks_build.output.releases import ReleaseWriter
from wholinks_build.output.settings import require_drop_list, templates_for
from wholinks_build.output.watching import require_watchable, without_withheld
from wholinks_build.prerender.addresses import with_earlier_addresses
from wholinks_build.sources.host_list import read_host_list
from wholinks_build.work.folders import locked
from wholinks_build.work.progress import progress, say
from wholinks_build.work.stages import scratch_for
from wholinks_build.work.workers import start_workers


@dataclass(frozen=True)
class Published:
    url: str
    manifest: Manifest
    history: History
    uploaded: dict[str, int]
    """The size of each file that is sent, besides the manifest and the ledger."""
    deleted: list[str]
    dry_run: bool
    notes: list[str]

    def __str__(self) -> str:
        files, size = counted(len(self.uploaded), "file"), size_text(sum(self.uploaded.values()))
        sent, gone = ("Would upload", "delete") if self.dry_run else ("Uploaded", "deleted")
        done = f"{sent} {files} ({size}) to {self.url}, and {gone} {len(self.deleted):,}."
        return "\n".join([*self.notes, done, *(f"  {line}" for line in self.history.lines())])


@dataclass(frozen=True)
class PublishOptions:
    """Each is the command line's option of that name."""

    keep: int | None = None
    dry_run: bool = False
    templates: str | Path | None = None
    drop: Path | None = None
    no_drop: bool = False

    def __post_init__(self) -> None:
        if self.drop and self.no_drop:
            raise InputError("Give --drop or --no-drop, not both.")


def publish(site: Path, bucket: Bucket, **options: Any) -> Published:
    settings = PublishOptions(**options)
    if not (site / MANIFEST).is_file() or not (site / LEDGER).is_file():
        raise InputError(f"{site} is not a site's folder: it lacks {MANIFEST} or {LEDGER}. Unzip a ZIP first.")
    with locked(site), ExitStack() as scratch:
        upload = _Upload(site, bucket, settings, scratch)
        if not settings.dry_run:
            upload.run()
    sizes = {name: upload.size_of(name) for name in upload.missing}
    return Published(bucket.url, upload.manifest, upload.history, sizes, upload.stale, settings.dry_run, upload.notes)


class _Upload:
    """Making one changes neither the folder nor the bucket. It decides all that `run` then does."""

    def __init__(self, site: Path, bucket: Bucket, options: PublishOptions, scratch: ExitStack) -> None:
        self._site, self._bucket = site, bucket
        self.notes: list[str] = []
        local = parse_manifest((site / MANIFEST).read_bytes(), str(site / MANIFEST))
        local_ledger = Ledger.parse((site / LEDGER).read_bytes(), site / LEDGER)
        self._at_hand = {name: site / name for name in data_files(local["releases"])}
        self._checksums = dict(local_ledger.checksums)
        self._pages = {name: self._read(name) for name in local_ledger.current if not name.startswith("data/")}

        self._before = bucket.get(MANIFEST)
        self._stored = stored = bucket.listing()
        published = parse_manifest(self._before[0], bucket.url + MANIFEST) if self._before else None
        earlier = published["releases"] if published else []
        found = bucket.get(LEDGER)
        self._ledger = Ledger.parse(found[0], bucket.url + LEDGER) if found else Ledger()
        earlier_data = data_files(earlier)
        self._ledger.current |= earlier_data.keys()

        withheld = Withheld(read_host_list(options.drop)) if options.drop else None
        asked = Asked(options.keep, [release["name"] for release in local["releases"] if release.get("named")])
        self.history = merge_releases(earlier, local["releases"], asked, withheld)
        if needs_drop_list(earlier, self.history) or (published and may_watch_withheld(published, local)):
            require_drop_list(bucket.url if withholds(earlier) else site, options.drop, options.no_drop)
        self.manifest: Manifest = {**local, "releases": self.history.releases}
        # A folder that says nothing of watching leaves the bucket's watched sites as they are.
        if (watched := local.get("watch", published.get("watch") if published else None)) is not None:
            self.manifest["watch"] = without_withheld(watched, withheld)
            require_watchable(self.manifest)
        if withheld:
            self._withhold(withheld, scratch)
        merged = open_merged(self.manifest, self._at_hand, bucket)
        if self.manifest != local:
            own = open_merged(local, self._at_hand, bucket)
            self._pages = pages_for(merged, own, self._pages, templates_for(options.templates, local, site))
        self._pages = with_earlier_addresses(self._pages, merged, self._ledger.ours & stored.keys(), earlier, withheld)
        self._leave_what_is_theirs()

        self._data = data = data_files(self.history.releases)
        self._checksums |= {name: file.crc32 for name, file in data.items()}
        lacking = {name for name, file in data.items() if name not in stored or stored[name].size != file.size}
        if lost := sorted(lacking - self._at_hand.keys()):
            raise DataError(
                f"{bucket.url}{lost[0]} is missing or cut, and its release is not in {site}. Build that release "
                "again, or remove it with --keep."
            )
        lacking |= {name for name, file in data.items() if earlier_data.get(name, file) != file}
        changed = {name for name, page in self._pages.items() if name not in stored or not stored[name].holds(page)}
        self.missing = sorted(lacking | changed)

        current = data.keys() | self._pages.keys()
        # Old data stays for its readers only if it stays in the folder. What was withheld or removed goes at once.
        spared = set() if self.history.removed or takes_down(earlier, self.history.releases) else local_ledger.retired
        retired = {
            name
            for name in (self._ledger.current - current) & stored.keys()
            if name.startswith("runtime/") or (is_immutable(name) and name in spared)
        }
        self._after = Ledger(current, retired, {name: crc32(page) for name, page in self._pages.items()})
        self.stale = sorted((self._ledger.ours - self._after.ours) & stored.keys())

    def _withhold(self, withheld: Withheld, scratch: ExitStack) -> None:
        """Take the sites out of every release, also of those that only the bucket has."""
        stages = scratch.enter_context(scratch_for(self._site, None))
        writer = ReleaseWriter(profile_named(self.manifest["profile"]), scratch.enter_context(start_workers()), False)
        merged, releases = open_merged(self.manifest, self._at_hand, self._bucket), self.history.releases
        writer.withhold(merged, self.history, [release["name"] for release in releases], withheld, stages)
        self._at_hand |= writer.files_of(releases)
        # Those that the build took out match nothing here, and a job's log may be public.
        self.notes += withheld.notes(self.manifest, named=False)

    def run(self) -> None:
        self._claim()
        self._send([name for name in self.missing if is_immutable(name)], "Uploading data")
        try:
            if self._bucket.get(MANIFEST) != self._before:
                raise OvertakenError(self._bucket.url)
            self._send([name for name in self.missing if not is_immutable(name)], "Uploading pages")
            self._put(MANIFEST, dump_manifest(self.manifest), **_unchanged(self._before))
        except OvertakenError:
            self._claim()  # The other publish has written a ledger without what was sent here.
            raise
        _in_parallel(self._bucket.delete, self.stale, "Deleting old files")
        self._put(LEDGER, self._after.dump())

    def _claim(self) -> None:
        found = self._bucket.get(LEDGER)
        ledger = Ledger.parse(found[0], self._bucket.url + LEDGER) if found else Ledger()
        ledger.claim(self._after.current | self._ledger.ours)
        self._put(LEDGER, ledger.dump(), **_unchanged(found))

    def size_of(self, name: str) -> int:
        return len(self._pages[name]) if name in self._pages else self._data[name].size

    def _leave_what_is_theirs(self) -> None:
        for name in sorted((self._pages.keys() & self._stored.keys()) - self._ledger.ours):
            if is_immutable(name):
                continue
            if name == "index.html":
                raise InputError(
                    f"{self._bucket.url} has an index.html that wholinks did not write. "
                    f"Publish to a folder of its own, such as {self._bucket.url}links."
                )
            say(f"Kept {self._bucket.url}{name}, which wholinks did not write.")
            del self._pages[name]

    def _read(self, name: str) -> bytes:
        path = self._at_hand.get(name, self._site / name)
        if not path.is_file() or self._checksums.get(name) not in (None, crc32(content := path.read_bytes())):
            raise DataError(
                f"{path} is missing, damaged or edited, or a build was interrupted. Nothing that visitors see was "
                "changed. Build the site again; to change its pages, use --templates."
            )
        return content

    def _send(self, names: Collection[str], label: str) -> None:
        def send(name: str) -> None:
            self._put(name, self._pages[name] if name in self._pages else self._read(name))

        _in_parallel(send, names, label)

    def _put(self, name: str, content: bytes, **condition: str) -> None:
        content_type = CONTENT_TYPES.get(PurePosixPath(name).suffix, "application/octet-stream")
        self._bucket.put(name, content, content_type, _cache_control(name), **condition)


def _cache_control(name: str) -> str:
    if name.startswith("data/"):
        # A proxy that compressed the data would break its ranges.
        return f"{IMMUTABLE}, no-transform"
    if is_immutable(name):
        return IMMUTABLE
    return "no-cache"


def _unchanged(read: tuple[bytes, str] | None) -> dict[str, str]:
    """The condition that a file is still as it was read."""
    return {"IfMatch": read[1]} if read else {"IfNoneMatch": "*"}


def _in_parallel(action: Callable[[str], None], names: Collection[str], label: str) -> None:
    """The first failure cancels what has not begun."""
    with ThreadPoolExecutor(CONNECTIONS) as threads, progress(label, len(names)) as bar:
        for _ in threads.map(action, names):
            bar.update()
