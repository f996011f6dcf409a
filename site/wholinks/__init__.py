"""Who links to this site? Reads a wholinks site from a folder, a URL or a ZIP.

>>> graph = wholinks.open("https://example.org/links/")
>>> graph.inbound("example.com", limit=50)
"""

from typing import TYPE_CHECKING

from wholinks.errors import CannotTellError, DataError, InputError, UnknownHostError, WholinksError

if TYPE_CHECKING:
    from os import PathLike

    from wholinks.client import Client

__all__ = ["CannotTellError", "DataError", "InputError", "UnknownHostError", "WholinksError", "open"]


def open(site: str | PathLike[str], release: str | None = None) -> Client:
    """Open a site's folder, its URL or a packed `.zip`. `site#name` or `release` picks a release."""
    from wholinks.client import Client  # The browser imports this package too, and has its own driver.

    return Client.open(site, release)
