"""The builder's commands. Each imports its machinery when it runs, so that a lookup starts quickly."""

import gc
import sys
from typing import NoReturn

from wholinks.commands.program import Program
from wholinks_build.cli import building, hosting, project, snapshots

program = Program(*building.COMMANDS, *project.COMMANDS, *snapshots.COMMANDS, *hosting.COMMANDS)


def main() -> NoReturn:
    # No command needs SciPy, which Numba would take a tenth of a second to load.
    sys.modules["scipy"] = None  # type: ignore[assignment]
    try:
        program.run()
    finally:
        gc.freeze()  # Or Python would search all of Numba's objects for cycles, just to end.
