"""The reader is packaged twice: alone, and with the builder."""

import tomllib
from pathlib import Path

from wholinks.commands.alone import BUILDERS_COMMANDS
from wholinks_build.cli import program

ROOT = Path(__file__).parents[1]


def test_both_packages_agree():
    whole, reader = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"] for folder in (ROOT, ROOT / "site")
    )
    assert (reader["version"], reader["requires-python"]) == (whole["version"], whole["requires-python"])
    assert set(reader["dependencies"]) < set(whole["dependencies"])


def test_the_reader_knows_which_commands_it_lacks():
    assert set(BUILDERS_COMMANDS) == program.commands.keys() - {"info"}
