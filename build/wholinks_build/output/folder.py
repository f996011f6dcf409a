"""A site's folder. A ledger lists the files that are ours, and only those are ever replaced or deleted."""

import json
from binascii import crc32
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from wholinks.errors import DataError, InputError
from wholinks.format.layout import LEDGER, MANIFEST
from wholinks.format.manifest import Manifest, data_files, dump_manifest, parse_manifest
from wholinks_build.work.files import draft_name, flush, link_or_copy, replacing, write_whole
from wholinks_build.work.folders import INNER_SCRATCH
from wholinks_build.work.progress import say

# Disks take many flushes at once about as quickly as one.
_WRITERS = 16


def is_immutable(name: str) -> bool:
    """Such a file's name comes from its content, so it may be cached for good."""
    return name.startswith(("data/", "runtime/"))


def is_plain_name(name: object) -> bool:
    """A relative name that stays inside its folder."""
    return isinstance(name, str) and not {"", ".", ".."} & set(name.split("/")) and not {"\\", ":", "\0"} & set(name)


@dataclass
class Ledger:
    current: set[str] = field(default_factory=set)
    """The files of the site as it is."""
    retired: set[str] = field(default_factory=set)
    """Others of ours: those of the build before, or of one that was killed."""
    checksums: dict[str, int] = field(default_factory=dict)
    """The CRC-32 of the pages and the runtime. The manifest has those of the data."""

    @property
    def ours(self) -> set[str]:
        return self.current | self.retired

    def claim(self, names: Iterable[str]) -> None:
        """Record files before they are written, so that a kill leaves none that is not known as ours."""
        self.retired |= set(names) - self.current

    def dump(self) -> bytes:
        fields = {"current": sorted(self.current), "retired": sorted(self.retired), "crc32": self.checksums}
        compact = partial(json.dumps, sort_keys=True, separators=(",", ":"))
        return compact({**fields, "checksum": crc32(compact(fields).encode())}).encode()

    @classmethod
    def parse(cls, text: bytes, where: object) -> Ledger:
        try:
            found = json.loads(text)
            ledger = cls(set(found["current"]), set(found["retired"]), dict(found["crc32"]))
            names_are_plain = all(map(is_plain_name, ledger.ours | ledger.checksums.keys()))
            if not names_are_plain or json.loads(ledger.dump()) != found:
                raise ValueError
        except ValueError, KeyError, TypeError, RecursionError:
            raise DataError(
                f"{where} is damaged, so it is not known which files are the site's. Start in a new folder."
            ) from None
        return ledger


class SiteFolder:
    """Hold `locked(path)` while using one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest: Manifest | None = None
        self._ledger = Ledger()
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Give a folder for the site.")
        if (path / LEDGER).exists():
            self._ledger = Ledger.parse((path / LEDGER).read_bytes(), path / LEDGER)
        elif not (path / MANIFEST).exists() and not _is_empty(path):
            raise InputError(f"{path} is not empty and is not a wholinks site. Give a new or empty folder.")
        if (path / MANIFEST).exists():
            self.manifest = parse_manifest((path / MANIFEST).read_bytes(), str(path / MANIFEST))
            self._ledger.current |= data_files(self.manifest["releases"]).keys()

    def files(self) -> list[str]:
        """Those of ours that are there."""
        return [name for name in self._ledger.ours if (self.path / name).exists()]

    @contextmanager
    def adding_data(self, files: Mapping[str, Path]) -> Iterator[None]:
        """Bring in data files from scratch, which stays whole for a run that has to go on. No reader knows of them.

        They can be read within the block, and are on the disk after it, so that no manifest gets there before them.
        """
        self._claim(files)
        for name in files:
            if (self.path / name).exists():
                flush(files[name])  # The manifest may name the file that it replaces.
        self._write_all(files, lambda name, draft: link_or_copy(files[name], draft))
        with ThreadPoolExecutor(_WRITERS) as threads:
            flushed = threads.map(flush, [*(self.path / name for name in files), *self._folders_of(files)])
            yield
            list(flushed)

    def commit(self, manifest: Manifest, pages: Mapping[str, bytes], may_retire: Callable[[int, int], bool]) -> None:
        """Write the pages and then the manifest.

        The data and runtime of the build before stay until the next one, for readers that have them open,
        if `may_retire` accepts the bytes and files that the folder then holds.
        """
        ours = self._ledger.ours
        theirs = {name for name in pages.keys() - ours if not is_immutable(name) and (self.path / name).exists()}
        for name in sorted(theirs):
            say(f"Kept {self.path / name}, which wholinks did not write.")
        self._claim(pages.keys() - theirs)
        # A page comes after its runtime.
        for immutable in (True, False):
            names = [name for name in pages.keys() - theirs if is_immutable(name) == immutable]
            self._write_all(names, lambda name, draft: draft.write_bytes(pages[name]))
        write_whole(self.path / MANIFEST, dump_manifest(manifest), locked=True)

        current = (pages.keys() - theirs) | data_files(manifest["releases"]).keys()
        retired = {
            name for name in self._ledger.current - current if is_immutable(name) and (self.path / name).exists()
        }
        if retired and not may_retire(
            sum((self.path / name).stat().st_size for name in current | retired), len(current | retired)
        ):
            retired = set()
        for name in self._ledger.ours - current - retired:
            self._remove(name)
        checksums = {name: crc32(pages[name]) for name in pages.keys() - theirs}
        self.manifest, self._ledger = manifest, Ledger(current, retired, checksums)
        write_whole(self.path / LEDGER, self._ledger.dump(), locked=True)

    def _claim(self, names: Iterable[str]) -> None:
        self._ledger.claim(names)
        write_whole(self.path / LEDGER, self._ledger.dump(), locked=True)

    def _write_all(self, names: Collection[str], write: Callable[[str, Path], object]) -> None:
        """It does not wait for the disk. Any build writes the pages again, and flushing them all takes a second."""
        for folder in self._folders_of(names):
            folder.mkdir(parents=True, exist_ok=True)
        for name in sorted(names):
            with replacing(self.path / name, locked=True, durable=False) as draft:
                write(name, draft)

    def _folders_of(self, names: Iterable[str]) -> set[Path]:
        one_in_each = {name.rpartition("/")[0]: name for name in names}.values()
        return {self.path / parent for name in one_in_each for parent in PurePosixPath(name).parents}

    def _remove(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)
        draft_name(self.path / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in PurePosixPath(name).parents[:-1]:
                (self.path / parent).rmdir()


def _is_empty(path: Path) -> bool:
    """But for what a first build leaves if it is killed at once."""
    return not path.exists() or set(path.iterdir()) <= {draft_name(path / LEDGER), path / INNER_SCRATCH}
