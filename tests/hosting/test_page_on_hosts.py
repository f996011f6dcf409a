"""The page in Chromium, on real servers and through a change of build."""

import pytest

from hosting import real_servers
from hosting.killing import upload
from hosting.versions import HOSTS, version_at
from hosting.visits import LIMIT, check, shown_version, visit
from support.browser import answer, ask, shown_text
from support.servers import serve
from wholinks_build.hosting.verify import verify

pytestmark = pytest.mark.browser


def test_a_visit_outlives_its_build(browser, old_site, new_site, tmp_path):
    with serve(old_site) as host:
        page = visit(browser, host.url)
        assert shown_version(page) == "old"
        host.folder, seen = new_site, []
        for name in HOSTS[::4]:
            ask(page, f"host={name}")
            seen.append(shown_version(page, name))
        assert seen == sorted(seen, reverse=True)
        assert seen[-1] == "new"
        host.folder = tmp_path
        assert ask(page, f"host={HOSTS[1]}&level=domain") == "error"
        assert "missing" in shown_text(page)
        page.close()


@pytest.mark.servers
@pytest.mark.parametrize("server", [real_servers.http_server, real_servers.nginx, real_servers.caddy])
def test_the_page_works_from_a_stock_server(browser, old_site, tmp_path, server):
    with server(old_site, tmp_path) as url:
        page = visit(browser, url)
        check(page, answer(page, LIMIT), "")
        assert version_at(url) == "old"
        report = verify(url)
    assert not report.errors
    assert ("ignores range" in str(report)) == (server is real_servers.http_server)


@pytest.mark.servers
def test_the_page_works_from_a_bucket(browser, old_site, storage):
    upload(old_site, storage.url, storage.endpoint)
    page = visit(browser, storage.public)
    check(page, answer(page, LIMIT), "")
