"""Pages that hold their runtime, and so open from disk: one with its data inside, and one that reads a ZIP."""

from base64 import b64encode
from collections.abc import Mapping
from html import escape

from markupsafe import Markup

from wholinks.format.manifest import Manifest
from wholinks_build.prerender.markup import hash_source
from wholinks_build.prerender.runtime import PLAIN_SCRIPTS, prepared, runtime_files
from wholinks_build.prerender.templates import Templates

_EMBEDDED = "<!--embedded-->"
_VIEWER = {"title": "wholinks viewer", "description": "Opens a wholinks snapshot.", "creator": "", "license": ""}


def single_file(files: Mapping[str, bytes], manifest: Manifest) -> bytes:
    """`files` are the manifest and the data files, by their names in the site."""
    from_common_crawl = any("commoncrawl" in release["provenance"] for release in manifest["releases"])
    return _self_contained("snapshot.html", manifest, from_common_crawl, files)


def viewer() -> bytes:
    return _self_contained("viewer.html", _VIEWER, False, {})


def _self_contained(
    template: str, site: Mapping[str, object], from_common_crawl: bool, data: Mapping[str, bytes]
) -> bytes:
    runtime = runtime_files()
    script, style = runtime.pop("page.js"), runtime.pop("style.css")
    policy = (
        f"default-src 'none'; script-src {hash_source(script)} blob: data: 'wasm-unsafe-eval'; worker-src data:; "
        f"style-src {hash_source(style)}; base-uri 'none'; form-action 'none'"
    )
    text = Templates().render(
        template,
        site=site,
        runtime="",
        policy=policy,
        from_common_crawl=from_common_crawl,
        page={"title": site["title"], "description": site["description"], "field": "", "content": ""},
        script=Markup(script.decode()),
        style=Markup(style.decode()),
        documents={
            "The format of the data": prepared("format.md").decode(),
            "Software licences": prepared("NOTICES.txt").decode(),
        },
        embedded=Markup(_EMBEDDED),
    )
    before, _, after = text.rpartition(_EMBEDDED)
    files = {f"runtime/{name}": content for name, content in runtime.items() if name not in PLAIN_SCRIPTS}
    parts = [before.encode()]
    for name, content in [*files.items(), *sorted(data.items())]:
        opening = f'<script type="application/octet-stream" data-file="{escape(name)}">'
        parts += [opening.encode(), b64encode(content), b"</script>\n"]
    return b"".join([*parts, after.encode()])
