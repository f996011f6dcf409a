"""The command line. Each command imports its machinery when it runs, so that a lookup starts quickly."""

import errno
import os
import sys
from typing import NoReturn

import click

from wholinks.commands.terminal import printable
from wholinks.errors import WholinksError
from wholinks_build.cli import building, hosting, lists, sites, snapshots

_INTERRUPTED = 130


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        # Click would turn this into status 1, which here means "not in the graph".
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            os._exit(0)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="wholinks")
def wholinks() -> None:
    """Who links to this site? Builds a web graph into static files, and answers from them.

    \b
    wholinks build links.tsv -o my-site
    wholinks serve my-site
    wholinks in my-site example.com

    SITE is a site's folder, its URL or a snapshot. HOST is a host name or any URL.

    Exit status: 0 answered; 1 not in the graph, or no path; 2 a wrong call or bad input; 3 data damaged or out of
    reach; 4 the search for a path gave up.
    """


for command in (*building.COMMANDS, *lists.COMMANDS, *sites.COMMANDS, *snapshots.COMMANDS, *hosting.COMMANDS):
    wholinks.add_command(command)


def main() -> NoReturn:
    try:
        status = wholinks.main(standalone_mode=False) or 0
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = 2
    except click.Abort:
        _fail("Interrupted. The same command goes on from the stages that are finished.", _INTERRUPTED)
    except WholinksError as error:
        _fail(str(error), error.status)
    except BrokenPipeError:
        os._exit(0)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        full = " Free some room: the same command goes on from the stages that are finished." * (
            error.errno == errno.ENOSPC
        )
        _fail(f"{place}{error.strerror or error}.{full}", 2)
    except MemoryError:
        _fail("The machine ran out of memory. Give a smaller --memory, or ask for less.", 2)
    except Exception as error:
        if os.environ.get("WHOLINKS_TRACEBACK"):
            raise
        _fail(
            f"This is a fault in wholinks: {error!r}. Set WHOLINKS_TRACEBACK=1 to see where, and please report it.", 3
        )
    sys.exit(status)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"wholinks: {printable(message)}", err=True)
    sys.exit(status)
