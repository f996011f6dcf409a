"""The builder's commands. Each imports its machinery when it runs, so that a lookup starts quickly."""

from wholinks.commands.program import Program
from wholinks_build.cli import building, hosting, project, snapshots

program = Program(*building.COMMANDS, *project.COMMANDS, *snapshots.COMMANDS, *hosting.COMMANDS)
main = program.run
