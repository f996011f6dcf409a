"""What an open index answers about some hosts. Each question has a form for one host and one for a batch."""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wholinks.errors import InputError
from wholinks.format.layout import Direction
from wholinks.names import range_under, reverse
from wholinks.typed import require_host
from wholinks.wording import counted
from wholinks_build.csr.files import Facts, IndexFiles
from wholinks_build.live import neighbourhood
from wholinks_build.live.batches import Flags, Lists, among
from wholinks_build.live.hosts import Host, Hosts, HostTable
from wholinks_build.live.links import Links, require_direction
from wholinks_build.live.neighbourhood import TwoHops
from wholinks_build.live.verify import verify
from wholinks_build.work.arrays import Ids, Offsets

DEFAULT_CAP = 10_000_000


@dataclass
class State:
    """One version of the files, and the changes in front of it."""

    files: IndexFiles
    hosts: HostTable
    links: Links

    @classmethod
    def of(cls, files: IndexFiles, capacity: int) -> State:
        return cls(files, HostTable(files), Links(files, capacity))

    def verify(self) -> None:
        """Check every byte, once. Kernels and SciPy check no bounds, so this comes before they see the files."""
        if not self.links.stored["out"].trusted:
            verify(self.files)
            for stored in self.links.stored.values():
                stored.trusted = True


class Questions:
    """A host is a name, a URL or an id. Answers are ascending ids, and include unsaved changes."""

    folder: Path
    _open_state: State | None

    @property
    def _state(self) -> State:
        if self._open_state is None:
            raise InputError(f"The index {self.folder} is closed.")
        return self._open_state

    @property
    def facts(self) -> Facts:
        """The counts, ranking and provenance of the files, without unsaved changes."""
        return self._state.files.facts

    @property
    def host_count(self) -> int:
        return self._state.hosts.count

    @property
    def link_count(self) -> int:
        return self._state.links.count()

    def __len__(self) -> int:
        return self.host_count

    def __contains__(self, host: Host) -> bool:
        try:
            self.id_of(host)
        except KeyError:
            return False
        return True

    def id_of(self, host: Host) -> int:
        return self._state.hosts.id_of(host)

    def ids_of(self, hosts: Hosts) -> Ids:
        return self._state.hosts.ids_of(hosts)

    def name_of(self, host: Host) -> str:
        """The ASCII name, the usual way round."""
        return reverse(self._state.hosts.key_of(self.id_of(host)))

    def names_of(self, hosts: Hosts) -> list[str]:
        key_of = self._state.hosts.key_of
        return [reverse(key_of(host)) for host in self.ids_of(hosts).tolist()]

    def under(self, name: str) -> Ids:
        """The host of that name, if there is one, and every host under it. The name may be a suffix, such as `uk`."""
        key, hosts = reverse(require_host(name.removeprefix("."))), self._state.hosts
        return np.sort(np.concatenate([hosts.between(key, key + "\0"), hosts.between(*range_under(key))]))

    def with_prefix(self, prefix: str) -> Ids:
        """The hosts whose reversed name starts with this text, such as `com.example`."""
        return self._state.hosts.between(prefix, prefix + chr(sys.maxunicode))

    def successors(self, host: Host) -> Ids:
        """The hosts it links to. This is a view of the file, unless the list has unsaved changes."""
        state = self._state
        return state.links.one(state.hosts.id_of(host), "out")

    def predecessors(self, host: Host) -> Ids:
        """The hosts that link to it. This is a view of the file, unless the list has unsaved changes."""
        state = self._state
        return state.links.one(state.hosts.id_of(host), "in")

    def successors_many(self, hosts: Hosts) -> Lists:
        return self._state.links.many(self.ids_of(hosts), "out")

    def predecessors_many(self, hosts: Hosts) -> Lists:
        return self._state.links.many(self.ids_of(hosts), "in")

    def out_degree(self, host: Host) -> int:
        return self._state.links.degree(self.id_of(host), "out")

    def in_degree(self, host: Host) -> int:
        return self._state.links.degree(self.id_of(host), "in")

    def out_degrees(self, hosts: Hosts | None = None) -> Offsets:
        """By default of every host, by id."""
        return self._state.links.degrees(self._these_or_all(hosts), "out")

    def in_degrees(self, hosts: Hosts | None = None) -> Offsets:
        """By default of every host, by id."""
        return self._state.links.degrees(self._these_or_all(hosts), "in")

    def has_link(self, source: Host, target: Host) -> bool:
        state = self._state
        return state.links.has(state.hosts.id_of(source), state.hosts.id_of(target))

    def has_links(self, sources: Hosts, targets: Hosts) -> Flags:
        """For each source, whether it links to the target in the same place."""
        return self._state.links.exist(*paired(self.ids_of(sources), self.ids_of(targets)))

    def mutuals(self, host: Host) -> Ids:
        """The hosts that it links to and that link to it."""
        host = self.id_of(host)
        shorter, longer = sorted((self.successors(host), self.predecessors(host)), key=len)
        return shorter[among(shorter, longer)]

    def mutuals_many(self, hosts: Hosts) -> Lists:
        return neighbourhood.mutuals(self._state.links, self.ids_of(hosts))

    def two_hops(self, host: Host, direction: Direction = "out", cap: int | None = DEFAULT_CAP) -> TwoHops[Ids]:
        """The hosts two links away. At most `cap` second links are read, from the shortest lists first."""
        batch = np.array([self.id_of(host)], np.uint32)
        found = neighbourhood.two_hops(self._state.links, batch, require_direction(direction), cap)
        return TwoHops(found.ids.ids, found.skipped.ids)

    def two_hops_many(
        self, hosts: Hosts, direction: Direction = "out", cap: int | None = DEFAULT_CAP
    ) -> TwoHops[Lists]:
        """The cap holds for each host."""
        return neighbourhood.two_hops(self._state.links, self.ids_of(hosts), require_direction(direction), cap)

    def _these_or_all(self, hosts: Hosts | None) -> Ids:
        return np.arange(self.host_count, dtype=np.uint32) if hosts is None else self.ids_of(hosts)


def paired(sources: Ids, targets: Ids) -> tuple[Ids, Ids]:
    if len(sources) != len(targets):
        given = f"{counted(len(sources), 'source')} and {counted(len(targets), 'target')}"
        raise InputError(f"There are {given}. Give as many of each.")
    return sources, targets
