"""An index as a Python object: its lists, matrices and rankings, and live updates. See `docs/index-api.md`."""

from wholinks_build.live.analysis import NotConvergedWarning
from wholinks_build.live.batches import Lists
from wholinks_build.live.index import Index, UnsavedChangesWarning
from wholinks_build.live.neighbourhood import TwoHops
from wholinks_build.ranking import Scores

__all__ = ["Index", "Lists", "NotConvergedWarning", "Scores", "TwoHops", "UnsavedChangesWarning"]
