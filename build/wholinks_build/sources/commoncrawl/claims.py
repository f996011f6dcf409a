"""Holds a release to what it claims, whether it is read whole or as a stream. No graph is made from part of one."""

from collections.abc import Callable, Sequence

from wholinks.errors import InputError, quoted
from wholinks.provenance import Provenance, SourceFile
from wholinks.wording import counted
from wholinks_build.sources.commoncrawl.naming import Flaws, Named
from wholinks_build.sources.commoncrawl.release import ReleaseFiles
from wholinks_build.sources.commoncrawl.text import Published


def count_vertices(files: ReleaseFiles[Published], parts: Sequence[Named]) -> int:
    """`parts` are in the order of their first ids."""
    claims, hosts = files.claims(), 0
    for part in (part for part in parts if part.count):
        if part.first != hosts:
            raise InputError(
                f"{part.path} starts at id {part.first:,}, not {hosts:,}: the part before it is missing or cut."
            )
        hosts += part.count
    if not hosts or hosts != claims.get("nodes", hosts):
        claimed = f"{files.stats} counts {claims['nodes']:,} nodes" if files.stats else "a graph needs some"
        raise InputError(f"The vertices end at {hosts:,} in {parts[-1].path}, but {claimed}. A part is missing or cut.")
    return hosts


def check_arcs(files: ReleaseFiles[Published], lines: list[int]) -> None:
    """`lines` has the count of each edge part."""
    claims = files.claims()
    if not sum(lines):
        raise InputError(f"{files.edges[0]} holds no links.")
    if claims.get("arcs", sum(lines)) != sum(lines):
        shortest = files.edges[lines.index(min(lines))]
        raise InputError(
            f"{files.stats} counts {claims['arcs']:,} arcs, "
            f"but there are {sum(lines):,} in {counted(len(lines), 'edge part')}. "
            f"A part is missing, cut or of another release. "
            f"The last is {files.edges[-1].name}; the shortest is {shortest.name}, with {min(lines):,}."
        )


def check_degrees(files: ReleaseFiles[Published], lost_links: int, figures: Callable[[], dict[str, int]]) -> None:
    """For a graph in which each vertex became a host. `lost_links` are the repeats and self-links that were dropped."""
    claims = files.claims()
    if not lost_links:
        for key, count in figures().items():
            if claims.get(key, count) != count:
                found = "more" if count > claims[key] else "less"
                raise InputError(
                    f"{files.stats} says {key}={claims[key]}, but the edge parts give {found}. Are they of one release?"
                )
    elif claims.get("loops") == 0:
        raise InputError(
            f"The edge parts repeat {counted(lost_links, 'link')}, "
            f"which {files.stats} does not allow. A part is there twice."
        )


def provenance_of(files: ReleaseFiles[Published], described: list[SourceFile]) -> Provenance:
    provenance: Provenance = {"sources": described, "commoncrawl": files.id}
    if files.level == "domain":
        provenance["icann_domains"] = True
    return provenance


def notes_on(files: ReleaseFiles[Published], vertices: Sequence[Named], flaws: Flaws | None) -> list[str]:
    notes = []
    if respelled := sum(part.respelled for part in vertices):
        notes.append(f"Names that were put in their ASCII form: {respelled:,}.")
    if nameless := [name for part in vertices for name in part.nameless]:
        notes.append(
            f"Vertices that name no host, left out with their links: {len(nameless):,}, such as {quoted(nameless[0])}."
        )
    if flaws and flaws.passed_over:
        notes.append(
            f"Rows of the ranks that were passed over, as their name is repeated or garbled: {flaws.passed_over:,}. "
            f"Vertices left without a rank, which come last: {flaws.unranked:,}."
        )
    if not files.listed and not files.stats:
        notes.append(
            f"The release came without its list of parts and its stats, "
            f"so a missing last edge part would go unnoticed. It has {counted(len(files.edges), 'edge part')}."
        )
    return notes
