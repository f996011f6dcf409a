"""Prints `docs/commands.md` from the help of the command line."""

import click

from wholinks_build.cli import program


def reference() -> str:
    top = click.Context(program, info_name="wholinks", terminal_width=100, help_option_names=[])
    sections = [f"# Commands\n\n`make docs` writes this page from `--help`.\n\n```text\n{program.get_help(top)}\n```\n"]
    for name in program.list_commands(top):
        command = program.get_command(top, name)
        assert command is not None
        sections.append(f"## {name}\n\n```text\n{command.get_help(click.Context(command, top, name))}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    print(reference(), end="")
