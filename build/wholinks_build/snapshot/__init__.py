"""Takes a graph away from its site: as an offline snapshot, or as a plain link list."""

from wholinks_build.snapshot.link_list import Exported, export
from wholinks_build.snapshot.packing import Packed, pack

__all__ = ["Exported", "Packed", "export", "pack"]
