"""What a reply means, and whether asking again can help."""

from typing import NamedTuple

from wholinks.errors import DataError, quoted
from wholinks.fetch.protocol import TIMED_OUT, Reply, Request

_WAITS = (0, 0.2, 0.5, 1, 2)
_LONGEST_WAIT = 4
# Seconds of waits and timeouts after which there is no other try, and what a timeout counts for.
_LONGEST_ROUND = 21
_TIMEOUT = Request._field_defaults["timeout"]


class GoneError(DataError):
    """A file is missing or is not what the manifest says. A newer manifest may explain it."""


class Fault(NamedTuple):
    cause: str
    retryable: bool = True
    """Asking again may help."""
    gone: bool = False
    wait: float | None = None
    """Seconds that the host wants to be left alone, where it is busy."""
    timed_out: bool = False
    needs_whole: bool = False
    """A plain GET may work where a range does not."""


def fault_in(reply: Reply) -> Fault | None:
    """What is wrong with a reply, as far as that shows without knowing the file."""
    status, start = reply.status, reply.body[:64].lstrip().lower()
    if status == 0:
        if reply.failure == TIMED_OUT:
            return Fault("the host stalled and the request timed out", timed_out=True)
        return Fault(reply.failure or "the request failed")
    if status in (408, 425, 429) or status >= 500:
        asked = reply.headers.get("retry-after", "")
        wait = min(int(asked), _LONGEST_WAIT) if asked.isdecimal() and len(asked) < 9 else 0.5
        return Fault(
            f"the host is {'limiting requests' if status == 429 else 'busy or failing'} (status {status})", wait=wait
        )
    if status == 416:
        return Fault("the host refused the range (status 416): the file may be cut short", gone=True, needs_whole=True)
    if status in (404, 410):
        return Fault("it is missing, or the host does not serve files of its type", retryable=False, gone=True)
    if status not in (200, 206):
        # Buckets answer 403 for a file that is not there.
        return Fault(f"the host refused it (status {status})", retryable=False, gone=status == 403)
    if start.startswith((b"<!doctype html", b"<html", b"<head", b"<?xml")):
        return Fault("the host sent an HTML page in its place, so it is probably missing", retryable=False, gone=True)
    if start.startswith(b"version https://git-lfs"):
        return Fault("the host sent a Git LFS pointer in its place; publish the file itself", retryable=False)
    return None


def wrong_content(cause: object, reply: Reply) -> Fault:
    encoding = reply.headers.get("content-encoding", "identity")
    if reply.status == 206 and encoding != "identity":
        return Fault(f"the host cuts ranges from a compressed ({quoted(encoding, 20)}) copy", needs_whole=True)
    return Fault(f"it is damaged: {cause}", gone=True)


class Retries:
    """The tries of one round. They end within half a minute, whatever the host does."""

    def __init__(self) -> None:
        self.tries = 0
        self.delay = 0.0
        self._spent = 0.0

    def record_or_raise(self, faults: list[tuple[str, Fault]]) -> None:
        """Take note of each (file, fault) of a try, and raise if there is to be no other."""
        timed_out = any(fault.timed_out for _, fault in faults)
        self._spent += self.delay + (_TIMEOUT if timed_out else 0)
        file, fault = min(faults, key=lambda entry: (entry[1].retryable, not entry[1].timed_out))
        # Even a lasting fault gets one more try, past the caches: a browser may have kept an error page.
        if (self.tries and not fault.retryable) or self.tries == len(_WAITS) or self._spent >= _LONGEST_ROUND:
            raise (GoneError if fault.gone else DataError)(f"Cannot read {file}: {fault.cause}.")
        waits = [fault.wait for _, fault in faults if fault.wait is not None]
        # Wrong bytes are asked for again at once. Only a host in trouble is given time.
        wait = max([0 if fault.gone or timed_out else _WAITS[self.tries], *waits])
        self.delay = min(wait, _LONGEST_ROUND - self._spent)
        self.tries += 1
