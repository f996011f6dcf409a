"""The Jinja2 templates, with an owner's own in front of ours."""

from pathlib import Path
from typing import Any

import jinja2

from wholinks.errors import InputError


class Templates:
    def __init__(self, folder: Path | None = None) -> None:
        if folder is not None and not folder.is_dir():
            raise InputError(f"{folder} is not a folder of templates.")
        ours = jinja2.PackageLoader("wholinks_templates", "")
        loaders = [*([jinja2.FileSystemLoader(folder)] if folder else []), ours, jinja2.PrefixLoader({"default": ours})]
        self._environment = jinja2.Environment(
            loader=jinja2.ChoiceLoader(loaders),
            autoescape=jinja2.select_autoescape(("html", "xml")),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
        )

    def render(self, name: str, **values: Any) -> str:
        try:
            return self._environment.get_template(name).render(values)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"{error.filename}, line {error.lineno}: {error.message}") from None
        except Exception as error:  # A template can raise whatever an expression can.
            raise InputError(f"The template {name}, or one that it includes, failed: {error!r}") from None
