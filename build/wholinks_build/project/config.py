"""Reads `wholinks.toml`, and lays the command line's options over it."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wholinks.errors import InputError, quoted
from wholinks.fetch.places import is_url
from wholinks_build import ranking
from wholinks_build.options import BuildOptions
from wholinks_build.output.profiles import profile_named
from wholinks_build.output.watching import require_domains, with_rivals
from wholinks_build.project.keys import KEYS, PUBLISH_KEYS, checked, site_named, watched_sites
from wholinks_build.sources.options import names_common_crawl

CONFIG = Path("wholinks.toml")

_PATHS = {"output", "drop", "names", "cache", "templates", "around", "watch"}
# An option on the command line also sets aside those of the file that it does not go with.
_EXCLUDES = {
    "top": ("around",),
    "around": ("top",),
    "drop": ("no_drop",),
    "no_drop": ("drop",),
    "split_by": ("release", "date"),
    "release": ("split_by",),
    "date": ("split_by",),
}


@dataclass(frozen=True)
class Project:
    path: Path
    build: Mapping[str, Any]
    """`sources`, `output` and the options of a build, with paths that hold from the working folder."""
    publish: Mapping[str, Any]

    @classmethod
    def read(cls, path: Path | None, otherwise: str) -> Project:
        """`otherwise` says what to give in the place of a wholinks.toml."""
        if path is None and not CONFIG.exists():
            raise InputError(f"There is no {CONFIG} here. {otherwise}, or start a project with `wholinks init`.")
        path = path or CONFIG
        try:
            values = checked(tomllib.loads(path.read_text(encoding="utf-8-sig")), KEYS)
            publish = checked(values.pop("publish", {}), PUBLISH_KEYS, "publish.")
            if publish.get("keep", 1) < 1:
                raise InputError("'publish.keep' must be at least 1.")
            build = {name: _option(name, value, path.parent) for name, value in values.items()}
            _require_valid(build)
        except UnicodeError:
            raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}.") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return cls(path, build, publish)

    def for_build(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of `build_site`. Those `given` on the command line win."""
        options = _overlaid(self.build, given)
        self._require(options, "sources", 'sources = ["commoncrawl:latest"]')
        self._require_output(options)
        if options.get("around") is True:
            self._require(options, "watch", 'the sites that `around = true` means: [watch], then "example.com" = []')
            watch = options["watch"]
            options["around"] = with_rivals(watch) if isinstance(watch, Mapping) else watch
        if options.get("level") == "domain" and isinstance(options.get("watch"), Mapping):
            where = f"{self.path}, under [watch],"
            require_domains(options["watch"], names_common_crawl(options["sources"]), where, 'Set level = "host"')
        return options

    def for_publish(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The build's `keep` is for its folder, and removes nothing from a bucket."""
        shared = {name: self.build[name] for name in self.build.keys() & {"output", "no_drop", "templates"}}
        if self.build.get("drop"):
            shared["drop"] = Path(self.build["drop"])
        options = _overlaid({**shared, **self.publish}, given)
        self._require(options, "bucket", 'a line [publish], and under it bucket = "s3://BUCKET"')
        self._require_output(options)
        return options

    def _require(self, options: Mapping[str, Any], name: str, example: str) -> None:
        if not options.get(name):
            raise InputError(f"{self.path} has no {name!r}. Add {example}.")

    def _require_output(self, options: Mapping[str, Any]) -> None:
        self._require(options, "output", 'output = "site"')
        output = Path(options["output"])
        if any(place.is_relative_to(output.resolve()) for place in (self.path.resolve(), self.path.parent.resolve())):
            raise InputError(
                f"{self.path} would be published with the site in {output}. Give the site a folder of its own, "
                'such as output = "site".'
            )


def _overlaid(stored: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value not in (None, ()) and value is not False}
    excluded = {other for name in given for other in _EXCLUDES.get(name, ())}
    return {name: value for name, value in stored.items() if name not in excluded and value is not False} | given


def _option(name: str, value: Any, folder: Path) -> Any:
    if name == "sources":
        return [_source(text, folder) for text in ([value] if isinstance(value, str) else value)]
    if name in _PATHS and isinstance(value, str):
        if not value and name not in ("templates", "watch"):
            raise InputError(f"{name!r} is empty. Give a path, or leave it out.")
        return value and _path(value, folder)
    if name == "watch":
        return watched_sites(value)
    if name == "around" and isinstance(value, list):
        if not value:
            raise InputError("'around' lists no site. Leave it out for the whole graph.")
        return [site_named(text, "'around'") for text in value]
    if name == "columns":
        columns = tuple(column.strip() for column in (value.split(",") if isinstance(value, str) else value))
        if len(columns) not in (1, 2) or not all(columns):
            raise InputError("""'columns' takes two columns, such as ["Source", "Destination"].""")
        return columns
    return value


def _source(text: str, folder: Path) -> str:
    if not text:
        raise InputError("'sources' has an empty entry.")
    return text if text == "-" or text.startswith("commoncrawl:") or is_url(text) else _path(text, folder)


def _path(text: str, folder: Path) -> str:
    if not text.isprintable():
        raise InputError(f"The path {quoted(text)} has a control character. Write / in the place of \\.")
    return str(folder / Path(text).expanduser())


def _require_valid(build: Mapping[str, Any]) -> None:
    """A build checks these too, but cannot name the key."""
    options = {name: value for name, value in build.items() if name not in ("sources", "output")}
    for name, value in options.items():
        try:
            BuildOptions.of(**{name: value})
            if name == "host":
                profile_named(value)
            if name == "rank_by" and value:
                ranking.named(value)
        except InputError as error:
            raise InputError(f"{name.replace('_', '-')!r} is wrong. {error}") from None
    BuildOptions.of(**{name: value for name, value in options.items() if value is not False})
