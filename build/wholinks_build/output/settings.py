"""What a site keeps from one build to the next, until an option says otherwise."""

from pathlib import Path

from wholinks.errors import InputError
from wholinks.format.layout import FORMAT
from wholinks.format.manifest import Manifest, Release, Settings
from wholinks.rankings import Ranking
from wholinks_build.output.options import SiteOptions
from wholinks_build.prerender.templates import Templates


def blank_manifest(
    options: SiteOptions, settings: Settings, earlier: Manifest | None, source: Manifest | None
) -> Manifest:
    """All but the releases. `earlier` is the output's manifest, and `source` that of a site that is the only source."""

    def text(name: str, *manifests: Manifest | None) -> str:
        values = [getattr(options, name), *(manifest.get(name) for manifest in manifests if manifest)]
        return next((str(value) for value in values if value is not None), "")

    manifest: Manifest = {
        "wholinks": FORMAT,
        "title": text("title", earlier, source) or "Who links here",
        "description": text("description", earlier, source),
        "creator": text("creator", earlier, source),
        "license": text("license", earlier, source),
        "base_url": text("base_url", earlier),
        "data_url": text("data_url", earlier),
        "profile": options.host or (earlier["profile"] if earlier else "generic"),
        "settings": settings,
        "releases": [],
    }
    if replay_url := text("replay_url", earlier, source):
        manifest["replay_url"] = replay_url
    return manifest


def settings_for(site: Manifest | None, level: str | None, rank_by: str | None, templates: Templates) -> Settings:
    """Those of the site, but for what the options say."""
    kept, settings = settings_of(site), Settings()
    if level := level or kept.get("level"):
        settings["level"] = level
    if rank_by := kept.get("rank_by") if rank_by is None else rank_by:
        settings["rank_by"] = rank_by
    if templates.own:
        settings["templates"] = templates.digest
    return settings


def settings_of(manifest: Manifest | None) -> Settings:
    if manifest is None:
        return {}
    return manifest["settings"] if "settings" in manifest else _shown_by(manifest["releases"][0])


def _shown_by(release: Release) -> Settings:
    """For a site that does not record its options."""
    first, settings = release["graphs"][0], Settings()
    if len(release["graphs"]) == 1:
        settings["level"] = first["level"]
    ranking = Ranking.labelled(first["ranking"])
    is_default = ranking.came_with_source or (ranking.kind == "pagerank" and "commoncrawl" not in release["provenance"])
    if not is_default:
        settings["rank_by"] = ranking.kind
    return settings


def templates_for(folder: str | Path | None, manifest: Manifest | None, site: Path) -> Templates:
    """Those in `folder`, else those that the site in the folder `site` was built with. The empty text means ours."""
    if folder is not None:
        return Templates.in_folder(Path(folder)) if folder else Templates()
    digest = settings_of(manifest).get("templates")
    return Templates.kept(digest, site) if digest else Templates()


def require_drop_list(withholding: object, drop: Path | None, no_drop: bool) -> None:
    """`withholding` names a site or an index that was built with --drop."""
    if not drop and not no_drop:
        raise InputError(
            f"{withholding} withholds some hosts, and does not record which. Give the list with --drop FILE, "
            "or --no-drop to go on without one, which may publish them again."
        )
