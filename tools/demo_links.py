"""Prints a small real graph: the installed Python packages' home pages, linked as their metadata links them."""

import re
from importlib.metadata import Distribution, distributions

from wholinks.names import host_of


def hosts_of(package: Distribution) -> list[str]:
    """The hosts of its URLs, the home page first."""
    entries = [f"Homepage, {url}" for url in package.metadata.get_all("Home-page", [])]
    entries += package.metadata.get_all("Project-URL", [])
    entries.sort(key=lambda entry: not entry.lower().startswith(("home", "doc")))
    return [host for entry in entries if (host := host_of(entry.partition(",")[2])) and "." in host]


def plain_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def main() -> None:
    packages = {plain_name(package.name): (package, hosts_of(package)) for package in distributions()}
    for package, hosts in packages.values():
        needed = [packages[name][1] for name in map(plain_name, package.requires or []) if name in packages]
        for target in hosts[1:] + [others[0] for others in needed if others] if hosts else []:
            print(hosts[0], target, sep="\t")


if __name__ == "__main__":
    main()
