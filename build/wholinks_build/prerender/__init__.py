"""Everything in a site but its data: the page, its pre-rendered copies and its runtime; and the offline snapshots."""

lazy from wholinks_build.prerender.site import site_files
lazy from wholinks_build.prerender.snapshots import single_file, viewer

__all__ = ["single_file", "site_files", "viewer"]
