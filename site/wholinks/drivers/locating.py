"""What a user's SITE stands for."""

import os

from wholinks.errors import InputError
from wholinks.fetch.places import is_url
from wholinks.format.layout import MANIFEST
from wholinks.site import Site


def locate(location: str) -> tuple[Site, str | None]:
    """The site that a folder, a URL or a snapshot stands for, and the release named after its `#`."""
    release = ""
    if "#" in location and not os.path.exists(location):
        location, _, release = location.rpartition("#")
    if is_url(location):
        location = location.partition("?")[0]
        zipped = location.lower().endswith(".zip")
        if location.endswith((".html", f"/{MANIFEST}")):
            location = location.rpartition("/")[0]
    else:
        location = os.path.abspath(location).removesuffix(os.sep + MANIFEST)
        if location.lower().endswith((".html", ".htm")):
            from wholinks.drivers.single_file import site_of_page  # Its imports would slow every lookup.

            return site_of_page(location), release or None
        zipped = os.path.isfile(location)
        if not zipped and not os.path.isfile(os.path.join(location, MANIFEST)):
            cause = f"it has no {MANIFEST}" if os.path.exists(location) else "there is no such folder or file"
            raise InputError(f"{location} is not a site: {cause}. `wholinks build SOURCE -o SITE` makes one.")
    return Site(location if zipped else location.rstrip("/") + "/", zipped), release or None
