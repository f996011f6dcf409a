"""The `README.txt` of a ZIP: what it is, where it came from, and how to read it with or without wholinks."""

from collections.abc import Iterator

from wholinks.format.manifest import Manifest, Release
from wholinks.info import COMMON_CRAWL_TERMS, graph_text

README, VIEWER, SPEC, LINKS = "README.txt", "viewer.html", "format.md", "links.tsv.gz"

_GUIDE = f"""\
This is a snapshot of a web graph, made with wholinks. A link from A to B says
that some page on the host A refers to the host B.

To read it, with no network:

- Take {VIEWER} out of this ZIP, open it in a browser, and choose the ZIP.
- Or ask the ZIP itself: wholinks in THIS.zip example.com
- Or unzip it, and put the folder on any web server.

{SPEC} specifies every file under data/, so that a new reader can be written.
wholinks.json lists those files with their checksums. NOTICES.txt holds the
licences of the software in this ZIP."""

_LINKS = """\
{name} needs none of this software. It is the {level} graph of the release
{release}: a link on each line, as source, tab, target. A name that starts
with - or has no dot is written with // before it."""


def readme(manifest: Manifest, with_links: bool) -> bytes:
    newest = manifest["releases"][0]
    paragraphs = [
        manifest["title"],
        manifest["description"],
        manifest["creator"] and f"Creator: {manifest['creator']}",
        manifest["license"] and f"Licence of the data: {manifest['license']}",
        _GUIDE,
        _LINKS.format(name=LINKS, level=newest["graphs"][0]["level"], release=newest["name"]) if with_links else "",
        *("\n".join(_describe(release)) for release in manifest["releases"]),
    ]
    text = "\n\n".join(filter(None, paragraphs)) + "\n"
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text).encode()


def _describe(release: Release) -> Iterator[str]:
    provenance = release["provenance"]
    yield f"Release {release['name']}"
    for graph in release["graphs"]:
        yield f"  {graph_text(graph)}"
    if "first_capture" in provenance:
        yield f"  Captured from {provenance['first_capture']} to {provenance.get('last_capture', 'an unknown date')}"
    if "commoncrawl" in provenance:
        yield f"  From Common Crawl's {provenance['commoncrawl']}, under {COMMON_CRAWL_TERMS}"
    for source in provenance["sources"]:
        yield f"  Source: {source['name']}, {source['bytes']:,} bytes, SHA-256 {source['sha256']}"
    for name in provenance.get("skipped", ()):
        yield f"  Left out as damaged: {name}"
