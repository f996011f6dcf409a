"""Firefox and WebKit, driven through WebDriver."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import urllib3

from support.servers import free_ports, serve

# Goes to `?query` as a link in the page does, or only waits if that is null. Gives the answer's state and text.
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

_TURNED_OFF = (
    "app.normandy.enabled",
    "app.update.auto",
    "browser.newtabpage.enabled",
    "browser.region.update.enabled",
    "browser.safebrowsing.downloads.enabled",
    "browser.safebrowsing.malware.enabled",
    "browser.safebrowsing.phishing.enabled",
    "browser.search.update",
    "datareporting.healthreport.uploadEnabled",
    "datareporting.policy.dataSubmissionEnabled",
    "datareporting.usage.uploadEnabled",
    "dom.push.connection.enabled",
    "extensions.getAddons.cache.enabled",
    "extensions.systemAddon.update.enabled",
    "extensions.update.enabled",
    "media.gmp-manager.updateEnabled",
    "network.captive-portal-service.enabled",
    "network.connectivity-service.enabled",
    "network.proxy.allow_bypass",
    "network.proxy.failover_direct",
    "toolkit.telemetry.enabled",
)
_QUIET = dict.fromkeys(_TURNED_OFF, False) | {
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Session:
    def __init__(self, url):
        self.url = url

    def send(self, path, body=None, method="POST"):
        retries = urllib3.Retry(connect=8, backoff_factor=0.1)
        reply = urllib3.request(method, self.url + path, json=body, retries=retries, timeout=90)
        assert reply.status == 200, reply.data
        return reply.json()["value"]

    def goto(self, url):
        self.send("/url", {"url": url})

    def evaluate(self, function, argument=None):
        return self.send("/execute/sync", {"script": f"return ({function})(arguments[0])", "args": [argument]})

    def choose_file(self, selector, path):
        (element,) = self.send("/element", {"using": "css selector", "value": selector}).values()
        self.send(f"/element/{element}/value", {"text": str(path)})


@contextmanager
def _session(command, capabilities, environment=None):
    capabilities = {**capabilities, "timeouts": {"script": 80_000}}
    (port,) = free_ports(1)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, f"--port={port}"], env=environment, **quiet) as driver:
        try:
            session = Session(f"http://127.0.0.1:{port}/session")
            session.url += "/" + session.send("", {"capabilities": {"alwaysMatch": capabilities}})["sessionId"]
            try:
                yield session
            finally:
                session.send("", method="DELETE")
        finally:
            driver.terminate()


def webkit():
    return _session(["WebKitWebDriver"], {})


@contextmanager
def firefox():
    """conda-forge's, with its own libraries and an empty home. It can reach nothing but 127.0.0.1."""
    prefix = Path(os.environ.get("WHOLINKS_FIREFOX") or Path(__file__).parents[2] / ".tools" / "firefox")
    driver = shutil.which("geckodriver", path=prefix / "bin")
    assert driver, f"{prefix} has no Firefox. `make test` fetches it."
    application = prefix / "bin" / "FirefoxApp"
    with tempfile.TemporaryDirectory() as home, serve(Path(home, "nothing")) as dead_end:
        # Whatever a later version adds to its own traffic ends at this proxy, which forwards nothing.
        proxy = f"127.0.0.1:{dead_end.server_port}"
        capabilities = {
            "proxy": {"proxyType": "manual", "httpProxy": proxy, "sslProxy": proxy},
            "moz:firefoxOptions": {"binary": str(application / "firefox"), "args": ["-headless"], "prefs": _QUIET},
        }
        environment = {
            "HOME": home,
            "TMPDIR": home,
            "LD_LIBRARY_PATH": f"{application}:{prefix / 'lib'}",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "DBUS_SYSTEM_BUS_ADDRESS": "disabled:",
            "MOZ_CRASHREPORTER_DISABLE": "1",
            # Firefox then stops at any attempt to connect elsewhere.
            "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1",
        }
        with _session([driver, "--websocket-port=0"], capabilities, environment) as session:
            yield session
