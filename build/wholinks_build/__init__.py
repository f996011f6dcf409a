"""Builds wholinks indexes and sites. Names load on first use, so that a lookup imports none of the pipeline."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wholinks_build.building import build_index, build_site
    from wholinks_build.live import Index, Lists, NotConvergedWarning, Scores, UnsavedChangesWarning

__all__ = ["Index", "Lists", "NotConvergedWarning", "Scores", "UnsavedChangesWarning", "build_index", "build_site"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "building" if name.startswith("build_") else "live"
    return getattr(import_module(f"{__name__}.{module}"), name)
