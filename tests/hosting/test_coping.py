"""What the reader remembers of a host, and how long it bears with one."""

import pytest

import wholinks
from hosting import faults
from hosting.versions import HOSTS, HUB, version_in
from support.servers import free_ports, serve
from wholinks.errors import DataError, InputError
from wholinks.fetch import fetcher
from wholinks.fetch.cache import Cache
from wholinks.fetch.protocol import TIMED_OUT, Reply
from wholinks.fetch.replies import Retries, fault_in

LIMIT = 30


def test_a_failure_is_not_cached(old_site):
    with serve(old_site, faults.on_rows(faults.front_page)) as host, wholinks.open(host.url) as graph:
        with pytest.raises(DataError, match="HTML page"):
            graph.inbound(HUB)
        host.fault = None
        assert version_in(graph, HUB) == "old"


def test_an_error_page_that_a_cache_kept_is_passed_by(old_site):
    def cached(exchange):
        if exchange.is_data and exchange.asked.get("cache-control") != "no-cache":
            faults.front_page(exchange)

    with serve(old_site, cached) as host, wholinks.open(host.url) as graph:
        assert version_in(graph, HUB) == "old"


@pytest.mark.parametrize("fault", [faults.ignores_ranges, faults.sends_to_the_end, faults.slices_gzipped])
def test_a_whole_file_serves_later_lookups(old_site, fault):
    with serve(old_site, fault) as host, wholinks.open(host.url) as graph:
        assert {version_in(graph, name) for name in HOSTS} == {"old"}
        assert host.requests <= len({exchange.name for exchange in host.exchanges}) + 4


def test_many_ranges_wait_for_one_to_show_that_the_host_serves_them(old_site, monkeypatch):
    monkeypatch.setattr(fetcher, "_LARGEST_ROUND", 100_000)
    with serve(old_site, faults.ignores_ranges) as host, wholinks.open(host.url) as graph:
        assert [row.host for row in graph.lookup(HOSTS)] == HOSTS
        names = [exchange.name for exchange in host.exchanges]
        assert len(names) == len(set(names))


def test_no_range_passes_the_end_or_needs_a_preflight(old_site):
    with serve(old_site, faults.strict_416) as host, wholinks.open(host.url) as graph:
        assert {version_in(graph, name) for name in HOSTS} == {"old"}
    assert {exchange.status for exchange in host.exchanges} == {200, 206}
    assert all(exchange.range or "range" not in exchange.asked for exchange in host.exchanges)


def test_the_cache_is_bounded_and_keeps_what_is_in_use():
    cache = Cache(1000)
    for number in range(500):
        cache.put(number, "value", 10)
        assert cache.get(0) == "value"
    assert sum(cache.get(number) is not None for number in reversed(range(500))) <= 100


@pytest.mark.parametrize("order", range(64))
def test_any_mix_of_waits_and_stalls_ends_within_half_a_minute(order):
    replies = [Reply(429, headers={"retry-after": "3600"}), Reply(0, failure=TIMED_OUT)]
    retries, seconds = Retries(), []

    def go_on():
        for turn in range(100):
            reply = replies[order >> turn & 1]
            seconds.append(retries.delay + (7 if reply.status == 0 else 0))
            retries.record_or_raise([("file", fault_in(reply))])

    with pytest.raises(DataError):
        go_on()
    assert sum(seconds) < LIMIT


def test_a_redirect_loop_and_a_closed_port_are_named(old_site, monkeypatch):
    monkeypatch.setattr("wholinks.fetch.replies._WAITS", (0,))
    with (
        serve(old_site, lambda exchange: exchange.refuse(302, Location=f"/{exchange.name}")) as host,
        pytest.raises(DataError, match="in a loop"),
    ):
        wholinks.open(host.url)
    with pytest.raises(DataError, match="no connection"):
        wholinks.open(f"http://127.0.0.1:{free_ports(1)[0]}/")


def test_a_proxy_gets_its_login_and_a_bad_one_is_not_repeated(old_site, monkeypatch):
    url = f"http://127.0.0.1:{free_ports(1)[0]}/"
    monkeypatch.setenv("no_proxy", "")
    with serve(old_site) as proxy:
        monkeypatch.setenv("http_proxy", f"me:s%40cret@127.0.0.1:{proxy.server_port}")
        with wholinks.open(url) as graph:
            assert version_in(graph, HUB) == "old"
        assert {exchange.asked["proxy-authorization"] for exchange in proxy.exchanges} == {"Basic bWU6c0BjcmV0"}
    monkeypatch.setenv("http_proxy", "socks5://me:secret@127.0.0.1:1")
    with pytest.raises(InputError, match="http_proxy") as failure:
        wholinks.open(url)
    assert "secret" not in str(failure.value)
