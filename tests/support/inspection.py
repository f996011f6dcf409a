"""What a built site holds, read from outside."""

import gzip

import wholinks
from support import zstd
from support.graphs import files_in


def links_of(graph, release=None, level="host"):
    hosts = [row.host for row in graph.top(release=release, level=level)]
    return {(host, row.host) for host in hosts for row in graph.outbound(host, release=release, level=level)}


def releases_of(site, level="host"):
    """The links of each release by its name, the newest first."""
    with wholinks.open(site) as graph:
        return {name: links_of(graph, name, level) for name in graph.info()["releases"]}


def names_of(site):
    with wholinks.open(site) as graph:
        return graph.info()["releases"]


def unpacked(content):
    if content.startswith(b"\x28\xb5\x2f\xfd"):
        return zstd.decompress(content)
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


def holders(files, word):
    """The files that have the word in their name or their unpacked bytes. The runtime is the same for all sites."""
    files = files if isinstance(files, dict) else files_in(files)
    return {
        name
        for name, content in files.items()
        if "runtime/" not in name and word.encode() in name.encode() + unpacked(content)
    }


def forwards(content):
    """Whether it is what stands at the address of a host's page that is no longer pre-rendered."""
    return len(content) < 1000 and b'http-equiv="refresh"' in content
