"""The pages that need no Python, the files around them, and owners' templates."""

import gzip
import io
import re
import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

import wholinks
from page.sites import HUB, build, serve
from support.browser import answer, ask, shown_hosts
from support.graphs import write_links
from wholinks.errors import InputError
from wholinks_build.prerender import contents, site_files
from wholinks_build.prerender.runtime import current_reader
from wholinks_build.prerender.templates import Templates

# Links to pre-rendered pages are the one difference.
CONTENT = """() => {
    const results = document.getElementById("results").cloneNode(true);
    for (const link of results.querySelectorAll("[data-live]")) {
        link.setAttribute("href", link.dataset.live);
        link.removeAttribute("data-live");
    }
    return [document.title, document.getElementById("q").value, results.innerHTML];
}"""


@pytest.mark.browser
def test_prerendered_pages_equal_live_ones_and_load_no_python(fresh, live, folder):
    pages = [path.relative_to(folder).as_posix() for path in folder.rglob("*.html") if path.name != "404.html"]
    assert len(pages) > 20
    with serve(folder) as host:
        for name in pages:
            fresh.goto(host.url + name)
            assert ask(live, fresh.get_attribute("html", "data-query")) == "ready"
            assert fresh.evaluate(CONTENT) == live.evaluate(CONTENT)
    assert {Path(name).suffix for name, _, _ in host.log} <= {".html", ".css", ".js", ".svg"}
    assert not any(name.endswith("worker.js") for name, _, _ in host.log)


@pytest.mark.browser
def test_until_python_is_up_links_and_searches_go_to_them(fresh, folder):
    with serve(folder) as host:
        host.runtime_passes.clear()
        fresh.goto(f"{host.url}index.html")
        fresh.click(f"[data-host='{HUB}'] a")
        fresh.wait_for_url(f"**/hosts/*/links-to-{HUB}.html")
        fresh.fill("#q", HUB)
        fresh.press("#q", "Enter")
        fresh.wait_for_url(f"**/domains/*/links-to-{HUB}.html")
        page, linkers = fresh.url, shown_hosts(fresh)
        host.runtime_passes.set()
        fresh.click("[rel=next]")
        assert answer(fresh) == "ready"
        assert fresh.url == f"{host.url}index.html?host={HUB}&view=in&level=domain&offset=50"
        fresh.go_back()
        fresh.wait_for_selector("text=1 to 50 of")
        assert (fresh.url, shown_hosts(fresh)) == (page, linkers)


def test_sitemap_and_canonical_links_name_real_files(folder):
    urls = [element.text for element in ElementTree.parse(folder / "sitemap.xml").iterfind(".//{*}loc")]
    assert len(urls) > 20
    for url in urls:
        text = (folder / url.removeprefix("https://example.org/links/")).read_text()
        assert f'<link rel="canonical" href="{url}">' in text
    template = ElementTree.parse(folder / "opensearch.xml").find("{*}Url").get("template")
    assert template == "https://example.org/links/index.html?q={searchTerms}"
    assert "Sitemap: https://example.org/links/sitemap.xml" in (folder / "robots.txt").read_text()


@pytest.mark.parametrize("level", ["host", "domain", "both"])
def test_odd_best_hosts_get_safe_file_names(tmp_path, level):
    odd = ["con.com", "_x.com", "[2001:db8::1]", "10.0.0.1", "localhost", "co.uk", "www.co.uk", "a" * 60 + ".b" * 90]
    source = write_links(tmp_path / "links.tsv", {("a.org", host) for host in odd})
    files = dict(site_files(wholinks.open(build(source, tmp_path / "site", level=level)), Templates()))
    assert any(name.endswith("links-to-con.com.html") for name in files)
    assert "sitemap.xml" not in files
    assert all(re.fullmatch(r"[A-Za-z0-9][\w.-]{0,130}", part) for name in files for part in name.split("/"))


def test_several_interpreters_render_the_same_pages(folder, monkeypatch):
    alone = dict(site_files(wholinks.open(folder), Templates()))
    monkeypatch.setattr(contents, "_PAGES_FOR_A_CORE", 5)
    monkeypatch.setattr("os.process_cpu_count", lambda: 3)
    # Other interpreters have modules of their own, which this does not reach.
    monkeypatch.setattr(contents, "Markup", None)
    assert dict(site_files(wholinks.open(folder), Templates(), jobs=3)) == alone


def test_owners_templates(folder, tmp_path):
    (tmp_path / "footer.html").write_text("<p>{{ site.title }} of ours</p>")
    (tmp_path / "style.css").write_text(":root { --accent: purple; }")
    (tmp_path / "page.html").write_text('{% extends "default/page.html" %}{% block before %}Hello{% endblock %}')
    files = dict(site_files(wholinks.open(folder), Templates.in_folder(tmp_path)))
    assert b"A &lt;b&gt;small&lt;/b&gt; &amp; odd graph of ours" in files["index.html"]
    assert b"Hello" in files["index.html"]
    (style,) = [name for name in files if name.endswith(".css")]
    assert files[style].endswith(b"purple; }")
    assert not (folder / style).exists()
    for text, cause in (("\n{% if %}", "page.html, line 2"), ("{{ nothing }}", "nothing"), ("Hi", "page.content")):
        (tmp_path / "page.html").write_text(text)
        with pytest.raises(InputError, match=cause):
            dict(site_files(wholinks.open(folder), Templates.in_folder(tmp_path)))


def test_an_edit_to_the_reader_reaches_the_next_site(tmp_path):
    package = shutil.copytree(Path(wholinks.__file__).parent, tmp_path / "wholinks")
    current_reader(package, tmp_path)
    with (package / "errors.py").open("a") as source:
        source.write("MARK = 'just edited'\n")
    archive = zipfile.ZipFile(io.BytesIO(gzip.decompress(current_reader(package, tmp_path))))
    (errors,) = [name for name in archive.namelist() if name.startswith("wholinks/errors.py")]
    assert b"just edited" in archive.read(errors)
    assert not any("drivers" in name for name in archive.namelist())
