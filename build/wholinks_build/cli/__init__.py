"""The builder's commands. Each imports its machinery when it runs, so that a lookup starts quickly."""

import gc
import sys
from typing import NoReturn

from wholinks.commands.program import Program
from wholinks_build.cli import building, hosting, project, snapshots

# Numba's start makes some 300,000 objects and no garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

program = Program(*building.COMMANDS, *project.COMMANDS, *snapshots.COMMANDS, *hosting.COMMANDS)


def main() -> NoReturn:
    # No command needs SciPy's linear algebra, which Numba would take a tenth of a second to load.
    sys.modules["scipy.linalg"] = None  # type: ignore[assignment]
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        program.run()
    finally:
        gc.freeze()  # Or Python would search all of Numba's objects for cycles, just to end.
