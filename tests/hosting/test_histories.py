"""Builds, backfills, cuts, take-downs, interruptions and publishes in any order, against a plain model."""

import shutil
from dataclasses import dataclass, replace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule
from hypothesis.stateful import run_state_machine_as_test as run

import wholinks
from hosting.conftest import Storage
from support.graphs import files_in, hosts_of, write_links
from support.inspection import holders, releases_of
from support.plain import under
from support.workers import interrupted
from wholinks_build import build_site
from wholinks_build.hosting.bucket import Bucket
from wholinks_build.hosting.publish import publish

pytestmark = pytest.mark.servers

SECRETS = ("qzxa.org", "qzxb.org")
FILES = ("links", "links", "2026-09", "2026-10", "2026-11", "qzxa.org")


def crawl(number):
    """Its one host of its own tells it from every other crawl, also after a cut around hub.org."""
    links = {(f"crawl{number}.org", "hub.org"), ("hub.org", "a.org"), ("a.org", "b.org")}
    return links | {("www.qzxa.org", "hub.org"), ("hub.org", "qzxb.org"), ("qzxb.org", "b.org")}


@dataclass(frozen=True)
class Stored:
    number: int
    file: str
    chosen: str | None
    cut: bool
    without: tuple = ()
    """The sites that were taken out of it."""

    @property
    def date(self):
        return self.file if self.file.startswith("2026") and not self.chosen else None

    @property
    def links(self):
        links = {link for link in crawl(self.number) if "hub.org" in link or not self.cut}
        return {link for link in links if not any(under(host, site) for host in link for site in self.without)}


def withholding(releases):
    return any(release.without for release in releases)


def may_replace(new, old, releases, keep):
    if new.number == old.number or (new.chosen and new.chosen == old.chosen):
        return True
    return len(releases) == 1 and new.file == old.file and not new.chosen and keep is None


class Machine(RuleBasedStateMachine):
    """The model lists what a folder and a bucket hold. A step may differ from it only as its options allow."""

    def __init__(self, folder, storage):
        super().__init__()
        self.folder, self.site, self.storage = folder, folder / "site", storage
        self.local, self.published, self.listed, self.crawls = [], [], (), 0
        (folder / "around").write_text("hub.org")

    def teardown(self):
        shutil.rmtree(self.folder)

    def options(self, drops, keep):
        (self.folder / "drop").write_text("".join(f"https://www.{site}/\n" for site in self.listed))
        return {"keep": keep, "drop": self.folder / "drop" if drops and self.listed else None}

    def settle(self, location, files, before, fresh, options):
        """Checks what the site now holds, and returns it as the model's."""
        keep, without = options["keep"], self.listed if options["drop"] else ()
        known = {each.number: each for each in [*before, *fresh]}
        now = []
        for links in releases_of(location).values():
            (own,) = [host for host in hosts_of(links) if host.startswith("crawl")]
            release = known[int(own[5:-4])]
            now.append(replace(release, without=tuple({*release.without, *without})))
            assert links == now[-1].links
        numbers = [release.number for release in now]
        assert len(set(numbers)) == len(numbers) <= (keep or len(known))
        dates = [release.date for release in now if release.date]
        assert dates == sorted(dates, reverse=True)
        for gone in (each for each in known.values() if each.number not in numbers):
            replaced = gone in before and any(may_replace(new, gone, before, keep) for new in fresh)
            too_old = len(now) == keep and all(date >= (gone.date or "") for date in dates)
            assert replaced or too_old, gone
        for site in SECRETS:
            if all(site in release.without for release in now):
                assert not holders(files, site[:4])
        return now

    @precondition(lambda self: len(self.listed) < len(SECRETS))
    @rule()
    def take_down(self):
        self.listed = SECRETS[: len(self.listed) + 1]

    @rule(
        file=st.sampled_from(FILES),
        chosen=st.sampled_from([None, None, None, "x", "y"]),
        keep=st.sampled_from([None, None, 1, 2, 3]),
        cut=st.booleans(),
        drops=st.sampled_from([True, True, False]),
        stopped=st.none() | st.tuples(st.integers(1, 90), st.sampled_from([None, "x", "z"]), st.booleans()),
    )
    def build(self, file, chosen, keep, cut, drops, stopped):
        self.crawls += 1
        source = write_links(self.folder / f"{file}.tsv", crawl(self.crawls))
        options = self.options(drops, keep) | {"release": chosen, "around": self.folder / "around" if cut else None}
        if withholding(self.local) and not options["drop"]:
            with pytest.raises(wholinks.InputError, match="withholds"):
                build_site(source, self.site, **options)
            return
        if stopped:
            stages, name, same_cut = stopped
            other = options | {"release": name, "keep": None, "around": options["around"] if same_cut else None}
            # On a copy, to learn whether the run would end before it can be stopped.
            trial = shutil.copytree(self.site, self.folder / "trial") if self.local else self.folder / "trial"
            if interrupted(stages, build_site, source, trial, **other):
                assert interrupted(stages, build_site, source, self.site, **other)
            for path in self.folder.glob("*trial*"):
                shutil.rmtree(path)
        build_site(source, self.site, **options)
        fresh = [Stored(self.crawls, file, chosen, cut)]
        self.local = self.settle(self.site, files_in(self.site), self.local, fresh, options)
        assert not list(self.folder.glob(".*"))

    @precondition(lambda self: self.local and self.listed)
    @rule()
    def withhold_from_all(self):
        options = self.options(True, None)
        build_site(self.site, self.site, **options)
        self.local = self.settle(self.site, files_in(self.site), self.local, self.local, options)

    @precondition(lambda self: self.local and self.published)
    @rule()
    def start_from_an_empty_folder(self):
        shutil.rmtree(self.site)
        self.local = []

    @precondition(lambda self: self.local)
    @rule(keep=st.sampled_from([None, None, 1, 3]), drops=st.booleans())
    def publish(self, keep, drops):
        options, storage = self.options(drops, keep), self.storage
        promised = {site for site in SECRETS if self.published and all(site in each.without for each in self.published)}
        try:
            publish(self.site, Bucket(storage.url, storage.endpoint), **options)
        except wholinks.InputError:
            assert withholding([*self.local, *self.published])
            assert not options["drop"]
            return
        files = {name: storage.read(name) for name in storage.names()}
        self.published = self.settle(storage.public, files, self.published, self.local, options)
        assert not any(holders(files, site[:4]) for site in promised)


def test_no_release_is_lost_and_no_withheld_site_comes_back(storage, s3_server, tmp_path_factory):
    def machine():
        return Machine(tmp_path_factory.mktemp("history"), Storage(*s3_server))

    run(machine, settings=settings(max_examples=15, stateful_step_count=14))
