"""What the worker calls. A job is a plan, run one step at a time; each step comes back as a letter and a text."""

import gc
import json
import re
from collections.abc import Generator
from typing import Any

from wholinks.errors import InputError, WholinksError
from wholinks.fetch.protocol import Plan, Reply, Request
from wholinks.page import front, typing_ahead
from wholinks.page.address import Address, parse, question_of
from wholinks.page.host import older_release
from wholinks.page.views import failed_view, view_of
from wholinks.site import Site
from wholinks.writers import FORMATS, Writer

# It yields requests, or a piece of a download.
Job = Generator[list[Request] | str, list[Reply], Any]

_ROWS_A_PIECE = 1 << 16

_site = _NO_ZIP_YET = Site("")
_jobs: dict[int, Job] = {}


def open_site(location: str, zipped: bool = False) -> None:
    global _site
    _site = Site(location, zipped)
    gc.freeze()
    gc.enable()


def begin(number: int, kind: str, query: str) -> str:
    _jobs[number] = {"view": _view, "suggest": _suggest, "warm": _warm, "export": _export}[kind](_site, query)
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
    if not hasattr(site, "manifest"):
        yield from site.open()


def _view(site: Site, query: str) -> Job:
    address: Address = {}
    try:
        address = parse(query)
        yield from _opened(site)
        view = yield from site.ask(lambda graphs: view_of(site, graphs, address), address.get("release"))
    except WholinksError as error:
        view = failed_view(error, address)
    return view._asdict()


def _suggest(site: Site, query: str) -> Job:
    address = parse(query)
    yield from _opened(site)
    return (
        yield from site.ask(lambda graphs: typing_ahead.suggest(graphs, address.get("q", "")), address.get("release"))
    )


def _warm(site: Site, query: str) -> Job:
    address = parse(query)
    return (yield from site.ask(lambda graphs: typing_ahead.warm(site, graphs, address), address.get("release")))


def _export(site: Site, query: str) -> Job:
    try:
        address = parse(query)
        style = next((style for style in FORMATS if style == address.get("format")), None)
        if style is None:
            raise InputError(f"The format is one of {', '.join(FORMATS)}.")
        yield from _opened(site)
        view = address.get("view", "in")
        if view == "lookup":
            answer = yield from site.ask(lambda graphs: front.look_up(graphs, address), address.get("release"))
            writer = Writer(answer, style)
            yield writer.opening() + writer.rows(answer.records)
        else:
            older = (site, older_release(site, address)) if view in ("new", "lost") else None
            listing = yield from site.listing(question_of(address, whole=True), older)
            writer = Writer(answer := listing.answer, style)
            yield writer.opening()
            while records := (yield from site.fetcher.run(listing.next_batch(_ROWS_A_PIECE))):
                yield writer.rows(records)
        yield writer.closing()
    except WholinksError as error:
        return {"failure": str(error)}
    name = re.sub(r"[^\w.-]", "_", "-".join([*answer.hosts[:1], view]))
    return {"name": f"{name}.{style}", "note": "It is only part of the answer." if answer.capped else ""}
