"""Finds the link lists and web archives in what the user named: files, folders, ZIPs and pipes."""

import os
import re
import shutil
import sys
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from wholinks.errors import InputError, quoted
from wholinks.format.layout import LEDGER
from wholinks_build.csr.files import is_index
from wholinks_build.sources.members import ZIP_START, Member, UnreadableError


def _ending(suffixes: str) -> re.Pattern[str]:
    return re.compile(rf"\.(?:{suffixes})(?:\.(?:gz|zst|bz2|xz|zip|open))*$", re.I)


_ARCHIVE = _ending("warc|arc|wat|wacz")
_TABLE = _ending("csv|tsv|parquet|xlsx|gdf|gexf|graphml|gml")
_COMPANION = _ending(r"cdx|cdxj|idx|log|md5|sha\d*|crc|md|pdf|toml")
_HIDDEN = re.compile(r"\.|~\$|(?:__MACOSX|_SUCCESS|Thumbs\.db|desktop\.ini)$|(?i:readme|licen[sc]e)(?:\.\w+)?$")
_EMPTY_ZIP = b"PK\x05\x06"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


@dataclass
class Found:
    lists: list[Member] = field(default_factory=list)
    archives: list[Member] = field(default_factory=list)
    passed_over: list[Member] = field(default_factory=list)
    names: dict[Path, str] = field(default_factory=dict)
    """The base name of each file."""


class _Candidate(NamedTuple):
    member: Member
    asked_for: bool
    """The user named this very file, and not a folder or a ZIP that holds it."""


def find(paths: Sequence[Path], scratch: Path, apart: Path | None = None) -> Found:
    """`apart` is a file that is no source, although it may lie in a folder of them."""
    found = Found()
    seen = {apart.resolve()} if apart else set()
    others: list[_Candidate] = []
    for number, path in enumerate(paths):
        for file, label in _files(path, scratch / f"piped-{number}"):
            if file.resolve() in seen:
                continue
            seen.add(file.resolve())
            found.names[file] = Path(label).name
            for member in _members(file, label):
                if _is_archive(member):
                    found.archives.append(member)
                else:
                    others.append(_Candidate(member, asked_for=member.entry is None and not path.is_dir()))
    for member, asked_for in others:
        if asked_for:
            wanted = not (found.archives and _COMPANION.search(member.label))
        elif found.archives:
            wanted = bool(_TABLE.search(member.label))
        else:
            wanted = member.size > 0 and not _COMPANION.search(member.label)
        if wanted:
            found.lists.append(member)
        else:
            found.passed_over.append(member)
    return found


def _files(path: Path, spool: Path) -> Iterator[tuple[Path, str]]:
    try:
        if str(path) == "-":
            if sys.stdin is None:
                raise InputError("Standard input is closed, so - has no links to read.")
            with spool.open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            yield spool, "standard input"
        elif path.is_dir():
            yield from ((file, _printable(str(file))) for file in files_under(path))
        elif path.is_fifo():
            with path.open("rb") as pipe, spool.open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
            yield spool, _printable(str(path))
        else:
            yield path, _printable(str(path))
    except OSError as error:
        raise InputError(f"{_printable(str(error.filename or path))}: {error.strerror}.") from None


def files_under(folder: Path) -> Iterator[Path]:
    """In a fixed order, without hidden files, and without a site or an index that was built there."""

    def refuse(error: OSError) -> None:
        raise error

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = Path(parent).resolve()
        if real in seen or LEDGER in files or is_index(real):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _HIDDEN.match(name))
        paths = (Path(parent, name) for name in sorted(files) if not _HIDDEN.match(name))
        yield from (path for path in paths if path.is_file() or not path.exists())


def _printable(name: str) -> str:
    return name if name.isprintable() else ascii(name)[1:-1]


def _members(path: Path, label: str) -> list[Member]:
    try:
        whole = Member(path, label, path.stat().st_size)
        with path.open("rb") as file:
            if file.read(4) not in (ZIP_START, _EMPTY_ZIP):
                return [whole]
            with zipfile.ZipFile(file) as bundle:
                entries = bundle.infolist()
    except FileNotFoundError:
        raise InputError(f"{label}: there is no such file or folder.") from None
    except OSError as error:
        raise InputError(f"{label}: it cannot be read: {error.strerror}.") from None
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        if _ARCHIVE.search(label):
            # It is listed with the other damaged archives.
            return [Member(path, label, whole.size, fault=f"it cannot be unpacked: {quoted(error)}.")]
        raise InputError(f"{label}: the ZIP is damaged or cut short: {quoted(error)}.") from None
    if sum(entry.compress_size for entry in entries) > whole.size:
        raise InputError(f"{label}: the ZIP is damaged: its files take more bytes than it has.")
    if any(entry.filename in _WORKBOOK_PARTS for entry in entries):
        return [whole]
    return [
        Member(path, f"{label}/{_printable(entry.filename)}", entry.compress_size if entry.file_size else 0, entry)
        for entry in entries
        if not entry.is_dir() and not any(_HIDDEN.match(part) for part in Path(entry.filename).parts)
    ]


def _is_archive(member: Member) -> bool:
    if _COMPANION.search(member.label):
        return False
    try:
        return bool(_ARCHIVE.search(member.label)) or member.start().startswith((b"WARC/", b"filedesc://"))
    except UnreadableError:
        return False  # Reading it says why.
