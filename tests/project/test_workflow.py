"""The workflow that `init` writes, run month after month against stand-ins for Common Crawl and Pages."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from itertools import pairwise
from pathlib import Path

import feedparser
import pytest
import yaml

import wholinks
from bench.generator import Release
from support.graphs import files_in, neighbours
from support.servers import serve
from wholinks_build.cli import program

WORKFLOW = ".github/workflows/wholinks.yml"
REQUIREMENT = 'wholinks @ git+https://git.example/$(touch pwned)/"wholinks"@0123abc'
MONTHS = ["cc-main-2026-jul-aug-sep", "cc-main-2026-aug-sep-oct", "cc-main-2026-sep-oct-nov"]
HOSTS = 200
SITE, RIVAL, LATER_RIVAL, WITHHELD = (f"site{place:03}.com" for place in range(4))


def links_of(month):
    """Each host is named for its rank, so names last from one month to the next."""
    release = Release(HOSTS, 1500, seed=1 + MONTHS.index(month))
    return {
        (int(source), int(target))
        for batch in release.batches()
        for source, target in zip(*map(release.position_of, batch), strict=True)
    }


def linkers(month, host):
    named = {(f"site{source:03}.com", f"site{target:03}.com") for source, target in links_of(month)}
    return neighbours(named)[0][host]


class GitHub:
    """A repository, its Pages, and a runner that starts each run from an empty folder."""

    def __init__(self, folder, mirror, pages):
        self.folder, self.mirror, self.pages, self.runs = folder, mirror, pages, 0
        self.repository, self.tools = folder / "repository", folder / "tools"
        self.repository.mkdir()
        self.tools.mkdir()
        for name in ("pip", "gh"):
            (self.tools / name).write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > "{folder}/{name}.arguments"\n')
            (self.tools / name).chmod(0o755)
        arguments = ["init", SITE, "--rivals", RIVAL, "unseen.org", "--install", REQUIREMENT]
        with chdir(self.repository):
            program.main(arguments, standalone_mode=False)
        self.edit("around = true", f'around = true\nmirror = "{mirror.url}"')

    def edit(self, old, new):
        path = self.repository / "wholinks.toml"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def release(self, month, listed=()):
        home = self.mirror.folder / "projects/hyperlinkgraph" / month / "domain"
        home.mkdir(parents=True)
        ranks = [f"{at + 1}\t1\t{at + 1}\t0.1\tcom.site{at:03}\t1\n" for at in range(HOSTS)]
        for kind, lines in {
            "vertices": [f"{at}\tcom.site{at:03}\t1\n" for at in range(HOSTS)],
            "edges": [f"{source}\t{target}\n" for source, target in sorted(links_of(month))],
            "ranks": ["#harmonicc_pos\t#harmonicc_val\t#pr_pos\t#pr_val\t#host_rev\t#n_hosts\n", *ranks],
        }.items():
            (home / f"{month}-domain-{kind}.txt.gz").write_bytes(gzip.compress("".join(lines).encode()))
        (home / f"{month}-domain.stats").write_text(f"nodes={HOSTS}\narcs={len(links_of(month))}\n")
        ids = [*listed, *MONTHS[MONTHS.index(month) :: -1]]
        (self.mirror.folder / "graphinfo.json").write_text(json.dumps([{"id": name} for name in ids]))

    def run(self, first_run=""):
        """What the steps said, and whether they all passed."""
        self.runs += 1
        self.mirror.exchanges.clear()
        home = self.folder / f"run-{self.runs}"
        checkout = shutil.copytree(self.repository, home / "checkout")
        (home / "temp").mkdir()
        context = {
            "steps.pages.outputs.base_url": self.pages.url.rstrip("/"),
            "inputs.first-run": first_run,
            "runner.temp": str(home / "temp"),
            "github.token": "token",
        }
        runner = os.environ | {
            "PATH": os.pathsep.join([str(self.tools), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "RUNNER_TEMP": str(home / "temp"),
            "WHOLINKS_CACHE": str(home / "cache"),
            "GITHUB_REPOSITORY": "owner/links",
        }

        def filled(text):
            return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context[found[1]], text)

        said, jobs = "", yaml.safe_load((checkout / WORKFLOW).read_text())["jobs"]
        for step in (step for job in jobs.values() for step in job["steps"]):
            if "run" in step:
                assert "${{" not in step["run"]
                environment = runner | {name: filled(value) for name, value in step.get("env", {}).items()}
                done = subprocess.run(
                    ["bash", "-ec", step["run"]], cwd=checkout, env=environment, capture_output=True, text=True
                )
                said += done.stderr
                if done.returncode:
                    return said, False
            elif step["uses"].startswith("actions/upload-pages-artifact@"):
                artifact = Path(filled(step["with"]["path"]))
            elif step["uses"].startswith("actions/deploy-pages@"):
                self.pages.folder = shutil.copytree(artifact, home / "pages", ignore=shutil.ignore_patterns(".*"))
        return said, True

    def deploy(self, **inputs):
        said, passed = self.run(**inputs)
        assert passed, said
        with wholinks.open(self.pages.url) as site:
            return [release["name"] for release in site.manifest["releases"]]

    def refusal(self, **inputs):
        said, passed = self.run(**inputs)
        assert not passed
        assert not self.mirror.exchanges
        return said

    @property
    def downloads(self):
        return [name for name, status, _ in self.mirror.log if status < 300 and name != "graphinfo.json"]


@pytest.fixture
def github(tmp_path):
    with serve(tmp_path / "mirror") as mirror, serve(tmp_path / "no-site", prefix="/links/") as pages:
        yield GitHub(tmp_path, mirror, pages)


def test_three_months(github, tmp_path):
    first, second, third = MONTHS
    (github.repository / "templates").mkdir()
    (github.repository / "templates/footer.html").write_text("<footer>Made by our agency</footer>")
    github.edit("# templates", "templates")
    github.release(first)
    assert github.deploy(first_run="true") == [first]
    assert (tmp_path / "pip.arguments").read_text().splitlines() == ["install", REQUIREMENT]
    assert "repos/owner/links/actions/workflows/wholinks.yml/enable" in (tmp_path / "gh.arguments").read_text()
    before = files_in(github.pages.folder)
    assert github.deploy() == [first]
    assert github.downloads == []
    assert files_in(github.pages.folder) == before
    first_pages = files_in(github.pages.folder, "domains/*/*")
    assert any(WITHHELD in name for name in first_pages)

    # Pages denies having the site, and then loses a data file. Not even the tick starts the history afresh.
    github.release(second, listed=["cc-main-2026-soon"])
    github.pages.fault = lambda exchange: exchange.refuse(404)
    assert "would lose its history" in github.refusal()
    github.pages.fault = lambda exchange: exchange.is_data and exchange.refuse(404)
    assert "would lose its history" in github.refusal(first_run="true")
    github.pages.fault = None
    assert github.deploy(first_run="true") == [second, first]

    # A take-down and a new title need no download, although a newer release is listed before it is there.
    (github.repository / "withheld.txt").write_text(WITHHELD)
    github.edit("# drop", "drop")
    github.edit("Who links to", "The linkers of")
    assert github.deploy() == [second, first]
    assert github.downloads == []
    assert "The linkers of" in (github.pages.folder / "index.html").read_text()

    github.release(third)
    assert github.deploy() == [third, second, first]
    # A new rival needs the release again, and takes its place.
    github.edit(f'"{RIVAL}"', f'"{RIVAL}", "{LATER_RIVAL}"')
    assert github.deploy() == [third, second, first]
    assert github.downloads

    deployed = files_in(github.pages.folder)
    assert b"Made by our agency" in deployed["index.html"]
    assert all(deployed.get(name) for name in first_pages if WITHHELD not in name)
    assert not [name for name, content in deployed.items() if WITHHELD.encode() in name.encode() + content]
    assert not [name for name in deployed if name.endswith((".toml", "withheld.txt"))]
    with wholinks.open(github.pages.url) as site:
        for month, host in [*((month, host) for month in MONTHS for host in (SITE, RIVAL)), (third, LATER_RIVAL)]:
            answer = site.inbound(host, limit=None, release=month)
            assert answer.exact
            assert {row.host for row in answer} == linkers(month, host) - {WITHHELD}

    feed = feedparser.parse(deployed[f"watch/{SITE}/new.atom"])
    gained = {host for old, new in pairwise(MONTHS) for host in linkers(new, SITE) - linkers(old, SITE)} - {WITHHELD}
    assert gained
    assert not feed.bozo
    assert sorted(entry.link.split("/")[2] for entry in feed.entries) == sorted(gained)


@pytest.mark.servers
@pytest.mark.parametrize("requirement", [REQUIREMENT, None])
def test_actionlint_passes(tmp_path, monkeypatch, requirement):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("wholinks_build.project.starting.own_requirement", lambda: requirement)
    program.main(["init", "example.com"], standalone_mode=False)
    checked = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")
