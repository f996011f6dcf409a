import subprocess
from urllib.request import urlopen

import pytest

from support.graphs import command, site_of
from support.servers import serve
from wholinks_build.hosting.verify import verify

LINKERS = {f"l{number}.org" for number in range(10)}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    links = {(name, "mine.com") for name in LINKERS}
    return site_of(links, tmp_path_factory.mktemp("watched"), watch={"mine.com": [], "fresh.com": []})


@pytest.fixture(scope="module")
def url(site):
    with subprocess.Popen(
        command("serve", site, "--port", 0), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as server:
        address = next(word for line in server.stdout for word in line.decode().split() if word.startswith("http"))
        yield address.partition("index.html")[0]
        server.terminate()


def test_the_files_have_their_types_and_are_verified(site, url):
    types = {"new.atom": "application/atom+xml", "linkers.csv": "text/csv", "badge.svg": "image/svg+xml"}
    for file, expected in types.items():
        with urlopen(f"{url}watch/mine.com/{file}") as reply:
            assert reply.headers.get_content_type() == expected
    assert not verify(str(site)).errors


@pytest.mark.browser
def test_the_report_and_the_copied_snippets_work_without_scripts(browser, url, tmp_path):
    with browser.new_page() as page:
        page.goto(url + page.request.get(f"{url}pages.json").json()["mine.com"])
        page.click("text=Put it on your site")
        (tmp_path / "blog.html").write_text("".join(page.locator(".watching pre").all_inner_texts()))

    with serve(tmp_path) as blog, browser.new_page(java_script_enabled=False) as page:
        page.goto(f"{blog.url}blog.html")
        frame = page.frames[1]
        assert set(frame.locator("li").all_inner_texts()) == LINKERS
        assert frame.evaluate("getComputedStyle(document.body).margin") == "0px"
        assert frame.evaluate("document.documentElement.scrollHeight <= innerHeight")
        assert page.evaluate("document.images[0].naturalHeight") == 20

        replies = []
        page.on("response", lambda reply: replies.append(reply))
        page.click("img")
        page.wait_for_url(f"{url}watch/mine.com/index.html")
        assert set(page.locator("[data-host] > :first-child a").all_inner_texts()) == LINKERS
        assert {reply.status for reply in replies} <= {200, 304}
        assert page.evaluate("getComputedStyle(document.body).margin") == "0px"
        assert page.locator(".map svg").is_visible()
