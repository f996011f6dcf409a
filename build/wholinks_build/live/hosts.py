"""Names and ids. A host added since the index was written takes the next free id until `compact()`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import DataError, InputError, UnknownHostError, quoted
from wholinks.names import host_of, reverse
from wholinks.suffixes import domain_of
from wholinks.typed import require_host
from wholinks_build.csr.files import IndexFiles
from wholinks_build.csr.name_sort import search
from wholinks_build.csr.name_table import NameTable
from wholinks_build.derive.suffix_list import suffix_rules_for
from wholinks_build.live.stored import BAD_OFFSET, damaged
from wholinks_build.work.arrays import Ids

Host = str | int | np.integer[Any]
"""A name or URL as people write it, or an id."""
Hosts = Iterable[Host] | NDArray[np.integer[Any]]

MISSING = -1
# One dict or list would stop to move all its entries each time it grew.
_SHARDS = 1 << 12
_PAGE = 1 << 12
_MOST_NAMED = 10


class HostTable:
    def __init__(self, files: IndexFiles) -> None:
        self.stored = files.names
        self.stored_count = self.count = len(files.names)
        self._folder = files.folder
        # In a graph of domains, a host stands for its domain.
        self._suffixes = frozenset(
            suffix_rules_for(files.facts["provenance"]) if files.facts["level"] == "domain" else ()
        )
        self._new_ids: defaultdict[int, dict[str, int]] = defaultdict(dict)
        self._new_keys: defaultdict[int, list[str]] = defaultdict(list)

    def id_of(self, host: Host) -> int:
        if not isinstance(host, str):
            return host if type(host) is int and 0 <= host < self.count else self._checked_id(host)
        key = self._key_for(host, strict=False)
        [found] = self.find([key])
        if found == MISSING:
            raise _unknown([reverse(key)])
        return found

    def ids_of(self, hosts: Hosts) -> Ids:
        ids, unknown = self.look_up(hosts)
        if unknown:
            names = [reverse(key) for key in dict.fromkeys(unknown.values())]
            raise _unknown(names)
        return ids

    def look_up(self, hosts: Hosts, strict: bool = False) -> tuple[Ids, dict[int, str]]:
        """The ids, and by place the reversed names that have none. With `strict`, text must name a host."""
        if isinstance(hosts, str | bytes) or not isinstance(hosts, Iterable):
            raise InputError(f"Give a list or an array of hosts, not {quoted(hosts)} alone.")
        if isinstance(hosts, range):
            hosts = np.arange(hosts.start, hosts.stop, hosts.step)
        if isinstance(hosts, np.ndarray) and hosts.dtype.kind in "iu" and hosts.ndim == 1:
            if len(outside := hosts[(hosts < 0) | (hosts >= self.count)]):
                raise _unknown([f"id {number}" for number in outside[: _MOST_NAMED + 1]])
            return hosts.astype(np.uint32), {}
        given = list(hosts)
        ids = [0 if isinstance(host, str) else self._checked_id(host) for host in given]
        texts = {place: host for place, host in enumerate(given) if isinstance(host, str)}
        keys = {text: self._key_for(text, strict) for text in dict.fromkeys(texts.values())}
        found = dict(zip(keys, self.find(list(keys.values())), strict=True))
        unknown = {}
        for place, text in texts.items():
            if found[text] == MISSING:
                unknown[place] = keys[text]
            else:
                ids[place] = found[text]
        return np.array(ids, np.uint32), unknown

    def find(self, keys: Sequence[str]) -> list[int]:
        """The id of each reversed name, or MISSING."""
        if not keys:
            return []
        try:
            matches = search(self.stored, NameTable.of(keys))
        except DataError:
            raise damaged(self._folder / "names.off", BAD_OFFSET) from None
        return [
            place if found else self._new_ids.get(hash(key) % _SHARDS, {}).get(key, MISSING)
            for key, place, found in zip(keys, matches.places.tolist(), matches.found.tolist(), strict=True)
        ]

    def add(self, key: str) -> int:
        """The id of a reversed name that is not among the stored ones."""
        shard = self._new_ids[hash(key) % _SHARDS]
        if key not in shard:
            self._new_keys[(self.count - self.stored_count) // _PAGE].append(key)
            shard[key] = self.count
            self.count += 1
        return shard[key]

    def key_of(self, host: int) -> str:
        if host < self.stored_count:
            return self.stored[host]
        page, place = divmod(host - self.stored_count, _PAGE)
        return self._new_keys[page][place]

    def new_keys(self) -> list[str]:
        return [key for page in self._new_keys.values() for key in page]

    def between(self, low: str, high: str) -> Ids:
        """The ids of the reversed names in that half-open range."""
        stored = np.arange(self.stored.position(low), self.stored.position(high), dtype=np.uint32)
        new = [host for host, key in enumerate(self.new_keys(), self.stored_count) if low <= key < high]
        return np.concatenate([stored, np.array(new, np.uint32)])

    def _key_for(self, text: str, strict: bool) -> str:
        """Text that names no host gets a key that no host has, and that is safe to show."""
        host = require_host(text) if strict else host_of(text)
        if host and self._suffixes and self.find([reverse(host)]) == [MISSING]:
            host = domain_of(host, self._suffixes) or host
        return reverse(host or quoted(text))

    def _checked_id(self, host: object) -> int:
        if isinstance(host, bool) or not isinstance(host, int | np.integer):
            raise InputError(f"{quoted(host)} is not a host: give a name, a URL or an id.")
        if not 0 <= host < self.count:
            raise _unknown([f"id {host}"])
        return int(host)


def _unknown(names: list[str]) -> UnknownHostError:
    shown = names if len(names) <= _MOST_NAMED else [*names[:_MOST_NAMED], "and more"]
    return UnknownHostError(shown, graph="the index")
