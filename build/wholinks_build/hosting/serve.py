"""The preview server. Starlette's static files answer range requests."""

import mimetypes
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from wholinks.errors import DataError, InputError
from wholinks.format.layout import MANIFEST
from wholinks.format.manifest import dump_manifest, parse_manifest
from wholinks_build.hosting.content_types import CONTENT_TYPES

_USUAL_PORT = 8000


def serve(site: Path, port: int | None, announce: Callable[[str], None]) -> None:
    """Serve on 127.0.0.1 until interrupted. Without `port`, on the usual one or else on any that is free."""
    if not (site / MANIFEST).is_file():
        fix = "Unzip it first." if site.is_file() else "`wholinks build SOURCE -o SITE` makes one."
        raise InputError(f"{site} is not a site's folder: it has no {MANIFEST}. {fix}")
    try:
        listener = socket.create_server(("127.0.0.1", _USUAL_PORT if port is None else port), backlog=1024)
    except OSError as error:
        if port is not None:
            raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    # Headers and body are sent apart, and must not wait for each other.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    announce(f"http://127.0.0.1:{listener.getsockname()[1]}/index.html")

    def manifest(_: Request) -> Response:
        """A preview reads the folder's own data, which may not be at its --data-url yet."""
        text = (site / MANIFEST).read_bytes()
        # Of a damaged manifest, the page says what is wrong.
        with suppress(DataError):
            text = dump_manifest(parse_manifest(text, MANIFEST) | {"data_url": ""})
        return Response(text, media_type="application/json")

    for ending, content_type in CONTENT_TYPES.items():
        mimetypes.add_type(content_type, ending)
    config = uvicorn.Config(
        Starlette(routes=[Route(f"/{MANIFEST}", manifest), Mount("/", StaticFiles(directory=site, html=True))]),
        log_level="warning",
        lifespan="off",
        headers=[("Cache-Control", "no-cache")],
    )
    uvicorn.Server(config).run([listener])
