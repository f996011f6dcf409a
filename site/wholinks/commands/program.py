"""The `wholinks` program: its group of commands, and how each failure ends it."""

import errno
import os
import sys
from typing import NoReturn

import click

from wholinks.commands.info import info
from wholinks.commands.questions import command_for
from wholinks.errors import DataError, InputError, WholinksError
from wholinks.questions import QUESTIONS
from wholinks.wording import printable

_INTERRUPTED = 130
_HELP = """Who links to this site? Builds a web graph into static files, and answers from them.

\b
wholinks build links.tsv -o my-site
wholinks serve my-site
wholinks in my-site example.com

SITE is a site's folder, its URL or a snapshot. HOST is a host name or any URL.

Exit status: 0 answered; 1 not in the graph, or no path; 2 a wrong call, bad input, or a question that the site cannot
answer; 3 data damaged or out of reach; 4 the search for a path gave up.
"""


class Program(click.Group):
    """It has a command for each question in the table, besides those that it is given."""

    def __init__(self, *commands: click.Command, package: str = "wholinks") -> None:
        settings = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
        super().__init__("wholinks", [*commands, info], help=_HELP, context_settings=settings)
        click.version_option(package_name=package)(self)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*QUESTIONS, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return command_for(QUESTIONS[cmd_name]) if cmd_name in QUESTIONS else self.commands.get(cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        # Click would turn this into status 1, which here means "not in the graph".
        try:
            status = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            os._exit(0)
        return status

    def run(self) -> NoReturn:
        try:
            status = self.main(standalone_mode=False) or 0
        except click.ClickException as error:
            error.show()
            status = InputError.status
        except click.Abort:
            _fail("Interrupted.", _INTERRUPTED)
        except WholinksError as error:
            _fail(str(error), error.status)
        except OSError as error:
            _fail(_system_failure(error), InputError.status)
        except MemoryError:
            _fail("The machine ran out of memory. Give a smaller --memory, or ask for less.", InputError.status)
        except Exception as error:
            if os.environ.get("WHOLINKS_TRACEBACK"):
                raise
            report = "Set WHOLINKS_TRACEBACK=1 to see where, and please report it."
            _fail(f"This is a fault in wholinks: {error!r}. {report}", DataError.status)
        sys.exit(status)


def _system_failure(error: OSError) -> str:
    message = f"{error.strerror or error}."
    if error.filename:
        message = f"{error.filename}: {message}"
    if error.errno == errno.ENOSPC:
        message += " Free some room and try again. Only a build keeps the stages that it has finished."
    return message


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"wholinks: {printable(message)}", err=True)
    sys.exit(status)
