"""The line that names a view's release, and the citation that it leads to."""

import re

from wholinks.graph.releases import OpenRelease
from wholinks.page.address import Address, changed, href, query_of, view_named
from wholinks.page.nearest import level_asked
from wholinks.page.tree import Child, Node, aside, card, el, link, paragraph

CITE = "cite"
# As in web/page/address.js.
_LONGEST_QUERY = 2000
# Only the browser knows these, and the page's script fills them in.
_HERE: Node = ("span", {"data-fill": "page"})
_TODAY: Node = ("span", {"data-fill": "today"})
_IN_TEX = {
    **{char: f"\\{char}" for char in "#$%&_"},
    # BibTeX counts braces even after a backslash.
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
}


def release_line(release: OpenRelease, query: str, is_answer: bool) -> Node:
    """`query` is the view's own. Every pre-rendered page has this line, so it is kept cheap."""
    cite = link(f"?{query}&{CITE}=1" if query else f"?{CITE}=1", "Cite") if is_answer else None
    return el("p", {"class": "quiet source"}, f"Release {dated(release)}. ", cite)


def dated(release: OpenRelease) -> str:
    if release.date == release.name:
        return release.name
    return f"{release.name}, dated {release.date}" if release.date else f"{release.name}, undated"


def citation(release: OpenRelease, address: Address, title: str) -> list[Child]:
    """Of the view at `address`, which has that title."""
    if "host" not in address and view_named(address)[0].has_subject:
        address = changed(address, view="")  # The front page.
    manifest, (kind, _) = release.site.manifest, view_named(address)
    pinned = changed(address, release=release.name)
    if kind.compares_releases:
        pinned = changed(pinned, since=release.to_compare_with(address.get("since")).name)
    query = query_of(pinned)
    url = (manifest["base_url"] or _HERE, f"?{query}" if len(query) <= _LONGEST_QUERY else f"#?{query}")
    title, creator = " ".join(title.replace(" · ", ". ").split()), " ".join(manifest["creator"].split())
    details = _details(release, pinned)
    text = (
        f"{creator.removesuffix('.')}. " if creator else "",
        f"{title.removesuffix('.')}. {details}. ",
        *url,
        " (accessed ",
        _TODAY,
        ").",
    )
    key = re.sub("[^a-z0-9]+", "-", f"{address.get('host') or manifest['title']} {release.name}".lower()).strip("-")
    fields = {
        "author": creator and f"{{{_tex(creator)}}}",
        "title": f"{{{_tex(title)}}}",
        "year": (release.date or "")[:4],
        "note": _tex(details),
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    bibtex = (f"@misc{{{key or 'wholinks'},\n{lines}  url = {{", *url, "},\n  urldate = {", _TODAY, "}\n}")
    lasting = "The address names its release, so it shows the same for as long as the site keeps that release."
    if kind.spans_releases:
        lasting = "A history shows all the releases that the site has, so later ones will be added to it."
    return [
        ("h1", {}, "Cite this view"),
        paragraph(link(href(pinned), title)),
        aside(lasting),
        el("div", {"class": "citations"}, card("Text", el("pre", {}, *text)), card("BibTeX", el("pre", {}, *bibtex))),
    ]


def _details(release: OpenRelease, address: Address) -> str:
    """The release with its dates and checksums. The id of a graph's files is a hash of all that is in them."""
    kind, _ = view_named(address)
    provenance, level = release.entry["provenance"], level_asked(release, address, kind)
    parts = [f"Release {dated(release)}"]
    if "first_capture" in provenance:
        parts[0] += f", crawled {provenance['first_capture']} to {provenance.get('last_capture')}"
    if kind.compares_releases:
        parts.append(f"Compared with release {dated(release.site.open(address['since']))}")
    if kind.spans_releases:
        oldest, *_, newest = release.site.with_level(level) * 2
        parts.append(f"History of releases {oldest.name} to {newest.name}")
    parts.append(f"Data checksum {release.graphs[level].entry['data']['id']}")
    if len(sources := provenance["sources"]) == 1 and sources[0]["sha256"]:
        parts.append(f"Source {sources[0]['name']}, SHA-256 {sources[0]['sha256']}")
    return ". ".join(parts)


def _tex(text: str) -> str:
    return "".join(_IN_TEX.get(char, char) for char in text)
