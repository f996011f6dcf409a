"""What each kind of host needs of a site, and how much it can take."""

from dataclasses import dataclass

from wholinks.errors import InputError, quoted
from wholinks.format.manifest import Manifest

_SMALLEST_SHARD = 64 << 10


@dataclass(frozen=True)
class Profile:
    name: str
    extension: str = ".bin"
    largest_shard: int = 8 << 20
    shards: int = 256
    """About how many to cut a graph into. Small shards keep a site usable where ranges are ignored."""

    def shard_size(self, graph_bytes: int) -> int:
        """A power of two, so that a small change in the estimate changes nothing."""
        return min(self.largest_shard, max(_SMALLEST_SHARD, 1 << (graph_bytes // self.shards).bit_length()))

    def fits(self, size: int, files: int) -> bool:
        return True

    def require_room(self, size: int, files: int, hosts: int) -> None:
        """Refuse a site of that many bytes and files, whose largest graph has `hosts`, if the host cannot take it."""

    def files(self, manifest: Manifest) -> dict[str, bytes]:
        """The files that the host itself reads."""
        return {}


PROFILES = {"generic": Profile("generic")}


def profile_named(name: str) -> Profile:
    if name not in PROFILES:
        raise InputError(f"There is no host profile {quoted(name)}. Choose from {', '.join(PROFILES)}.")
    return PROFILES[name]
