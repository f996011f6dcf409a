"""What a build can be told of the site itself. The command line imports this, so it imports nothing heavy."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SiteOptions:
    """Each is the command line's option of that name. None keeps what the site has, and the empty text clears it."""

    title: str | None = None
    description: str | None = None
    creator: str | None = None
    license: str | None = None
    base_url: str | None = None
    data_url: str | None = None
    replay_url: str | None = None
    host: str | None = None
    templates: str | Path | None = None
