"""Serves queries their chunks: from the caches, or by requests whose replies it checks and retries."""

from binascii import crc32
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from wholinks.errors import DataError
from wholinks.fetch.cache import Cache
from wholinks.fetch.merging import merge_reads
from wholinks.fetch.places import Place
from wholinks.fetch.protocol import Plan, Reply, Request
from wholinks.fetch.query import Chunk, Query
from wholinks.fetch.replies import Fault, GoneError, Retries, fault_in, wrong_content
from wholinks.format.chunks import decode
from wholinks.format.fields import DamagedChunkError, open_frame, open_frames
from wholinks.format.manifest import DataFile

_LARGEST_ROUND = 64 << 20
_RANGE_TRIES = 2
# Enough of an unexpected body to tell what it is.
_SLACK = 4096


@dataclass
class Traffic:
    rounds: int = 0
    requests: int = 0
    bytes: int = 0


@dataclass(eq=False, repr=False)
class _Read:
    """Part or all of a data file, and the chunks wanted from it with their offsets."""

    place: Place
    file: DataFile
    chunks: list[tuple[int, Chunk]]
    whole: bool

    @property
    def span(self) -> tuple[int, int]:
        if self.whole:
            return 0, self.file.size
        start = self.chunks[0][0]
        return start, max(offset + chunk.length for offset, chunk in self.chunks) - start

    def request(self, retries: Retries) -> Request:
        file, base = self.place.locate(self.file.name)
        offset, length = self.span
        asked = None if self.whole and base is None else length
        return Request(file, (base or 0) + offset, asked, self.file.size + _SLACK, retries.tries > 0, retries.delay)


