"""Prints a small real graph as CSV: the installed Python packages' home pages, linked as their metadata links them.

A project URL has its label as its anchor, and a dependency its name.
"""

import csv
import re
import sys
from importlib.metadata import Distribution, distributions

from wholinks.names import host_of


def urls_of(package: Distribution) -> list[tuple[str, str]]:
    """Each with its label, the home page first."""
    entries = [f"Homepage, {url}" for url in package.metadata.get_all("Home-page", [])]
    entries += package.metadata.get_all("Project-URL", [])
    entries.sort(key=lambda entry: not entry.lower().startswith(("home", "doc")))
    labelled = (entry.partition(",") for entry in entries)
    return [(url.strip(), label.strip()) for label, _, url in labelled if "." in (host_of(url) or "")]


def plain_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def main() -> None:
    packages = {plain_name(package.name): (package, urls) for package in distributions() if (urls := urls_of(package))}
    homes = {name: (urls[0][0], package.name) for name, (package, urls) in packages.items()}
    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(["source_url", "target_url", "anchor"])
    for package, ((home, _), *others) in packages.values():
        needed = [homes[name] for name in map(plain_name, package.requires or []) if name in homes]
        output.writerows((home, url, anchor) for url, anchor in others + needed)


if __name__ == "__main__":
    main()
