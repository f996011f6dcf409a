"""Feeds any bytes to the parsers that we wrote. Each gives an answer or our own error; all else is a finding."""

import json
from binascii import crc32
from contextlib import suppress
from functools import cache
from pathlib import Path

from wholinks import WholinksError
from wholinks.drivers.driver import Driver
from wholinks.engine.asking import ask
from wholinks.fetch.places import Place
from wholinks.format.chunks import Leaf, Root, decode
from wholinks.format.evidence import Tables
from wholinks.format.fields import open_frame
from wholinks.format.manifest import parse_manifest
from wholinks.info import site_info
from wholinks.names import host_of, reverse, unicode_form
from wholinks.questions import kind_named
from wholinks.site import Site
from wholinks.suffixes import domain_of
from wholinks.writers import Writer

SITE = Path(__file__).parents[1] / "fixtures" / "format-1" / "site"
QUESTIONS = [
    kind_named("in").ask(("hub.example",), release="hub", offset=250, limit=20, skip_top=3),
    kind_named("out").ask(("hub.example",), release="hub", subdomains=True, limit=5),
    kind_named("gap").ask(("h1.example", "hub.example", "h2.example"), release="hub", limit=5),
    kind_named("similar").ask(("h1.example",), release="hub", limit=5),
    kind_named("path").ask(("h1.example", "h2.example"), release="hub"),
]
EVIDENCE = SITE.parents[1] / "evidence-1" / "site"
ON_EVIDENCE = [
    kind_named("in").ask(("shop.com",), limit=5),
    kind_named("out").ask(("blog.org",), subdomains=True, order="count"),
    kind_named("backlinks").ask(("shop.com",), level="domain", offset=998, limit=5),
    kind_named("anchors").ask(("shop.com",), limit=5),
    kind_named("targets").ask(("shop.com",), level="domain", limit=5),
    kind_named("anchors").ask(("com",), subdomains=True, follow=True, limit=5),
]
# For each target: its site, its questions, and the chunks that it changes.
_CHUNKS = {
    "directory": (SITE, QUESTIONS, lambda kind: kind in (Root, Leaf)),
    "chunks": (SITE, QUESTIONS, lambda kind: kind not in (Root, Leaf)),
    "evidence": (EVIDENCE, ON_EVIDENCE, lambda kind: kind.__module__ == Tables.__module__),
}


def _opened(text, folder=SITE):
    site = Site(f"{folder}/")
    site.use(parse_manifest(text, "the manifest"), Place(site.location))
    return site


@cache
def _real_manifest(folder=SITE):
    return (folder / "wholinks.json").read_bytes()


@cache
def _content(name, offset, length, stamp):
    return open_frame(Path(name).read_bytes()[offset : offset + length], stamp)


def _answer(site, question, content_of):
    query, decoded = ask(site.releases.open(question.release), question), None
    try:
        while True:
            decoded = [chunk.several or content_of(chunk) for chunk in query.send(decoded)]
    except StopIteration as finished:
        return finished.value


def _real(chunk):
    file, offset = chunk.stream.locate(chunk.address, chunk.length)
    return _content(chunk.stream.place.base + file.name, offset, chunk.length, chunk.stamp)


@cache
def real_chunks(target):
    """The stamp and content of each chunk of the target's that its questions read."""
    found, (folder, questions, is_changed) = {}, _CHUNKS[target]

    def noted(chunk):
        if is_changed(chunk.kind):
            found[chunk.stamp] = _real(chunk)
        return decode(_real(chunk), chunk.kind)

    for question in questions:
        _answer(_opened(_real_manifest(folder), folder), question, noted)
    return sorted(found.items())


_decoded = cache(decode)


def _with_one_chunk_replaced(data, target):
    """The first byte picks the chunk, and the rest stands for its fields. Its checksum and stamp are as if right."""
    with suppress(WholinksError):
        open_frame(data, 0)
    stamp, content = real_chunks(target)[sum(data[:1]) % len(real_chunks(target))]
    folder, questions, _ = _CHUNKS[target]
    site = _opened(_real_manifest(folder), folder)

    def content_of(chunk):
        return (
            decode(content[:8] + data[1:], chunk.kind) if chunk.stamp == stamp else _decoded(_real(chunk), chunk.kind)
        )

    for question in questions:
        with suppress(WholinksError):
            answer = _answer(site, question, content_of)
            writer = Writer(answer, "json")
            json.loads(writer.opening() + writer.rows(answer.rows) + writer.closing())


def directory(data):
    _with_one_chunk_replaced(data, "directory")


def chunks(data):
    _with_one_chunk_replaced(data, "chunks")


def evidence(data):
    _with_one_chunk_replaced(data, "evidence")


def manifest(data):
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        found = json.loads(data)
        found.pop("checksum", None)
        data = json.dumps(
            found | {"checksum": crc32(json.dumps(found, sort_keys=True, separators=(",", ":")).encode())}
        ).encode()
    with suppress(WholinksError):
        site = _opened(data)
        for release in site.releases.manifest["releases"]:
            site_info(site.releases.manifest, release)
            Driver().run(
                site.fetcher.run(
                    ask(site.releases.open(release["name"]), kind_named("in").ask(("hub.example",), limit=3))
                )
            )


def names(data):
    if host := host_of(data.decode(errors="surrogateescape")):
        assert host.isascii()
        assert host_of(f"//{host}") == host
        assert host_of(f"//{unicode_form(host)}") == host
        assert reverse(reverse(host)) == host
        assert host.endswith(domain_of(host, frozenset({"uk.co", "ck.*", "ck.!www"})) or "")


def seeds(target):
    if target is manifest:
        return [_real_manifest()]
    if target is names:
        return [
            text.encode() for text in ("https://user@Faß.example.:80/a?b", "[::1]:8", "xn--fa-hia.co.uk", "%41.www.ck")
        ]
    return [bytes([number]) + content[8:] for number, (_, content) in enumerate(real_chunks(target.__name__))]


TARGETS = {target.__name__: target for target in (manifest, directory, chunks, evidence, names)}
