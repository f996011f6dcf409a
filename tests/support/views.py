"""The page's Python, run without a browser."""

from wholinks.drivers.driver import Driver
from wholinks.page import bridge
from wholinks.site import Site
from wholinks_build.prerender.markup import Markup


def shown(folder, query, job="view"):
    """The state and the HTML of a view. Of an export, what the page is told of it, with its `text`."""
    pieces = []
    result = Driver().run(bridge.JOBS[job](Site(f"{folder}/"), query), pieces.append)
    if job == "view":
        return result["state"], Markup({}).write(result["content"])
    return result | {"text": "".join(pieces)}
