"""Takes a graph away from its site: as an offline snapshot, or as a file for other programs."""

lazy from wholinks_build.snapshot.exporting.writing import Exported, export
lazy from wholinks_build.snapshot.packing import Packed, pack

__all__ = ["Exported", "Packed", "export", "pack"]
