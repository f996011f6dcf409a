"""Two graphs over the same hosts, and what plain sets say of them."""

import shutil
from functools import cache

import wholinks
from support.graphs import neighbours, random_links

OLD = random_links(4, hosts=6000, links=60_000)
# Turning the links round changes nearly every answer.
NEW = {(target, source) for source, target in OLD}
LINKERS = {"old": neighbours(OLD)[0], "new": neighbours(NEW)[0]}
_BY_DEGREE = sorted(LINKERS["old"], key=lambda host: (-len(LINKERS["old"][host]), host))
HUB = _BY_DEGREE[0]
# Each has a page of linkers at most, and is not pre-rendered.
HOSTS = [
    host
    for host in _BY_DEGREE[500::100]
    if 0 < len(LINKERS["new"].get(host, ())) <= 50 and LINKERS["new"][host] != LINKERS["old"][host]
]


def version_in(graph, host, **options):
    """Which graph the answer is wholly from."""
    answer = graph.inbound(host, limit=None, **options)
    return version_of(host, [row.host for row in answer])


def version_of(host, linkers):
    found = [name for name, inbound in LINKERS.items() if sorted(inbound[host]) == sorted(linkers)]
    assert len(found) == 1, f"{host} got an answer from neither graph"
    return found[0]


def version_at(location, **options):
    with wholinks.open(location) as graph:
        (version,) = {version_in(graph, host, **options) for host in [HUB, *HOSTS[::8]]}
    return version


def copy_of(site, folder):
    return shutil.copytree(site, folder / "site")


@cache
def other_links(seed):
    return random_links(seed, hosts=200, links=1500)
