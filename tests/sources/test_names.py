from urllib.parse import urlsplit

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wholinks.names import host_of, range_under, reverse, unicode_form
from wholinks_build.csr.name_table import NameTable, reverse_labels
from wholinks_build.sources.tables.hosts import Hosts, host_in
from wholinks_build.sources.tables.interner import Interner
from wholinks_build.sources.tables.table import Cells
from wholinks_build.work.arrays import offsets_of

names = st.lists(st.text("abz09_-", min_size=1, max_size=12), min_size=1, max_size=5).map(".".join)
fragments = st.sampled_from(
    [
        *"/\\?#@:.-_%[]\"' \t\r\n\0\xa0\x1cßж。nN1",
        *("http://", "https://", "HTTP://", "http:", "https:/", "ftp://", "mailto:", "file:", "//", "::1", ":80"),
        *("example.com", "a", "www.", "%41", "xn--fa-hia", "NA", "x" * 31, "y" * 250),
    ]
)
cells = st.lists(fragments, max_size=7).map("".join)


@pytest.mark.parametrize(
    ("text", "host"),
    [
        (" HTTPS://user:secret@WWW.Example.com.:8443/a?b=http://c.org#d ", "www.example.com"),
        ("example.com:8080/a", "example.com"),
        ("//example.com", "example.com"),
        ("http:///example.com/a", "example.com"),
        ("http://example.com\\@evil.org/", "example.com"),
        ("faß.example", "xn--fa-hia.example"),
        ("bu\u0308cher\u3002example", "xn--bcher-kva.example"),
        ("xn--zz.example", "xn--zz.example"),
        ("old_wiki", "old_wiki"),
        ("192.0.2.7", "192.0.2.7"),
        ("http://[2001:DB8::1]:80/", "[2001:db8::1]"),
        *((text, None) for text in ("", "/a", "#b", "mailto:a@b.org", "a@b.org", "tel:12", "file:///a/b", "a..b")),
        ("a b.org", None),
        ("a" * 254, None),
    ],
)
def test_the_name_rule(text, host):
    assert host_of(text) == host


@given(names, st.sampled_from(["", "me@", "me:pw@"]), st.sampled_from(["", ":81"]), st.sampled_from("/?#"), cells)
def test_ordinary_urls_have_the_host_that_urllib_finds(name, user, port, mark, rest):
    url = f"https://{user}{name.upper()}{port}{mark}{rest}"
    assert host_of(url) == urlsplit(url).hostname == name


@settings(max_examples=500)
@given(cells)
def test_a_host_name_is_its_own_host(text):
    if host := host_of(text):
        assert host_of(host) == host_of(unicode_form(host)) == reverse(reverse(host)) == host


@given(names, names)
def test_the_range_under_a_name_holds_just_its_subdomains(name, other):
    low, high = range_under(reverse(name))
    for host in other, f"{other}.{name}", other + name, name:
        assert (low <= reverse(host) < high) == host.endswith(f".{name}")


@given(st.lists(names | st.text("ab.", max_size=6)))
def test_labels_are_reversed_in_bulk_as_one_by_one(texts):
    table = NameTable.of(texts)
    line_starts = offsets_of(table.lengths + 1)
    lines = np.full(line_starts[-1], ord("\n"), np.uint8)
    reverse_labels(table.data, table.offsets[:-1].copy(), table.lengths, lines, line_starts)
    assert lines.tobytes().decode() == "".join(f"{reverse(text)}\n" for text in texts)


@settings(max_examples=400)
@given(st.lists(st.lists(cells | names, max_size=20), min_size=1, max_size=3))
@example([["n/a", "http://n/a", "http://", "http://a", "a./x", "/", "/a", "https://a\\b", "a /b", "'a/b'"]])
def test_the_fast_path_follows_the_name_rule(batches):
    hosts = Hosts()
    numbers = np.concatenate([hosts.number(Cells.of(batch)) for batch in batches])
    hosts.keep(numbers[numbers >= 0])
    table = hosts.names()
    wanted = [host_in(cell) for batch in batches for cell in batch]
    assert [reverse(table[number]) if number >= 0 else None for number in numbers] == wanted
    assert len(set(numbers[numbers >= 0])) == len(set(wanted) - {None})


@given(cells)
def test_cells_differ_from_the_name_rule_only_by_quotes_and_placeholders(text):
    if not set(text) & set("\"'") and not text.strip().startswith(("NA", "N/", "n/")):
        assert host_in(text) == host_of(text)


def test_strings_are_numbered_as_a_dict_would():
    generator = np.random.default_rng(1)
    interner, numbers = Interner(), {}
    for _ in range(8):
        drawn = generator.integers(0, 30_000, 4000).repeat(generator.integers(1, 3, 4000))
        texts = ["x" * (n % 50) + str(n // 100) + "\0" * (n // 50 % 2) for n in drawn.tolist()]
        assert interner.find(Cells.of(texts)).tolist() == [numbers.get(text, -1) for text in texts]
        assert interner.add(Cells.of(texts)).tolist() == [numbers.setdefault(text, len(numbers)) for text in texts]
