"""Writes the two files of a new project."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from wholinks.errors import InputError
from wholinks.suffixes import without_www
from wholinks.typed import split_hosts
from wholinks_build.output.watching import WatchList, parts_of_domains
from wholinks_build.project.config import CONFIG
from wholinks_build.project.keys import site_named
from wholinks_build.project.origin import own_requirement, require_installable

WORKFLOW = Path(".github/workflows/wholinks.yml")

_CONFIG = """\
# Each key is an option of `wholinks build`. Paths are relative to this file.
sources = ["commoncrawl:latest"]
output = "site"
title = {title}
level = "{level}"
host = "github-pages"
# Keep only the watched sites, their rivals and their neighbours.
around = true
# keep = 24
# drop = "withheld.txt"
# templates = "templates"

# Each watched site, with its rivals.
[watch]
{site} = {rivals}
"""
_STEPS = (
    "Commit both files at the root of a GitHub repository, and push. The site is public, and names these sites.",
    "There, under Settings > Pages, set Source to GitHub Actions.",
    "Under Actions > wholinks, press Run workflow and tick “First run”. Until then, other runs stop with an error.",
)


def start_project(site: str, rivals: Sequence[str], install: str | None) -> list[str]:
    """In the working folder. Returns what to tell the user."""
    site = site_named(site, "HOST")
    rivals = list(dict.fromkeys(site_named(name, "--rivals") for text in rivals for name in split_hosts(text)))
    if without_www(site) in map(without_www, rivals):
        raise InputError(f"{site} cannot be its own rival.")
    WatchList.read({site: rivals})  # It refuses what a build would.
    requirement = own_requirement() if install is None else install
    if requirement is not None:
        require_installable(requirement)
    texts = {CONFIG: _config(site, rivals), WORKFLOW: _workflow(requirement or "")}
    for path in texts:
        if path.exists(follow_symlinks=False):
            raise InputError(f"{path} is there already, so nothing was written. Edit it, or start in another folder.")
    WORKFLOW.parent.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    steps = (_install_step(requirement), *_STEPS)
    return [
        f"Wrote {CONFIG} and {WORKFLOW}. What is left to do:",
        *(f"  {number}. {step}" for number, step in enumerate(steps, 1)),
        "Or build it on this machine: wholinks build",
    ]


def _config(site: str, rivals: list[str]) -> str:
    # Common Crawl's graph of domains is the smaller download.
    are_domains = not parts_of_domains([site, *rivals], of_common_crawl=True)
    return _CONFIG.format(
        title=json.dumps(f"Who links to {site}"),
        level="domain" if are_domains else "host",
        site=json.dumps(site),
        rivals=json.dumps(rivals),
    )


def _workflow(requirement: str) -> str:
    text = files("wholinks_build.project").joinpath("workflow.yml").read_text(encoding="utf-8")
    return text.replace('REQUIREMENT: ""', f"REQUIREMENT: {json.dumps(requirement, ensure_ascii=False)}")


def _install_step(requirement: str | None) -> str:
    if requirement is None:
        return (
            "Set REQUIREMENT in the workflow to where GitHub can get wholinks, such as "
            "“wholinks @ git+https://HOST/PATH@COMMIT”. This copy has no public origin, and the run stops without one."
        )
    if "/" not in requirement and not requirement.endswith((".whl", ".tar.gz")):
        return (
            f"Make sure that “{requirement}” comes from an index of your own. wholinks is not on PyPI, "
            "so a package of that name there would be a stranger's."
        )
    return f"Make sure that GitHub can install “{requirement}” without a login. It is REQUIREMENT in the workflow."
