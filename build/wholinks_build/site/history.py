"""Which releases a site holds after a build or a publish."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from wholinks.errors import InputError, quoted
from wholinks.format.manifest import Release
from wholinks.provenance import Provenance

_LONGEST_NAME = 100
_ENDINGS = re.compile(
    r"(\.(gz|zst|bz2|xz|zip|tsv|csv|txt|jsonl|ndjson|json|parquet|xlsx|gdf|warc|arc|wat|wacz))+$", re.I
)


@dataclass(frozen=True)
class History:
    releases: list[Release]
    """The newest first."""
    added: list[str]
    replaced: list[str]
    kept: list[str]
    removed: list[str]


def merge_releases(earlier: list[Release], fresh: list[Release], keep: int | None) -> History:
    """A release replaces its namesake, in its place, or else comes first. Only `keep` removes any."""
    if keep is not None and keep < 1:
        raise InputError("--keep must be at least 1.")
    by_name, known = {release["name"]: release for release in fresh}, [release["name"] for release in earlier]
    releases = [release for release in fresh if release["name"] not in known]
    releases += [by_name.get(release["name"], release) for release in earlier]
    # What was just built is the last to go.
    by_claim = sorted(releases, key=lambda release: release["name"] not in by_name)
    removed = [release["name"] for release in by_claim[keep or len(releases) :]]
    names = [release["name"] for release in releases if release["name"] not in removed]
    return History(
        [release for release in releases if release["name"] in names],
        [name for name in names if name not in known],
        [name for name in names if name in known and name in by_name],
        [name for name in names if name not in by_name],
        removed,
    )


def require_release_name(name: str) -> str:
    if not 0 < len(name) <= _LONGEST_NAME or "#" in name or not name.isprintable() or name != name.strip():
        raise InputError(
            f"{quoted(name)} cannot name a release. Use up to {_LONGEST_NAME} printable characters, and no #."
        )
    return name


def default_release_name(provenance: Provenance, sources: list[str]) -> str:
    """Common Crawl's id, or else the base names of what the user gave, without their endings."""
    if "commoncrawl" in provenance and len(sources) == 1:
        return provenance["commoncrawl"]
    stems = sorted({_ENDINGS.sub("", PurePath(source).name) for source in sources})
    name = "+".join(stems) if len(stems) <= 3 else f"{stems[0]}+{len(stems) - 1}-more"
    return re.sub(r"[^\w.+-]+", "-", name).strip("-")[:_LONGEST_NAME] or "links"
