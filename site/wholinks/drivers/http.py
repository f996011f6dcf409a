"""Sends a round's requests at once, on connections that are kept open."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote, urljoin
from urllib.request import getproxies, proxy_bypass

import urllib3

from wholinks.errors import InputError
from wholinks.fetch.protocol import TIMED_OUT, Reply, Request

# Among a reply's headers: where it came from, after any redirects.
FINAL_URL = ":url"

_CONNECTIONS = 128
# A host that sends a byte now and then has stalled too.
_SLOWEST_BYTES_A_SECOND = 2_000
_ONLY_REDIRECTS = urllib3.Retry(
    total=None, connect=0, read=0, other=0, status=0, redirect=5, respect_retry_after_header=False
)


class HttpClient:
    def __init__(self, headers: Mapping[str, str] | None = None) -> None:
        self._headers = {"User-Agent": "wholinks", "Accept-Encoding": "identity", **(headers or {})}
        self._threads = ThreadPoolExecutor(_CONNECTIONS)
        self._pools: dict[str, urllib3.PoolManager] = {}

    def send(self, requests: list[Request]) -> list[Reply]:
        stalled: list[Request] = []

        def send_one(request: Request, pool: urllib3.PoolManager) -> Reply:
            # Once one has timed out, those still in the queue would each take as long again.
            reply = Reply(0, failure=TIMED_OUT) if stalled else _get(pool, request, dict(self._headers))
            if reply.failure == TIMED_OUT:
                stalled.append(request)
            return reply

        pools = [self._pool(request.file) for request in requests]
        time.sleep(max((request.delay for request in requests), default=0))
        return list((self._threads.map if len(requests) > 1 else map)(send_one, requests, pools))

    def _pool(self, url: str) -> urllib3.PoolManager:
        if (origin := origin_of(url)) not in self._pools:
            self._pools[origin] = pool_for(url)
        return self._pools[origin]

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for pool in self._pools.values():
            pool.clear()


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3]).lower()


def pool_for(url: str) -> urllib3.PoolManager:
    """Connections for that URL's host, through the system's proxy if there is one."""
    scheme, _, host = url.split("/", 3)[:3]
    proxy = getproxies().get(scheme[:-1].lower())
    if not proxy or proxy_bypass(host):
        return urllib3.PoolManager(maxsize=_CONNECTIONS)
    try:
        parts = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        login = urllib3.make_headers(proxy_basic_auth=parts.auth and unquote(parts.auth))
        return urllib3.ProxyManager(parts._replace(auth=None).url, proxy_headers=login, maxsize=_CONNECTIONS)
    except ValueError:
        # The setting is not repeated, since it may hold a password.
        raise InputError(f"The proxy set in {scheme[:-1].lower()}_proxy is not an http or https URL.") from None


def _get(pool: urllib3.PoolManager, request: Request, headers: dict[str, str]) -> Reply:
    if request.length is not None:
        headers["Range"] = f"bytes={request.offset}-{request.offset + request.length - 1}"
    if request.fresh:
        headers["Cache-Control"] = "no-cache"
    deadline = time.monotonic() + request.timeout
    try:
        response = pool.request(
            "GET",
            request.file,
            headers=headers,
            timeout=request.timeout,
            retries=_ONLY_REDIRECTS,
            preload_content=False,
        )
        body = bytearray()
        # A range of a compressed copy cannot be decoded; the reader tells that from the header.
        while len(body) <= request.most and (piece := response.read1(1 << 20, decode_content=response.status != 206)):
            body += piece
            if time.monotonic() > deadline + len(body) / _SLOWEST_BYTES_A_SECOND:
                response.close()
                return Reply(0, failure=TIMED_OUT)
        if len(body) > request.most:
            response.close()
        response.release_conn()
    except urllib3.exceptions.HTTPError as error:
        return Reply(0, failure=_cause(getattr(error, "reason", error)))
    url = request.file
    for hop in response.retries.history if response.retries else ():
        url = urljoin(url, hop.redirect_location)
    shown = {name.lower(): response.headers[name] for name in response.headers}
    return Reply(response.status, bytes(body), shown | {FINAL_URL: url})


def _cause(error: Exception) -> str:
    if isinstance(error, urllib3.exceptions.NewConnectionError):
        return f"there is no connection to its host ({error.__cause__ or error})"
    if isinstance(error, urllib3.exceptions.TimeoutError):
        return TIMED_OUT
    if isinstance(error, urllib3.exceptions.ResponseError):
        return "the host redirects it in a loop"
    if isinstance(error, urllib3.exceptions.ProtocolError):
        return "the connection was cut before the reply was whole"
    return f"the request failed ({error})"