class Fetcher:
    def __init__(self, chunk_cache: int = 16 << 20, file_cache: int = 48 << 20) -> None:
        """The sizes are bytes of decompressed chunks, and of files that a host sent whole."""
        self.traffic = Traffic()
        self._chunks: Cache[int, Any] = Cache(chunk_cache)
        self._files: Cache[str, bytes] = Cache(file_cache)
        self._pinned: dict[str, bytes | None] = {}

    def run[T](self, query: Query[T]) -> Plan[T]:
        try:
            wanted = next(query)
            while True:
                wanted = query.send((yield from self._load(wanted)))
        except StopIteration as finished:
            result: T = finished.value
            return result

    def pin(self, place: Place, files: Iterable[DataFile]) -> Plan[None]:
        """Load files whole, and keep them until `unpin`."""
        missing = [file for file in files if self._pinned.setdefault(file.name) is None]
        yield from self._fetch([_Read(place, file, [], whole=True) for file in missing], {})

    def unpin(self) -> None:
        self._pinned.clear()

    def read[T](self, request: Request, where: str, parse: Callable[[bytes], T]) -> Plan[T]:
        """Bytes that no manifest describes. `parse` raises `DataError` for wrong ones, which are asked for again."""
        retries = Retries()
        while True:
            again = request._replace(delay=retries.delay, fresh=request.fresh or retries.tries > 0)
            (reply,) = yield from self._send([again])
            if (fault := fault_in(reply)) is None:
                whole_file = request.length is not None and reply.status == 200 and len(reply.body) > request.length
                if whole_file and len(reply.body) < request.offset + (request.length or 0):
                    raise DataError(
                        f"Cannot read {where}: its host ignores range requests. Download it and open the copy."
                    )
                try:
                    return parse(reply.body[request.offset if whole_file else 0 :][: request.length])
                except DataError:
                    if retries.tries >= _RANGE_TRIES:
                        raise
                    fault = Fault("it is damaged", gone=True)
            retries.record_or_raise([(where, fault)])

    def _send(self, requests: list[Request]) -> Plan[list[Reply]]:
        replies = yield requests
        self.traffic.rounds += 1
        self.traffic.requests += len(requests)
        self.traffic.bytes += sum(len(reply.body) for reply in replies)
        return replies

    def _load(self, wanted: list[Chunk]) -> Plan[list[Any]]:
        found: dict[int, Any] = {}
        missing: dict[tuple[Place, DataFile], list[tuple[int, Chunk]]] = {}
        for chunk in wanted:
            if chunk.stamp not in found:
                found[chunk.stamp] = cached = self._chunks.get(chunk.stamp)
                if cached is None:
                    file, offset = chunk.stream.locate(chunk.address, chunk.length)
                    missing.setdefault((chunk.stream.place, file), []).append((offset, chunk))
        if missing:
            reads = self._plan_reads(missing, found)
            untried = [read for read in reads if read.place.ranges_work is None and not read.whole]
            if len(untried) > 1 and sum(read.file.size for read in untried) > _LARGEST_ROUND:
                # A host that ignores ranges would send a whole file for each of these, so one goes ahead.
                yield from self._round([min(untried, key=lambda read: read.span[1] / read.file.size)], found)
                reads = self._plan_reads(missing, found)
            yield from self._fetch(reads, found)
        return [found[chunk.stamp] for chunk in wanted]

    def _plan_reads(
        self, missing: dict[tuple[Place, DataFile], list[tuple[int, Chunk]]], found: dict[int, Any]
    ) -> list[_Read]:
        reads: list[_Read] = []
        ranged: list[tuple[_Read, int, Chunk]] = []
        for (place, file), chunks in missing.items():
            chunks = [entry for entry in chunks if found[entry[1].stamp] is None]
            if not chunks:
                continue
            read = _Read(place, file, sorted(chunks, key=lambda entry: entry[0]), whole=True)
            if held := self._pinned.get(file.name) or self._files.get(file.name):
                try:
                    self._decode(read, held, 0, found)
                except DamagedChunkError as error:
                    raise GoneError(f"Cannot read {place.describe(file.name)}: it is damaged: {error}.") from None
            elif place.ranges_work is False:
                reads.append(read)
            else:
                ranged += [(read, offset, chunk) for offset, chunk in read.chunks]
        for start, stop in merge_reads([(read, offset, chunk.length) for read, offset, chunk in ranged]):
            read = ranged[start][0]
            reads.append(_Read(read.place, read.file, [entry[1:] for entry in ranged[start:stop]], whole=False))
        return reads

    def _fetch(self, reads: list[_Read], found: dict[int, Any]) -> Plan[None]:
        while reads:
            size = count = 0
            while count < len(reads) and size < _LARGEST_ROUND:
                size += reads[count].span[1]
                count += 1
            yield from self._round(reads[:count], found)
            reads = reads[count:]

    def _round(self, reads: list[_Read], found: dict[int, Any]) -> Plan[None]:
        retries = Retries()
        while True:
            replies = yield from self._send([read.request(retries) for read in reads])
            outcomes = [(read, self._accept(read, reply, found)) for read, reply in zip(reads, replies, strict=True)]
            failed = [(read, fault) for read, fault in outcomes if fault]
            if not failed:
                return
            retries.record_or_raise([(read.place.describe(read.file.name), fault) for read, fault in failed])
            retried: dict[object, _Read] = {}
            for read, fault in failed:
                # Ranges that keep failing may be the host's fault (GitHub Pages) or the browser's (Firefox 147).
                hopeless = retries.tries >= _RANGE_TRIES and fault.wait is None and not fault.timed_out
                if read.place.members is None and (fault.needs_whole or hopeless):
                    whole = retried.setdefault((read.place, read.file), _Read(read.place, read.file, [], whole=True))
                    whole.chunks += read.chunks
                else:
                    retried[id(read)] = read
            reads = list(retried.values())

    def _accept(self, read: _Read, reply: Reply, found: dict[int, Any]) -> Fault | None:
        if fault := fault_in(reply):
            return fault
        (offset, length), body, file = read.span, reply.body, read.file
        # A host may send all of a file where a range was asked for, but never just one member of a ZIP.
        is_whole = len(body) == file.size and (length == file.size or read.place.members is None)
        if not is_whole and len(body) not in (length, file.size - offset):
            if read.place.members is not None and reply.status == 200 and len(body) > length:
                return Fault("its host ignores range requests; download the ZIP and open the copy", retryable=False)
            return wrong_content(f"{len(body):,} bytes came where {length:,} were due", reply)
        try:
            if is_whole and crc32(body) != file.crc32:
                raise DamagedChunkError("its checksum is not the manifest's")
            self._decode(read, body, 0 if is_whole else offset, found)
        except DamagedChunkError as error:
            return wrong_content(error, reply)
        if is_whole and file.name in self._pinned:
            self._pinned[file.name] = body
        elif is_whole:
            self._files.put(file.name, body, len(body))
        if not is_whole and len(body) == length:
            read.place.ranges_work = True
        elif read.place.ranges_work is None and read.chunks and (read.whole or length < file.size):
            read.place.ranges_work = read.place.members is not None
        return None

    def _decode(self, read: _Read, body: bytes, start: int, found: dict[int, Any]) -> None:
        view = memoryview(body)
        for offset, chunk in read.chunks:
            frame = view[offset - start : offset - start + chunk.length]
            if chunk.several:
                for stamp, content in open_frames(frame):
                    self._chunks.put(stamp, decode(content, chunk.kind), len(content))
                found[chunk.stamp], size = True, 1
            else:
                content = open_frame(frame, chunk.stamp)
                found[chunk.stamp], size = decode(content, chunk.kind), len(content)
            self._chunks.put(chunk.stamp, found[chunk.stamp], size)
