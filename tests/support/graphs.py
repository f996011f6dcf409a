"""Graphs as plain sets of (source, target), and the sites and indexes built from them."""

import gzip
import random
import subprocess
import sys
from collections import defaultdict

from wholinks_build import build_site

SUFFIXES = ("com", "org", "co.uk", "github.io", "example")


def random_links(seed, hosts=300, links=3000):
    """A skewed graph whose hosts have subdomains, `www.` twins and names that sort between them."""
    chance = random.Random(seed)
    names = set()
    while len(names) < hosts:
        site = f"s{chance.randrange(hosts // 3 + 1)}{chance.choice(['', '', '-shop'])}.{chance.choice(SUFFIXES)}"
        names.update(prefix + site for prefix in chance.sample(["", "www.", "blog.", "a.b."], chance.randint(1, 2)))
    names = sorted(names)
    chance.shuffle(names)

    def pick():
        return names[int(len(names) * chance.random() ** 3)]

    return {(source, target) for source, target in ((pick(), pick()) for _ in range(links)) if source != target}


def write_links(path, links):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in sorted(links)))
    return path


def read_links(path):
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as lines:
        return {tuple(line.split()) for line in lines}


def site_of(links, folder, name="links", **options):
    """Builds `folder/site` in this process."""
    folder.mkdir(parents=True, exist_ok=True)
    build_site(write_links(folder / f"{name}.tsv", links), folder / "site", **options)
    return folder / "site"


def neighbours(links):
    """Each host's linkers, and what each host links to."""
    inbound, outbound = defaultdict(set), defaultdict(set)
    for source, target in links:
        inbound[target].add(source)
        outbound[source].add(target)
    return inbound, outbound


def hosts_of(links):
    return {host for link in links for host in link}


def files_in(folder, pattern="**/*"):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def command(*arguments):
    return [sys.executable, "-m", "wholinks_build", *map(str, arguments)]


def run(*arguments, **options):
    """The command line, in a process of its own."""
    return subprocess.run(command(*arguments), capture_output=True, text=True, **options)
