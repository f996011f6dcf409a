"""The files of a release in a folder, whether in the published layout or flat, and what they claim."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from wholinks.errors import InputError, quoted
from wholinks.provenance import LEVELS, Level
from wholinks_build.sources.commoncrawl.text import Published, first_bytes, line_blocks

_NAMED = re.compile(
    r"(?P<id>.+)-(?P<level>host|domain)(?P<what>-(?:vertices|edges|ranks)\.txt|-(?:vertices|edges)\.paths|\.stats)(?:\.gz)?"
)
_PART_DIGITS = 5
_PART = re.compile(rf"part-[0-9]{{{_PART_DIGITS}}}\b.*\.txt(?:\.gz)?")
_EDGE = re.compile(rb"[0-9]+\t[0-9]+\r?\n")
_VERTEX = re.compile(rb"[0-9]+\t")
_ID = re.compile(r"cc-main-[a-z0-9-]+", re.I)


@dataclass(frozen=True)
class ReleaseFiles[File: Published = Path]:
    id: str
    level: Level
    vertices: Sequence[File]
    edges: Sequence[File]
    ranks: File | None
    stats: Path | None
    listed: bool
    """The parts were checked against the release's own lists."""

    def claims(self) -> dict[str, int]:
        return read_stats(self.stats) if self.stats else {}


def read_stats(path: Path) -> dict[str, int]:
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    counts = {
        found[1]: int(found[2]) for line in lines if (found := re.fullmatch(r"(\w+) ?= ?([0-9]{1,19})", line.strip()))
    }
    if not {"nodes", "arcs"} <= counts.keys():
        raise InputError(f"{path} has no counts of nodes and arcs. Download it again, or remove it.")
    return counts


def levels_in(folder: Path) -> list[Level]:
    """The graphs that a folder holds. None for a folder that is no release."""
    files = _files(folder)
    named = {
        found["level"]
        for path in files
        if (found := _NAMED.fullmatch(path.name)) and found["what"].startswith(("-vertices", "-edges"))
    }
    parts = [path for path in files if _PART.fullmatch(path.name)]
    if any(path.parent.name in ("vertices", "edges") for path in parts) or any(map(_starts_vertices, parts)):
        named.add("host")
    return [level for level in LEVELS if level in named]


def find_release(folder: Path, level: Level) -> ReleaseFiles:
    files = _files(folder)
    named = [(found, path) for path in files if (found := _NAMED.fullmatch(path.name))]
    ids = sorted({found["id"] for found, _ in named})
    if len(ids) > 1:
        raise InputError(
            f"{folder} holds files of several releases ({', '.join(map(quoted, ids))}). Give each a folder of its own."
        )
    known = {found["what"]: path for found, path in named if found["level"] == level}
    parts = [
        path
        for path in files
        if _PART.fullmatch(path.name) and ("domain" in path.relative_to(folder).parts) == (level == "domain")
    ]
    groups = {}
    for kind in ("vertices", "edges"):
        if whole := known.get(f"-{kind}.txt"):
            groups[kind] = [whole]
        elif listing := known.get(f"-{kind}.paths"):
            groups[kind] = _listed_parts(listing, kind, parts)
        else:
            groups[kind] = _unlisted_parts(folder, kind, parts)
    real = folder.resolve()
    id_in_path = next((name for name in (real.name, real.parent.name) if _ID.fullmatch(name)), real.name)
    listed = bool(known.keys() & {"-edges.txt", "-edges.paths"})
    return ReleaseFiles(
        ids[0] if ids else id_in_path,
        level,
        groups["vertices"],
        groups["edges"],
        known.get("-ranks.txt"),
        known.get(".stats"),
        listed,
    )


def listed_paths(listing: Path) -> list[str]:
    paths = b"".join(block.tobytes() for block in line_blocks(listing)).decode(errors="replace").split()
    if not paths:
        raise InputError(f"{listing} lists no parts. Download it again.")
    return paths


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if not path.name.startswith(".") and not path.is_dir())


def _starts_vertices(part: Path) -> bool:
    return re.match(rb"0\t[^\t\n]*[^\t\n0-9\r]", first_bytes(part)) is not None


def _kind_of(part: Path) -> str:
    if part.parent.name in ("vertices", "edges"):
        return part.parent.name
    start = first_bytes(part)
    if start and not _VERTEX.match(start):
        raise InputError(
            f"{part} is neither vertices nor edges: it starts with {quoted(start[:40].decode(errors='replace'))}."
        )
    return "vertices" if start and not _EDGE.match(start) else "edges"


def _listed_parts(listing: Path, kind: str, parts: list[Path]) -> list[Path]:
    found = []
    for name in (PurePosixPath(path).name for path in listed_paths(listing)):
        namesakes = [part for part in parts if part.name == name and _kind_of(part) == kind]
        if not namesakes:
            raise InputError(f"The {kind} part {quoted(name, 120)} is missing, though {listing} lists it.")
        found.append(namesakes[0])
    return found


def _unlisted_parts(folder: Path, kind: str, parts: list[Path]) -> list[Path]:
    found = sorted((part for part in parts if _kind_of(part) == kind), key=lambda part: part.name)
    if not found:
        raise InputError(f"{folder} holds a Common Crawl release without its {kind}.")
    for expected, part in enumerate(found):
        number = int(part.name.removeprefix("part-")[:_PART_DIGITS])
        if number > expected:
            raise InputError(f"{folder}: the {kind} part-{expected:05} is missing.")
        if number < expected:
            raise InputError(
                f"{folder} holds two {kind} parts numbered {number}: {found[expected - 1].name} and {part.name}."
            )
    return found
