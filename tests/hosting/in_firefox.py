"""The page in Firefox, on every faulty host and real server. Run it by hand, after `make test`:

cd tests && python -m hosting.in_firefox
"""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from hosting import faults, real_servers
from hosting.killing import upload
from hosting.versions import HOSTS, LINKERS, OLD
from support.graphs import site_of
from support.webdriver import SHOW, firefox

_HOSTS_SHOWN = "() => [...document.querySelectorAll('#results [data-host]')].map((row) => row.dataset.host)"


@contextmanager
def bucket(site, scratch):
    os.environ.update(AWS_ACCESS_KEY_ID=real_servers.KEY, AWS_SECRET_ACCESS_KEY=real_servers.SECRET)
    with real_servers.seaweedfs(scratch) as (url, _):
        upload(site, "s3://sites/links", url)
        yield f"{url}sites/links/"


def main():
    failed = False
    with tempfile.TemporaryDirectory() as scratch, firefox() as page:
        site = site_of(OLD, Path(scratch))
        hosts = [(name, faults.faulty(site, case), case.page) for name, case in faults.CASES.items()]
        for server in (real_servers.http_server, real_servers.nginx, real_servers.caddy, bucket):
            hosts.append((server.__name__, server(site, Path(tempfile.mkdtemp(dir=scratch))), ""))
        for name, host, words in hosts:
            with host as url:
                page.goto(f"{url}index.html?host={HOSTS[0]}")
                state, text = page.evaluate(SHOW)
                shown = set(page.evaluate(_HOSTS_SHOWN))
            right = state == "error" and words in text if words else shown == LINKERS["old"][HOSTS[0]]
            print(f"{name}: {'right' if right else text[:400]}", flush=True)
            failed |= not right
    return failed


if __name__ == "__main__":
    sys.exit(main())
