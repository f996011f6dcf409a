"""Every view in Firefox or WebKit, against Chromium's. Run it by hand, with geckodriver or WebKitWebDriver on PATH:

cd tests && python -m page.other_browsers firefox
cd tests && xvfb-run -a python -m page.other_browsers webkit
"""

import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import urllib3

from page.sites import HUB, VIEWS, pack, serve, small_site
from support.browser import answer, chromium
from wholinks_build.prerender import viewer

BROWSERS = {
    "firefox": (
        "geckodriver",
        {
            "moz:firefoxOptions": {
                "binary": shutil.which("firefox") or shutil.which("firefox-esr"),
                "args": ["-headless"],
            }
        },
    ),
    "webkit": ("WebKitWebDriver", {}),
}
SHOW = """async (query) => {
    const results = document.getElementById("results");
    if (query !== null) {
        const link = document.body.appendChild(document.createElement("a"));
        link.setAttribute("href", "?" + query);
        link.click();
        link.remove();
    }
    while (results.dataset.state === "loading") await new Promise((resolve) => setTimeout(resolve, 10));
    return [results.dataset.state, results.textContent];
}"""


@contextmanager
def webdriver(name):
    """Gives a function that sends a command to a new session."""
    program, capabilities = BROWSERS[name]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    driver = subprocess.Popen([program, f"--port={port}"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    url = f"http://127.0.0.1:{port}/session"

    def send(path, body=None, method="POST"):
        retries = urllib3.Retry(connect=8, backoff_factor=0.1)
        reply = urllib3.request(method, url + path, json=body, retries=retries, timeout=90)
        assert reply.status == 200, reply.data
        return reply.json()["value"]

    try:
        session = send("", {"capabilities": {"alwaysMatch": capabilities}})
        url += f"/{session['sessionId']}"
        print(name, session["capabilities"]["browserVersion"])
        try:
            yield send
        finally:
            send("", method="DELETE")
    finally:
        driver.terminate()


def main(name):
    with tempfile.TemporaryDirectory() as scratch, serve(folder := small_site(Path(scratch))) as host:
        with chromium() as browser:
            page = browser.new_page()
            page.goto(f"{host.url}index.html?host={HUB}")
            answer(page)
            expected = {view: page.evaluate(SHOW, query) for view, query in VIEWS.items()}
        archive = pack(folder, Path(scratch, "graph.zip"))
        Path(scratch, "viewer.html").write_bytes(viewer())
        pages = {
            "site": f"{host.url}index.html",
            "single file": pack(folder, Path(scratch, "graph.html")).as_uri(),
            "viewer": Path(scratch, "viewer.html").as_uri(),
        }
        failed = False
        with webdriver(name) as send:
            for kind, url in pages.items():
                send("/url", {"url": url})
                if kind == "viewer":
                    (picker,) = send("/element", {"using": "css selector", "value": "#zip"}).values()
                    send(f"/element/{picker}/value", {"text": str(archive)})
                script = f"return ({SHOW})(arguments[0])"
                shown = {
                    view: send("/execute/sync", {"script": script, "args": [query]}) for view, query in VIEWS.items()
                }
                wrong = [view for view in VIEWS if shown[view] != expected[view]]
                print(f"{kind}: {len(VIEWS) - len(wrong)} of {len(VIEWS)} views as in Chromium")
                if wrong:
                    print(f"  {wrong[0]}: {str(shown[wrong[0]])[:400]}")
                    failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
