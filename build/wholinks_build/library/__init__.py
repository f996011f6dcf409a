"""An index as a Python object: its lists, matrices and rankings, and live updates. See `docs/index-api.md`."""

from wholinks_build.library.analysis import NotConvergedWarning
from wholinks_build.library.index import Index, UnsavedChangesWarning
from wholinks_build.library.lists import Lists
from wholinks_build.library.neighbourhood import TwoHops
from wholinks_build.ranking import Scores

__all__ = ["Index", "Lists", "NotConvergedWarning", "Scores", "TwoHops", "UnsavedChangesWarning"]
