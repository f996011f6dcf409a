"""What the worker calls. A job is a plan, run one step at a time; each step comes back as a letter and a text."""

import gc
import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from wholinks.engine.answer import Answer
from wholinks.errors import DataError, InputError, WholinksError
from wholinks.fetch.cache import Cache
from wholinks.fetch.protocol import Plan, Reply
from wholinks.fetch.query import Query
from wholinks.fetch.replies import GoneError
from wholinks.graph.releases import OpenRelease
from wholinks.page import typing_ahead
from wholinks.page.address import Address, parse, query_of, question_of
from wholinks.page.host import first_glance
from wholinks.page.problems import removed_releases
from wholinks.page.views import View, failed_view, view_of
from wholinks.site import Export, Site

Job = Export[Any]

_ROWS_A_BATCH = 1 << 16
_REMEMBERED_VIEWS = 8
_RELEASES = ("release", "since")

_site = _NO_SNAPSHOT_YET = Site("")
_jobs: dict[int, Job] = {}
_views: Cache[tuple[OpenRelease, str], View] = Cache(_REMEMBERED_VIEWS)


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
    if site is _NO_SNAPSHOT_YET:
        raise InputError("Choose a snapshot first: a ZIP or an HTML file that “wholinks pack” made.")
    if not site.is_open:
        yield from site.open()


def _asked(site: Site, address: Address, query: Callable[[OpenRelease], Query[Any]]) -> Job:
    yield from _opened(site)
    return (yield from site.ask(query, address.get("release")))


def _of_held_releases(site: Site, address: Address) -> Address:
    """Without the releases that the site does not have, so that the defaults stand in for them."""
    return {name: value for name, value in address.items() if name not in _RELEASES or value in site.releases.names}


def _view(site: Site, query: str) -> Job:
    address: Address = {}
    try:
        address = parse(query)
        yield from _opened(site)
        if _of_held_releases(site, address) != address:
            yield from site.open()  # The release may be newer than this visit.
        yield from _glance(site, address)
        view = yield from _held_view(site, address)
    except WholinksError as error:
        view = failed_view(error, address)
    return view._asdict()


def _glance(site: Site, address: Address) -> Job:
    """Send ahead what can be shown of a view long before the rest."""
    if sooner := first_glance(address):
        view = yield from _held_view(site, {**address, **sooner})
        if view.state == "ready":
            own = {name: value for name, value in parse(view.query).items() if name not in sooner}
            yield json.dumps(view._replace(query=query_of(own))._asdict())


def _held_view(site: Site, address: Address) -> Plan[View]:
    held = _of_held_releases(site, address)
    try:
        view = yield from site.ask(partial(_remembered_view, held), held.get("release"))
    except WholinksError as error:
        if _of_held_releases(site, address) != held:  # A rebuild has just removed one.
            return (yield from _held_view(site, address))
        view = failed_view(error, held)
    if removed := [address[name] for name in _RELEASES if name in address and name not in held]:
        shown = site.releases.open(held.get("release")).name
        return view._replace(content=[removed_releases(removed, shown), *view.content])
    return view


def _remembered_view(address: Address, release: OpenRelease) -> Query[View]:
    """A view that was read ahead is not worked out again. A rebuilt site has other releases, and so other keys."""
    key = release, query_of(address)
    if (view := _views.get(key)) is None:
        view = yield from view_of(release, address)
        if view.state == "ready":
            _views.put(key, view, 1)
    return view


def _peek(site: Site, query: str) -> Job:
    """Read what a view needs, and show nothing."""
    yield from _view(site, query)


def _about(site: Site, _: str) -> Job:
    try:
        yield from _opened(site)
    except WholinksError as error:
        return {"failure": str(error)}
    manifest = site.releases.manifest
    return {"title": manifest["title"], "creator": manifest["creator"], "license": manifest["license"]}


def _suggest(site: Site, query: str) -> Job:
    address = parse(query)
    return (yield from _asked(site, address, lambda release: typing_ahead.suggest(release, address.get("q", ""))))


def _warm(site: Site, query: str) -> Job:
    address = parse(query)
    option = yield from _asked(site, address, lambda release: typing_ahead.find(release, address["q"]))
    if option:
        yield from _asked(site, address, partial(_remembered_view, address))
    return option


def _export(site: Site, query: str) -> Job:
    """A download is of the site as it is now, however long the page has been open."""
    seen = site.releases.manifest if site.is_open else None
    try:
        address = parse(query)
        style = address.get("format", "")
        yield from site.open()
        address = _of_held_releases(site, address)
        answer = yield from _whole_list(site, address, style)
    except WholinksError as error:
        if seen is not None and site.releases.manifest != seen and not isinstance(error, DataError):
            return {"failure": "The site was rebuilt, and the new build does not have that list.", "rebuilt": True}
        return {"failure": str(error)}
    rebuilt = seen is not None and site.releases.manifest != seen
    notes = []
    if rebuilt:
        notes.append("The site was rebuilt, and this is the new build's list.")
    if not answer.exact:
        notes.append("It is only part of the answer.")
    return {"name": f"{_file_name(answer, address)}.{style}", "note": " ".join(notes), "rebuilt": rebuilt}


def _whole_list(site: Site, address: Address, style: str) -> Export[Answer]:
    manifest = site.releases.manifest
    try:
        return (yield from site.export(question_of(address, whole=True), style, _ROWS_A_BATCH))
    except GoneError:
        yield from site.open()
        if site.releases.manifest == manifest:
            raise
        raise DataError("The site was rebuilt during the download. Press the button again.") from None


def _file_name(answer: Answer, address: Address) -> str:
    """Such as `example.com-domain-in-2024`."""
    scope = "subdomains" if answer.joined else answer.level
    words = [*answer.hosts[:1], scope, address.get("view", "in"), answer.release]
    if "linkers" in address:
        words.insert(-1, "linkers")
    if answer.compared_with:
        words += ["since", answer.compared_with]
    if not answer.exact:
        words.append("partial")
    return re.sub(r"[^\w.-]", "_", "-".join(words))


JOBS = {"view": _view, "suggest": _suggest, "warm": _warm, "peek": _peek, "export": _export, "about": _about}
