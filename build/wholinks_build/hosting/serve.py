"""The preview server. Starlette's static files answer range requests."""

import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.staticfiles import StaticFiles

from wholinks.errors import InputError
from wholinks.format.layout import MANIFEST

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
    config = uvicorn.Config(
        StaticFiles(directory=site, html=True),
        log_level="warning",
        lifespan="off",
        headers=[("Cache-Control", "no-cache")],
    )
    uvicorn.Server(config).run([listener])
