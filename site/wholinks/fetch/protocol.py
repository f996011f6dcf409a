"""What passes between the reader and a driver. A plan yields requests; one batch of them is one round."""

from collections.abc import Generator, Mapping
from typing import NamedTuple

TIMED_OUT = "timed out"


class Request(NamedTuple):
    file: str
    """A URL or a path."""
    offset: int
    length: int | None
    """None asks for the whole file, with no Range header."""
    most: int
    """The driver stops reading a body once it has more bytes than this."""
    fresh: bool = False
    """The reply must not come from a cache."""
    delay: float = 0
    """Seconds to wait before sending."""
    timeout: float = 7
    """Seconds without a byte, after which the driver gives up with `TIMED_OUT`."""


class Reply(NamedTuple):
    status: int
    """As in HTTP, also for files. 0 where there was no reply."""
    body: bytes = b""
    headers: Mapping[str, str] = {}
    """By lower-case name. A browser may show none."""
    failure: str = ""
    """With status 0: `TIMED_OUT`, or what else went wrong."""


type Plan[T] = Generator[list[Request], list[Reply], T]
