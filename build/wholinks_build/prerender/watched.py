"""The plain files of each watched site."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from markupsafe import Markup as Safe

from wholinks.page.watching import folder_of
from wholinks.reader import SiteReader
from wholinks.reports.feed import feed_of
from wholinks.reports.files import badge_of, report_within, written
from wholinks.reports.findings import Findings, find, recent_part
from wholinks.reports.report import embedded_list
from wholinks_build.prerender.markup import Markup, hash_source
from wholinks_build.prerender.templates import Templates

_POLICY = "default-src 'none'; style-src 'self' {}; img-src 'self'; base-uri 'self'; form-action 'none'"
# With the frame, the styles and the icon, a first visit then stays under 100 KB even where nothing is compressed.
_LARGEST_REPORT = 66_000


def watched_files(
    site: SiteReader, templates: Templates, shared: Mapping[str, Any], styles: str, path_of: Callable[[str], str]
) -> Iterator[tuple[str, bytes]]:
    """`shared` is what the template of every page is given."""
    # A report holds its styles, which saves a round trip and lets it be sent as one file.
    inline = styles.replace("</", "<\\/")
    shared = {**shared, "style": Safe(inline), "policy": _POLICY.format(hash_source(inline.encode()))}
    release = recent_part(site.open_release())
    for name, rivals in release.site.watched.items():
        found = site.run(find(release, name, rivals))
        for file, text in _files(site, found, templates, shared, path_of).items():
            yield folder_of(name) + file, text.encode()


def _files(
    site: SiteReader, found: Findings, templates: Templates, shared: Mapping[str, Any], path_of: Callable[[str], str]
) -> dict[str, str]:
    folder, headline = folder_of(found.site), found.linkers.headline
    report_path = path_of(f"{folder}index.html")
    values = {**shared, "watched": {"name": found.name, "folder": folder, "report": report_path}}

    def page(template: str, file: str, content: str) -> str:
        title = f"Who links to {found.name} · {site.manifest['title']}"
        fields = {"title": title, "description": headline, "query": "", "field": "", "file": file, "root": "../../"}
        return templates.render(template, **values, page={**fields, "content": Safe(content)})

    write = Markup({}).write
    return {
        "index.html": page("report.html", report_path, site.run(report_within(_LARGEST_REPORT, found, write))),
        "embed.html": page("embed.html", path_of(f"{folder}embed.html"), write(embedded_list(found))),
        "linkers.json": written(found.linkers, "json"),
        "linkers.csv": written(found.linkers, "csv"),
        "new.atom": templates.render("feed.xml", **values, feed=feed_of(found)),
        "badge.svg": templates.render("badge.xml", parts=badge_of(found), title=headline),
    }
