"""What a site says of itself: provenance, counts and sizes."""

from collections.abc import Mapping
from typing import Any

from wholinks.format.dates import release_date
from wholinks.format.manifest import GraphEntry, Manifest, Release, data_files
from wholinks.wording import counted

COMMON_CRAWL_TERMS = "https://commoncrawl.org/terms-of-use"


def site_info(manifest: Manifest, release: Release) -> dict[str, Any]:
    graphs = [_graph_info(graph) for graph in release["graphs"]]
    return {
        "title": manifest["title"],
        "description": manifest["description"],
        "creator": manifest["creator"],
        "license": manifest["license"],
        **({"replay_url": manifest["replay_url"]} if "replay_url" in manifest else {}),
        "format": manifest["wholinks"],
        "release": release["name"],
        "date": release_date(release),
        "releases": [other["name"] for other in manifest["releases"]],
        **{key: graphs[0][key] for key in ("level", "hosts", "links")},
        **release["provenance"],
        **({"terms": COMMON_CRAWL_TERMS} if "commoncrawl" in release["provenance"] else {}),
        "graphs": graphs,
        "bytes": sum(file.size for file in data_files([release]).values()),
    }


def _graph_info(graph: GraphEntry) -> dict[str, Any]:
    streams = {name: sum(shards["sizes"]) for name, shards in graph["data"]["streams"].items()}
    return {
        "level": graph["level"],
        "hosts": graph["hosts"],
        "links": graph["links"],
        "ranking": graph["ranking"],
        **({"cut": graph["cut"]} if "cut" in graph else {}),
        **({"evidence": graph["evidence"]} if "evidence" in graph else {}),
        "build": graph["data"]["id"],
        "bytes": sum(streams.values()),
        "streams": streams,
        "bits_per_link": round(8 * sum(streams.values()) / graph["links"], 2) if graph["links"] else None,
    }


def graph_text(graph: Mapping[str, Any]) -> str:
    """Of a graph's entry in a manifest, or of an index's facts."""
    cut = f", cut from {graph['cut']['hosts']:,} and {graph['cut']['links']:,}" if "cut" in graph else ""
    counts = f"{counted(graph['hosts'], graph['level'])} and {counted(graph['links'], 'link')}"
    evidence = ""
    if "evidence" in graph:
        backlinks, listed = graph["evidence"]["backlinks"], graph["evidence"]["listed"]
        evidence = f", with {counted(backlinks, 'backlink')}" if backlinks else ", with dates"
        evidence += f" ({listed:,} listed, the rest only counted)" if listed < backlinks else ""
    return f"{counts}{cut}, ranked by {graph['ranking']}{evidence}"


def size_text(size: float) -> str:
    for unit in ("bytes", "KB", "MB", "GB"):
        if size < 1000 or unit == "GB":
            break
        size /= 1000
    return f"{size:,.{0 if unit == 'bytes' else 1}f} {unit}"
