"""Builds wholinks indexes and sites. Names load on first use, so that a lookup imports none of the pipeline."""

lazy from wholinks_build.building import build_index, build_site
lazy from wholinks_build.live import Index, Lists, NotConvergedWarning, Scores, UnsavedChangesWarning

__all__ = ["Index", "Lists", "NotConvergedWarning", "Scores", "UnsavedChangesWarning", "build_index", "build_site"]
