import json
import re
from dataclasses import replace

import pytest
import urllib3

import wholinks
from hosting import faults
from hosting.versions import OLD, other_links, version_at
from support.graphs import files_in, site_of
from support.servers import serve
from wholinks.errors import InputError
from wholinks_build.hosting.verify import verify
from wholinks_build.output import profiles

HOST_FILES = {
    "generic": set(),
    "github-pages": {".nojekyll"},
    "cloudflare-pages": {"_headers", "404.html"},
    "netlify": {"_headers"},
    "s3": set(),
    "r2": set(),
}


def test_each_profile_writes_its_files_and_takes_away_those_of_the_last(tmp_path):
    for name, expected in HOST_FILES.items():
        site = site_of(other_links(1), tmp_path, host=name)
        assert {path.name for path in site.iterdir()} & set().union(*HOST_FILES.values()) == expected
        assert not verify(site).findings


def test_github_pages_gets_the_one_extension_that_it_does_not_compress(tmp_path):
    def github(exchange):
        if not exchange.name.endswith(".gz"):
            faults.slices_gzipped(exchange)

    with serve(site_of(OLD, tmp_path, host="github-pages"), github) as host:
        assert version_at(host.url) == "old"
        assert not verify(host.url).findings


@pytest.mark.parametrize("size", [10**3, 10**6, 10**8, 3 * 10**9, 10**11])
def test_shards_keep_within_each_hosts_limits(size):
    sizes = {name: profile.shard_size(size) for name, profile in profiles.PROFILES.items()}
    assert max(sizes.values()) <= 10**7
    if size < 4 * 10**9:
        assert sizes["cloudflare-pages"] <= 256 << 10
        assert profiles.PROFILES["cloudflare-pages"].fits(size, size // sizes["cloudflare-pages"])


@pytest.mark.parametrize(("name", "size", "files"), [("github-pages", 10**9, 9), ("cloudflare-pages", 10**9, 20_000)])
def test_the_real_limits_refuse(name, size, files):
    with pytest.raises(InputError, match=f"{name} has room for"):
        profiles.PROFILES[name].require_room(size, files, 10**6)


def test_a_site_too_large_is_refused_before_any_shard_with_a_top_that_fits(tmp_path, monkeypatch):
    small = replace(profiles.PROFILES["github-pages"], most_bytes=profiles._PAGE_BYTES + 120_000)
    monkeypatch.setitem(profiles.PROFILES, "github-pages", small)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="--data-url") as refusal:  # noqa: PT012
        patch.setattr("wholinks_build.output.releases.write_graph", None)
        site_of(OLD, tmp_path, host="github-pages")
    assert not (tmp_path / "site").exists()
    site = site_of(OLD, tmp_path, host="github-pages", top=int(re.search(r"--top (\d+)", str(refusal.value))[1]))
    assert sum(map(len, files_in(site, "data/**/*").values())) <= 120_000
    site_of(OLD, tmp_path / "split", host="github-pages", data_url="https://data.example.org/")


def test_an_unknown_profile_lists_the_known(tmp_path):
    with pytest.raises(InputError, match="github-pages, cloudflare-pages"):
        site_of(other_links(1), tmp_path, host="geocities")


def test_data_url_sends_readers_to_the_other_host(tmp_path):
    with serve(tmp_path / "site") as data, serve(tmp_path / "site") as pages:
        site = site_of(OLD, tmp_path, host="r2", data_url=data.url)
        assert version_at(pages.url + "index.html") == "old"
        assert {exchange.name for exchange in pages.exchanges} == {"wholinks.json"}
        assert not verify(pages.url).findings
        data.fault = faults.no_cors
        assert all("CORS" in str(verify(url)) for url in (pages.url, data.url))
    assert json.loads((site / "cors.json").read_text())["CORSRules"][0]["AllowedMethods"] == ["GET"]
    with wholinks.open(site) as graph:
        assert len(graph.top(limit=5)) == 5


def test_links_name_a_file(tmp_path):
    site = site_of(other_links(1), tmp_path, base_url="https://example.org/links")
    urls = re.findall(r"https://example\.org/links/[^\"<\s?]*", "".join(p.read_text() for p in site.glob("*.*ml")))
    assert urls
    assert all((site / url.removeprefix("https://example.org/links/")).is_file() for url in urls)


def test_verify_advises_on_caching_and_on_a_fallback_page(old_site):
    def careless(exchange):
        if exchange.status == 404:
            faults.front_page(exchange)
        exchange.headers["Cache-Control"] = "max-age=3600"

    with serve(old_site, careless) as host:
        report = verify(host.url)
    assert (report.errors, len(report.findings)) == (0, 4)
    assert all(words in str(report) for words in ("3,600 seconds", "status 200", "Data files", "runtime's files"))


def test_on_cloudflare_pages_no_canonical_or_sitemap_url_redirects(tmp_path):
    def pages(exchange):
        """As its documentation has it: a page is served without `.html`, and an index as its folder."""
        page = site / f"{exchange.name or 'index'}.html"
        if exchange.name.endswith((".html", "index")):
            exchange.refuse(308, Location="/" + exchange.name.removesuffix(".html").removesuffix("index"))
        elif page.is_file():
            exchange.send(page.read_bytes())

    with serve(tmp_path / "site", pages) as host:
        site = site_of(other_links(1), tmp_path, host="cloudflare-pages", base_url=host.url)
        urls = re.findall(r"<loc>(.*?)</loc>", (site / "sitemap.xml").read_text())
        assert len(urls) == len(list(site.rglob("*.html"))) - len(["404.html"])
        for url in urls:
            reply = urllib3.request("GET", url, redirect=False)
            assert reply.status == 200
            assert f'<link rel="canonical" href="{url}">' in reply.data.decode()
