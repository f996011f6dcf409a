"""The program where only the reader is installed."""

import click

from wholinks.commands.program import Program
from wholinks.errors import InputError

# So that they are not taken for typing mistakes.
BUILDERS_COMMANDS = ("build", "index", "init", "update", "pack", "export", "verify", "publish", "serve")


class _ReaderProgram(Program):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in BUILDERS_COMMANDS:
            raise InputError(
                f"`{cmd_name}` needs the whole of wholinks, and only its reader is installed. "
                "Run `pip uninstall wholinks-reader`, then `pip install .` in a clone."
            )
        return super().get_command(ctx, cmd_name)


main = _ReaderProgram(package="wholinks-reader").run
