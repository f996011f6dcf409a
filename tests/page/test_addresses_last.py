"""Every address that a site has given out keeps answering, unless its host is withheld."""

import pytest

from support.browser import answer, ask, shown_hosts, shown_text
from support.graphs import files_in, site_of
from support.servers import serve


def links_with_best(word):
    """`{word}0.com` to `{word}11.com` are the best. `first0.com` is in every release."""
    links = {(f"fan{fan}.org", f"{word}{number}.com") for fan in range(30) for number in range(12)}
    return links | {("loyal.org", "first0.com")}


def host_pages(site):
    return set(files_in(site, "*s/*/links-to-*.html"))


def page_of(site, host, level="host"):
    (name,) = files_in(site, f"{level}s/*/links-to-{host}.html")
    return name


@pytest.mark.browser
@pytest.mark.parametrize("keep", [None, 1])
def test_a_page_that_is_no_longer_among_the_best_still_answers(fresh, tmp_path, keep):
    site = site_of(links_with_best("first"), tmp_path, release="one")
    given_out = host_pages(site)
    with serve(site, prefix="/links/") as host:
        fresh.goto(host.url + page_of(site, "first0.com"))
        assert len(shown_hosts(fresh)) == 31
        for release in ("second", "third"):
            site_of(links_with_best(release), tmp_path, release=release, keep=keep)
        assert given_out < host_pages(site)
        fresh.reload()
        fresh.wait_for_url("**/links/index.html?host=first0.com*")
        assert (answer(fresh), shown_hosts(fresh)) == ("ready", ["loyal.org"])
        fresh.goto(host.url + page_of(site, "first0.com", "domain"))
        fresh.wait_for_url("**/index.html?*level=domain*")
        assert (answer(fresh), shown_hosts(fresh)) == ("ready", ["loyal.org"])
        fresh.goto(host.url + page_of(site, "first1.com"))
        fresh.wait_for_url("**/index.html?host=first1.com*")
        assert answer(fresh) == "missing"


@pytest.mark.browser
def test_a_link_to_a_removed_release_shows_the_newest_and_says_so(fresh, tmp_path):
    site = site_of(links_with_best("first"), tmp_path, release="one")
    with serve(site) as host:
        fresh.goto(f"{host.url}index.html?host=first0.com&release=one")
        assert (answer(fresh), len(shown_hosts(fresh))) == ("ready", 31)
        site_of(links_with_best("second"), tmp_path, release="two", keep=1)
        assert (ask(fresh, "host=first0.com&release=two"), shown_hosts(fresh)) == ("ready", ["loyal.org"])
        assert "has no release" not in shown_text(fresh)
        assert (ask(fresh, "host=first0.com&release=one"), shown_hosts(fresh)) == ("ready", ["loyal.org"])
        assert "has no release 'one' now. You are looking at release two." in shown_text(fresh)


def test_a_withheld_host_loses_its_address_and_no_other_does(tmp_path):
    site = site_of(links_with_best("first"), tmp_path, release="one")
    site_of(links_with_best("second"), tmp_path, release="two", keep=1)
    given_out = host_pages(site)
    (tmp_path / "drop.txt").write_text("first1.com\nsecond1.com\n")
    site_of(links_with_best("third"), tmp_path, release="three", keep=1, drop=tmp_path / "drop.txt")
    gone = {name for name in given_out if name.endswith(("-first1.com.html", "-second1.com.html"))}
    assert (len(gone), given_out - host_pages(site)) == (4, gone)
    assert not [name for name, content in files_in(site).items() if b"first1.com" in content]
