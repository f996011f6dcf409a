"""The Jinja2 templates, with an owner's own in front of ours.

A template is code. So a site records only a digest of its owner's, and the machine that was given them keeps the copy.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
from jinja2.meta import find_referenced_templates
from markupsafe import Markup

from wholinks.errors import InputError, quoted
from wholinks_build.work.files import write_whole
from wholinks_build.work.folders import user_cache
from wholinks_build.work.stages import key_of

STYLES = "style.css"
ICON = "icon.svg"
_TEMPLATES = (
    "page.html",
    "report.html",
    "embed.html",
    "head.html",
    "footer.html",
    ICON,
    "sitemap.xml",
    "robots.txt",
    "opensearch.xml",
)
_TEMPLATE_ENDINGS = (".html", ".xml", ".txt", ".svg", ".j2", ".jinja")
_SVG_WITHOUT_NAMESPACE = re.compile(r"<svg\b(?![^>]*\sxmlns\s*=)")
_MOST_NAMED = 10
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Templates:
    def __init__(self, own: Mapping[str, str] | None = None, unused: Sequence[str] = ()) -> None:
        """`own` has the text of each of the owner's files, and `unused` names the others in their folder."""
        self._unused = unused
        self.own = dict(sorted((own or {}).items()))
        ours = jinja2.PackageLoader("wholinks_templates", "")
        self._environment = jinja2.Environment(
            loader=jinja2.ChoiceLoader([jinja2.DictLoader(self.own), ours, jinja2.PrefixLoader({"default": ours})]),
            autoescape=jinja2.select_autoescape(("html", "xml")),
            undefined=jinja2.StrictUndefined,
            finalize=_without_controls,
            trim_blocks=True,
            keep_trailing_newline=True,
        )

    @classmethod
    def in_folder(cls, folder: Path) -> Templates:
        """Those that replace ours, and all that they include."""
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder of templates.")
        loader, parser = jinja2.FileSystemLoader(folder), jinja2.Environment()
        own: dict[str, str] = {}
        wanted = [*_TEMPLATES, STYLES]
        while wanted:
            if (name := wanted.pop()) in own:
                continue
            try:
                own[name] = loader.get_source(parser, name)[0]
                included = [] if name == STYLES else list(find_referenced_templates(parser.parse(own[name])))
            except jinja2.TemplateNotFound:
                continue
            except jinja2.TemplateSyntaxError as error:
                raise InputError(f"{folder / name}, line {error.lineno}: {error.message}") from None
            except UnicodeError:
                raise InputError(f"{folder / name} is not UTF-8. Save it as UTF-8.") from None
            wanted += filter(None, included)
            if None in included:  # Its name is worked out as the template runs.
                wanted += [other for other in loader.list_templates() if other.endswith(_TEMPLATE_ENDINGS)]
        visible = [name for name in loader.list_templates() if "/." not in f"/{name}"]
        return cls(own, [name for name in visible if name not in own])

    @classmethod
    def kept(cls, digest: str, site: object) -> Templates:
        """Those that this user gave to an earlier build."""
        with suppress(OSError, ValueError):
            templates = cls(json.loads(_copy_of(digest).read_bytes()))
            if templates.digest == digest:
                return templates
        raise InputError(
            f"{site} was built with its own templates, and this machine has no copy of them. "
            "Give their folder with --templates, or --templates '' for the built-in ones."
        )

    @property
    def digest(self) -> str:
        return key_of(self.own)

    def notes(self) -> list[str]:
        if not self._unused:
            return []
        more = f" and {len(self._unused) - _MOST_NAMED:,} more" if len(self._unused) > _MOST_NAMED else ""
        return [
            f"Ignored in the templates' folder: {', '.join(map(quoted, self._unused[:_MOST_NAMED]))}{more}. "
            "To serve a file, put it in the site's folder or bucket, where wholinks leaves it alone."
        ]

    def icon(self) -> str:
        """As a file of its own, which a browser draws only if it names SVG's namespace."""
        return _SVG_WITHOUT_NAMESPACE.sub('<svg xmlns="http://www.w3.org/2000/svg"', self.render(ICON))

    def keep(self) -> None:
        # Without the copy, the next build asks for them.
        with suppress(OSError):
            write_whole(_copy_of(self.digest), json.dumps(self.own).encode())

    def render(self, name: str, **values: Any) -> str:
        try:
            return self._environment.get_template(name).render(values)
        except Exception as error:  # A template can raise whatever an expression can.
            raise InputError(f"The template {name}, or one that it includes, failed: {error!r}") from None


def _copy_of(digest: str) -> Path:
    return user_cache() / "templates" / f"{digest}.json"


def _without_controls(value: object) -> object:
    """XML cannot hold them, even escaped."""
    return _NOT_IN_XML.sub(" ", value) if isinstance(value, str) and not isinstance(value, Markup) else value
