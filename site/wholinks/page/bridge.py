"""What the worker calls. A job is a plan, run one step at a time; each step comes back as a letter and a text."""

import gc
import json
import re
from collections.abc import Callable
from typing import Any

from wholinks.errors import InputError, WholinksError
from wholinks.fetch.protocol import Plan, Reply
from wholinks.fetch.query import Query
from wholinks.graph.releases import OpenRelease
from wholinks.page import typing_ahead
from wholinks.page.address import Address, parse, question_of
from wholinks.page.views import failed_view, view_of
from wholinks.site import Export, Site

Job = Export[Any]

_ROWS_A_BATCH = 1 << 16

_site = _NO_ZIP_YET = Site("")
_jobs: dict[int, Job] = {}


def open_site(location: str, zipped: bool = False) -> None:
    global _site
    _site = Site(location, zipped)
    gc.freeze()
    gc.enable()


def begin(number: int, kind: str, query: str) -> str:
    _jobs[number] = JOBS[kind](_site, query)
    return _step(_jobs[number], None)


def resume(number: int, facts: str, bodies: Any) -> str:
    """`bodies` is one JavaScript array of all the replies' bytes, since each crossing has a cost."""
    joined, at, replies = bodies.to_bytes(), 0, []
    for status, size, headers, failure in json.loads(facts):
        replies.append(Reply(status, joined[at : at + size], headers or {}, failure or ""))
        at += size
    return _step(_jobs[number], replies)


def forget(number: int) -> None:
    _jobs.pop(number, None)


def _step(job: Job, replies: Any) -> str:
    try:
        step = job.send(replies)
    except StopIteration as finished:
        return "D" + json.dumps(finished.value, check_circular=False)
    return "P" + step if isinstance(step, str) else "R" + json.dumps(step)


def _opened(site: Site) -> Plan[None]:
    if site is _NO_ZIP_YET:
        raise InputError("Choose a snapshot first: a ZIP that `wholinks pack` made.")
    if not site.is_open:
        yield from site.open()


def _asked(site: Site, address: Address, query: Callable[[OpenRelease], Query[Any]]) -> Job:
    yield from _opened(site)
    return (yield from site.ask(query, address.get("release")))


def _view(site: Site, query: str) -> Job:
    address: Address = {}
    try:
        address = parse(query)
        view = yield from _asked(site, address, lambda release: view_of(release, address))
    except WholinksError as error:
        view = failed_view(error, address)
    return view._asdict()


def _suggest(site: Site, query: str) -> Job:
    address = parse(query)
    return (yield from _asked(site, address, lambda release: typing_ahead.suggest(release, address.get("q", ""))))


def _warm(site: Site, query: str) -> Job:
    address = parse(query)
    return (yield from _asked(site, address, lambda release: typing_ahead.warm(release, address)))


def _export(site: Site, query: str) -> Job:
    try:
        address = parse(query)
        style = address.get("format", "")
        yield from _opened(site)
        answer = yield from site.export(question_of(address, whole=True), style, _ROWS_A_BATCH)
    except WholinksError as error:
        return {"failure": str(error)}
    words = [*answer.hosts[:1], address.get("view", "in"), *([] if answer.exact else ["partial"])]
    name = re.sub(r"[^\w.-]", "_", "-".join(words))
    return {"name": f"{name}.{style}", "note": "" if answer.exact else "It is only part of the answer."}


JOBS = {"view": _view, "suggest": _suggest, "warm": _warm, "export": _export}
