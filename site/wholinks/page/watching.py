"""What a watched site's page offers: its report, its feed, and snippets to copy."""

from wholinks.graph.releases import OpenRelease
from wholinks.page.tree import Node, aside, chips, el, link
from wholinks.suffixes import without_www

# Only the browser knows it, and the page's script fills it in.
_HERE: Node = ("span", {"data-fill": "site"})


def folder_of(site: str) -> str:
    return f"watch/{site}/"


def watch_offer(release: OpenRelease, host: str) -> Node | None:
    watched = release.site.watched
    site = host if host in watched else without_www(host)
    if site not in watched:
        return None
    folder = folder_of(site)
    # A base URL holds no quotes or angle brackets.
    url = (release.site.manifest["base_url"].replace("&", "&amp;") or _HERE, folder)
    label = f"Who links to {site}"
    badge = ('<a href="', *url, 'index.html"><img src="', *url, f'badge.svg" alt="{label}"></a>')
    frame = ('<iframe src="', *url, f'embed.html" title="{label}" width="320" height="380" style="border:0"></iframe>')
    return el(
        "div",
        {"class": "watching"},
        chips("", [link(f"{folder}index.html", "Report"), link(f"{folder}new.atom", "Feed of new linkers")]),
        el(
            "details",
            {},
            ("summary", {}, "Put it on your site"),
            aside("A badge with the number of linkers:"),
            el("pre", {}, *badge),
            aside("A list of the best linkers:"),
            el("pre", {}, *frame),
        ),
    )
