"""Inserts, removals, reads and compactions in any order agree with plain sets."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from hypothesis.stateful import run_state_machine_as_test as run

from wholinks_build import Index

SIX_FILES = ("names.dat", "names.off", "out.dat", "out.off", "in.dat", "in.off")
NAMES = ["example.com", "example-shop.com", "www.example.com", "a.b.example.com", "a.org", "b.org", "10.0.0.1", "z.uk"]
names = st.sampled_from(NAMES)
pairs = st.tuples(names, names)
real_pairs = pairs.filter(lambda pair: pair[0] != pair[1])


def columns(links):
    return [link[0] for link in links], [link[1] for link in links]


class Machine(RuleBasedStateMachine):
    def __init__(self, fresh):
        super().__init__()
        self.fresh, self.index = fresh, None

    @initialize(links=st.sets(real_pairs, min_size=1, max_size=14))
    def start(self, links):
        self.index = Index.open(self.fresh(sorted(links)), jobs=1)
        self.links, self.hosts = set(), set()
        self.remember(links)

    def remember(self, links):
        self.links |= {(source, target) for source, target in links if source != target}
        self.hosts |= {host for link in self.links for host in link}

    def teardown(self):
        if self.index is not None:
            self.index.close(discard=True)

    @rule(link=pairs, by_id=st.booleans())
    def add(self, link, by_id):
        self.index.add_link(*(self.index.id_of(host) if by_id and host in self.hosts else host for host in link))
        self.remember([link])

    @rule(links=st.lists(pairs, max_size=6))
    def add_many(self, links):
        self.index.add_links(*columns(links))
        self.remember(links)

    @precondition(lambda self: self.links)
    @rule(data=st.data())
    def remove(self, data):
        link = data.draw(st.sampled_from(sorted(self.links)))
        self.index.remove_link(*link)
        self.links.remove(link)

    @rule(links=st.lists(pairs, max_size=8))
    def remove_many(self, links):
        links = [link for link in links if self.hosts.issuperset(link)]
        self.index.remove_links(*columns(links))
        self.links -= set(links)

    @precondition(lambda self: self.links)
    @rule()
    def compact(self):
        self.index.compact()
        self.hosts = {host for link in self.links for host in link}
        rebuilt = self.fresh(sorted(self.links))
        for name in (*SIX_FILES, "rank.dat", "order.dat"):
            assert (self.index.folder / name).read_bytes() == (rebuilt / name).read_bytes(), name
        assert self.index.unsaved_changes == 0

    def named(self, ids):
        assert ids.tolist() == sorted(set(ids.tolist()))
        return set(self.index.names_of(ids))

    @invariant()
    def lists_agree(self):
        index, hosts = self.index, sorted(self.hosts)
        assert (len(index), index.link_count) == (len(hosts), len(self.links))
        assert {name for name in NAMES if name in index} == self.hosts
        out = {host: {b for a, b in self.links if a == host} for host in hosts}
        into = {host: {a for a, b in self.links if b == host} for host in hosts}
        for one, many, expected in (
            (index.successors, index.successors_many, out),
            (index.predecessors, index.predecessors_many, into),
            (index.mutuals, index.mutuals_many, {host: out[host] & into[host] for host in hosts}),
        ):
            assert [self.named(one(host)) for host in hosts] == list(expected.values())
            assert list(map(self.named, many(hosts))) == list(expected.values())
        for direction, near, degree, degrees in (
            ("out", out, index.out_degree, index.out_degrees),
            ("in", into, index.in_degree, index.in_degrees),
        ):
            assert list(map(degree, hosts)) == degrees(hosts).tolist() == list(map(len, near.values()))
            far = [{b for a in near[host] for b in near[a]} - near[host] - {host} for host in hosts]
            assert list(map(self.named, index.two_hops_many(hosts, direction).ids)) == far

    @rule()
    def edge_tests_and_ranges_agree(self):
        every = [(a, b) for a in sorted(self.hosts) for b in sorted(self.hosts)]
        expected = [pair in self.links for pair in every]
        assert self.index.has_links(*columns(every)).tolist() == expected
        assert [self.index.has_link(*pair) for pair in every] == expected
        under = {host for host in self.hosts if f".{host}".endswith(".example.com")}
        assert self.named(self.index.under("example.com")) == under
        assert self.named(self.index.with_prefix("com.example")) == {host for host in self.hosts if "example" in host}

    @rule(transpose=st.booleans())
    def the_matrix_agrees(self, transpose):
        ends = [self.index.names_of(ids) for ids in self.index.matrix(transpose).nonzero()]
        assert sorted(zip(*(ends[::-1] if transpose else ends), strict=True)) == sorted(self.links)


def test_an_index_behaves_like_a_set_of_links(fresh):
    run(lambda: Machine(fresh), settings=settings(max_examples=30, stateful_step_count=30))
