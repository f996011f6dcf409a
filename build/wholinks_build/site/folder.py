"""A site's folder. A ledger lists the files that are ours, and only those are ever replaced or deleted."""

import json
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from wholinks.errors import DataError, InputError
from wholinks.format.layout import MANIFEST
from wholinks.format.manifest import Manifest, data_files, dump_manifest, parse_manifest
from wholinks_build.work.progress import say
from wholinks_build.work.stages import unfinished_name, write_whole

LEDGER = "wholinks-files.json"


def is_immutable(name: str) -> bool:
    """Such a file's name comes from its content, so it may be cached for good."""
    return name.startswith(("data/", "runtime/"))


def is_plain_name(name: object) -> bool:
    """A relative name that stays inside its folder."""
    return isinstance(name, str) and not {"", ".", ".."} & set(name.split("/")) and not {"\\", ":", "\0"} & set(name)


def dump_ledger(current: Iterable[str], retired: Iterable[str] = ()) -> bytes:
    return json.dumps({"current": sorted(current), "retired": sorted(retired)}, separators=(",", ":")).encode()


def parse_ledger(text: bytes, where: object) -> tuple[set[str], set[str]]:
    """The files of the site as it is, and others of ours: those of the build before, or of one that was killed."""
    try:
        ledger = json.loads(text)
        current, retired = set(ledger["current"]), set(ledger["retired"])
        if not all(map(is_plain_name, current | retired)):
            raise ValueError
    except (ValueError, KeyError, TypeError, RecursionError):
        raise DataError(
            f"{where} is damaged, so it is not known which files are the site's. Build into a new folder."
        ) from None
    return current, retired


class SiteFolder:
    """Hold `locked(path)` while using one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest: Manifest | None = None
        self._current: set[str] = set()
        self._retired: set[str] = set()
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Give a folder for the site.")
        if (path / LEDGER).exists():
            self._current, self._retired = parse_ledger((path / LEDGER).read_bytes(), path / LEDGER)
        elif (
            path.exists() and not (path / MANIFEST).exists() and set(path.iterdir()) - {unfinished_name(path / LEDGER)}
        ):
            raise InputError(f"{path} is not empty and is not a wholinks site. Give a new or empty folder.")
        if (path / MANIFEST).exists():
            self.manifest = parse_manifest((path / MANIFEST).read_bytes(), str(path / MANIFEST))
            self._current |= data_files(self.manifest["releases"]).keys()

    def add_data(self, staged: Iterable[Path]) -> None:
        """Bring in the data files that lie under each of the folders. No reader knows of them yet."""
        files = {path.relative_to(folder).as_posix(): path for folder in staged for path in folder.glob("data/*/*/*")}
        self._claim(files)
        for name, source in files.items():
            target = self._prepare(name)
            unfinished = unfinished_name(target)
            # A second name costs nothing, and leaves the stage whole for a run that has to go on from it.
            try:
                unfinished.unlink(missing_ok=True)
                unfinished.hardlink_to(source)
            except OSError:
                shutil.copyfile(source, unfinished)
            unfinished.replace(target)
            unfinished.unlink(missing_ok=True)

    def commit(self, manifest: Manifest, pages: Mapping[str, bytes], may_retire: Callable[[int, int], bool]) -> None:
        """Write the pages and then the manifest.

        The data and runtime of the build before stay until the next one, for readers that have them open,
        if `may_retire` accepts the bytes and files that the folder then holds.
        """
        ours = self._current | self._retired
        theirs = {name for name in pages.keys() - ours if not is_immutable(name) and (self.path / name).exists()}
        for name in sorted(theirs):
            say(f"Kept {self.path / name}, which wholinks did not write.")
        self._claim(pages.keys() - theirs)
        for name in sorted(pages.keys() - theirs, key=lambda name: not is_immutable(name)):
            write_whole(self._prepare(name), pages[name])
        write_whole(self.path / MANIFEST, dump_manifest(manifest))

        current = (pages.keys() - theirs) | data_files(manifest["releases"]).keys()
        retired = {name for name in self._current - current if is_immutable(name) and (self.path / name).exists()}
        if retired and not may_retire(
            sum((self.path / name).stat().st_size for name in current | retired), len(current | retired)
        ):
            retired = set()
        for name in (self._current | self._retired) - current - retired:
            self._remove(name)
        self.manifest, self._current, self._retired = manifest, current, retired
        write_whole(self.path / LEDGER, dump_ledger(current, retired))

    def _claim(self, names: Iterable[str]) -> None:
        """Record files before they are written, so that a killed build leaves none that is not known as ours."""
        self._retired |= set(names) - self._current
        write_whole(self._prepare(LEDGER), dump_ledger(self._current, self._retired))

    def _prepare(self, name: str) -> Path:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _remove(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)
        unfinished_name(self.path / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in PurePosixPath(name).parents[:-1]:
                (self.path / parent).rmdir()
