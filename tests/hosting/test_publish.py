"""`publish`, against a real S3 server."""

import json
import os
import re
import socket
from pathlib import Path

import pytest

import wholinks
from hosting.real_servers import KEY, SECRET
from hosting.versions import other_links
from support import inspection
from support.graphs import files_in, neighbours, run, site_of
from support.servers import free_ports, serve
from wholinks.errors import DataError, InputError
from wholinks_build import build_site
from wholinks_build.hosting.bucket import Bucket
from wholinks_build.hosting.publish import publish
from wholinks_build.hosting.verify import verify

pytestmark = pytest.mark.servers


def send(site, storage, **options):
    return publish(site, Bucket(storage.url, storage.endpoint), **options)


def month(number, folder, **options):
    """As a monthly job builds it: into an empty folder."""
    return site_of(other_links(number), folder / f"job-{len(list(folder.iterdir()))}", f"month-{number}", **options)


def published(storage):
    """The month of each release, once it has answered as that month's links say."""
    months = []
    with wholinks.open(storage.public) as graph:
        for name in (release["name"] for release in graph.manifest["releases"]):
            months.append(int(name.removeprefix("month-")))
            host = graph.top(limit=1, release=name).results[0].host
            linkers = {row.host for row in graph.inbound(host, limit=None, release=name)}
            assert linkers == neighbours(other_links(months[-1]))[0][host]
    return months


def picker(storage, name="index.html"):
    return [int(number) for number in re.findall(r">month-(\d+)</a>", storage.read(name).decode())]


def test_the_command_uploads_the_site_with_its_headers_and_verifies_it(storage, tmp_path):
    site = month(1, tmp_path, base_url=storage.public)
    dry = run("publish", site, storage.url, "--endpoint", storage.endpoint, "--dry-run")
    assert (dry.returncode, storage.names()) == (0, set())
    assert "upload index.html" in dry.stdout.splitlines()
    done = run("publish", site, storage.url, "--endpoint", storage.endpoint)
    assert done.returncode == 0, done.stderr
    assert "all is well" in done.stderr
    assert {name: storage.read(name) for name in storage.names()} == files_in(site)
    assert not any(secret.encode() in content for secret in (KEY, SECRET) for content in files_in(site).values())
    shard, script = (min(files_in(site, pattern)) for pattern in ("data/**/*", "runtime/*/worker.js"))
    for name, kind, caching in [
        ("index.html", "text/html", "no-cache"),
        ("wholinks.json", "application/json", "no-cache"),
        (shard, "application/octet-stream", "immutable"),
        (script, "text/javascript", "immutable"),
    ]:
        stored = storage.get(name)
        assert stored["ContentType"].startswith(kind)
        assert caching in stored["CacheControl"]


def test_only_what_changed_is_sent_and_the_manifest_goes_last(storage, tmp_path):
    bucket, order = Bucket(storage.url, storage.endpoint), []
    put = bucket.put
    bucket.put = lambda name, *rest, **condition: (put(name, *rest, **condition), order.append(name))
    site = site_of(other_links(1), tmp_path)
    publish(site, bucket)
    assert [order[0], *order[-2:]] == ["wholinks-files.json", "wholinks.json", "wholinks-files.json"]
    assert not send(site, storage).uploaded
    site_of(other_links(1), tmp_path, title="Another title", base_url="https://example.org/")
    uploaded = send(site, storage).uploaded
    assert "index.html" in uploaded
    assert not [name for name in uploaded if name.startswith(("data/", "runtime/"))]


def test_monthly_jobs_add_up_and_only_keep_removes(storage, tmp_path):
    theirs = {"robots.txt": b"mine", "data/notes.txt": b"mine", "hosts/mine.html": b"mine"}
    for name, content in theirs.items():
        storage.write(name, content)
    sites = [month(number, tmp_path, base_url="https://example.org/") for number in (1, 2, 3)]
    for site in sites:
        summary = send(site, storage)
    assert (summary.history.added, summary.history.kept) == (["month-3"], ["month-2", "month-1"])
    assert published(storage) == picker(storage) == picker(storage, min(files_in(sites[2], "hosts/*/*"))) == [3, 2, 1]

    # The newest release is then one that only the bucket has.
    front = storage.read("index.html")
    send(sites[0], storage)
    assert (published(storage), storage.read("index.html")) == ([3, 2, 1], front)

    assert send(sites[2], storage, keep=1, dry_run=True).history.removed == ["month-2", "month-1"]
    assert published(storage) == [3, 2, 1]
    send(sites[2], storage, keep=1)
    full = {name for name in storage.names() if not inspection.forwards(storage.read(name))}
    assert full == files_in(sites[2]).keys() | theirs.keys()
    assert {name: storage.read(name) for name in theirs} == theirs


def test_an_old_release_of_the_folder_never_passes_for_the_newest(storage, tmp_path):
    for number in (1, 2):
        site = site_of(other_links(number), tmp_path, f"month-{number}")
    for keep, months in [(1, [2]), (1, [2]), (None, [2, 1])]:
        send(site, storage, keep=keep)
        assert published(storage) == months


def test_pages_that_are_made_again_keep_their_templates(storage, tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/footer.html").write_text("My own footer")
    send(month(1, tmp_path), storage)
    site = month(2, tmp_path, templates=tmp_path / "mine")
    send(site, storage)
    assert b"My own footer" in storage.read("index.html")
    assert picker(storage) == [2, 1]
    monkeypatch.setenv("WHOLINKS_CACHE", str(tmp_path / "another-machine"))
    with pytest.raises(InputError, match="--templates"):
        send(site, storage)
    assert not send(site, storage, templates=tmp_path / "mine").uploaded


def test_an_open_reader_finishes_on_the_replaced_release(storage, tmp_path):
    site = site_of(other_links(1), tmp_path)
    send(site, storage)
    old = files_in(site, "data/**/*").keys()
    send(site_of(other_links(2), tmp_path), storage)
    assert old <= storage.names()
    send(site, storage)
    assert not old <= storage.names()


WITHHELD = "qzxgoneqzx.org"


def holders(storage):
    return inspection.holders({name: storage.read(name) for name in storage.names()}, "qzxgoneqzx")


def linked(seed):
    return other_links(seed) | {(source, WITHHELD) for source, _ in other_links(seed)}


@pytest.mark.parametrize(("name", "same_folder"), [("links", True), ("links", False), (f"{WITHHELD}-crawl", True)])
def test_publishing_after_drop_leaves_no_withheld_name(storage, tmp_path, name, same_folder):
    (tmp_path / "drop.txt").write_text(WITHHELD)
    for seed in (1, 2):
        send(site_of(linked(seed), tmp_path, name), storage)
    assert {holder.split("/")[0] for holder in holders(storage)} >= {"data", "hosts", "index.html"}
    send(site_of(linked(2), tmp_path if same_folder else tmp_path / "job", name, drop=tmp_path / "drop.txt"), storage)
    assert holders(storage) == set()
    assert not verify(storage.public).findings


def test_drop_clears_releases_that_only_the_bucket_has(storage, tmp_path):
    (drop := tmp_path / "drop.txt").write_text(WITHHELD)
    send(site_of(linked(1), tmp_path / "1", "month-1"), storage)
    site = site_of(linked(2), tmp_path / "2", "month-2", drop=drop)
    with pytest.raises(InputError, match="--drop FILE"):
        send(site, storage)
    done = run("publish", site, storage.url, "--endpoint", storage.endpoint, "--drop", drop)
    assert (done.returncode, "made again: month-1" in done.stderr) == (0, True)
    assert holders(storage) == set()
    assert published(storage) == [2, 1]
    again = run("publish", site, storage.url, "--endpoint", storage.endpoint, "--drop", drop)
    assert ("withheld already: 1 site." in again.stderr, WITHHELD in again.stderr) == (True, False)


@pytest.mark.parametrize("keep", [None, 1])
def test_a_job_that_starts_from_an_empty_folder_cannot_forget_the_list(storage, tmp_path, keep):
    (drop := tmp_path / "drop.txt").write_text(WITHHELD)
    send(site_of(linked(1), tmp_path / "1", "month-1", drop=drop), storage)
    site = site_of(linked(2), tmp_path / "2", "month-2")
    with pytest.raises(InputError, match=r"withholds.*--no-drop"):
        send(site, storage, keep=keep)
    send(site, storage, keep=keep, drop=drop)
    assert (holders(storage), published(storage)) == (set(), [2, 1][:keep])
    send(site, storage, no_drop=True)
    assert holders(storage)


def test_a_folder_with_an_older_list_cannot_undo_a_take_down(storage, tmp_path):
    for name, listed in (("new", WITHHELD), ("old", "other.org")):
        (tmp_path / f"{name}.txt").write_text(listed)
        site_of(linked(1), tmp_path / name, top=40, drop=tmp_path / f"{name}.txt")
    for _ in range(2):
        send(tmp_path / "new/site", storage)
    with pytest.raises(InputError, match="withholds"):
        send(tmp_path / "old/site", storage)


def test_dates_and_namesakes_count_in_a_bucket_as_in_a_folder(storage, tmp_path):
    for number, date in [(1, "2026-11"), (2, "2026-12"), (3, "2026-09"), (4, "2026-10"), (2, "2026-12")]:
        send(site_of(other_links(number), tmp_path / str(number), date=date), storage, keep=3)
    assert list(inspection.releases_of(storage.public).items()) == [
        (name, other_links(number)) for name, number in [("links~2", 2), ("links", 1), ("links~4", 4)]
    ]
    send(site_of(other_links(5), tmp_path / "5", release="links"), storage)
    assert list(inspection.releases_of(storage.public).values()) == list(map(other_links, (2, 5, 4)))


def test_evidence_that_a_publish_replaces_is_said_to_be_gone(storage, tmp_path):
    (source := tmp_path / "export.csv").write_text("source,target,anchor\nhttps://a.org/x,https://b.org/,words\n")
    said = []
    for evidence in (True, False):
        build_site(source, site := tmp_path / f"job-{evidence}", evidence=evidence)
        said.append("The evidence of export is gone" in str(send(site, storage)))
    assert said == [False, True]


def test_list_filters_are_refused(storage, tmp_path):
    done = run("publish", tmp_path, storage.url, "--endpoint", storage.endpoint, "--exclude", "example.com")
    assert done.returncode == 2
    assert "--drop" in done.stderr


@pytest.fixture(scope="module")
def months(tmp_path_factory):
    folder = tmp_path_factory.mktemp("months")
    return month(1, folder), month(2, folder)


def test_bad_input_names_its_cause_and_leaves_the_site_answering(storage, months, monkeypatch, metadata_service):
    send(months[0], storage)
    names = storage.names()
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    closed = f"127.0.0.1:{free_ports(1)[0]}"
    for words, environment, url, endpoint in [
        ("secret key does not match", {"AWS_SECRET_ACCESS_KEY": SECRET + "x"}, None, None),
        ("access key is not known", {"AWS_ACCESS_KEY_ID": KEY + "X"}, None, None),
        ("line break", {"AWS_ACCESS_KEY_ID": KEY + "\n"}, None, None),
        ("no credentials", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, None, None),
        ("only half", {"AWS_SECRET_ACCESS_KEY": ""}, None, None),
        ("could not be found", {"AWS_PROFILE": "nobody"}, None, None),
        ("no such bucket", {}, "s3://not-there/links", None),
        ("s3://BUCKET", {}, f"s3://{KEY}:{SECRET}@sites/links", None),
        ("s3://BUCKET", {}, "s3://sites/links/../other", None),
        ("without a password", {}, None, f"http://{KEY}:{SECRET}@{closed}"),
        ("no connection", {}, None, f"http://{closed}"),
    ]:
        with monkeypatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            with pytest.raises((InputError, DataError), match=words) as failure:
                publish(months[1], Bucket(url or storage.url, endpoint or storage.endpoint))
        assert not re.search(f"{KEY}|{SECRET}", str(failure.value))
    assert (published(storage), storage.names(), metadata_service.requests) == ([1], names, 0)


def test_a_servers_own_words_are_not_repeated(storage, months, tmp_path):
    def quotes_the_key(exchange):
        exchange.refuse(400, f"<Error><Code>Odd</Code><Message>{KEY}</Message></Error>".encode())

    with serve(tmp_path, quotes_the_key) as host:
        done = run("publish", months[0], storage.url, "--endpoint", host.url)
    assert done.returncode == 3
    assert "status 400" in done.stderr
    assert KEY not in done.stdout + done.stderr


def test_a_lost_connection_leaves_the_site_and_a_rerun_sends_the_rest(storage, months, monkeypatch):
    send(months[0], storage)
    whole = send(months[1], storage, dry_run=True).uploaded
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    sendall = socket.socket.sendall

    def breaks(self, data, *rest):
        if bytes(data[:4]) == b"PUT " and b".html " in bytes(data):
            self.shutdown(socket.SHUT_RDWR)
        return sendall(self, data, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(socket.socket, "sendall", breaks)
        with pytest.raises(DataError, match="connection was lost"):
            send(months[1], storage)
    assert published(storage) == [1]
    rest = send(months[1], storage).uploaded.keys()
    assert {name for name in whole if name.endswith(".html")} <= rest
    assert rest <= {name for name in whole if not name.startswith("data/")}
    assert published(storage) == [2, 1]


@pytest.mark.parametrize("moment", ["wholinks-files.json", "wholinks.json"])
def test_a_publish_that_is_overtaken_loses_no_release(storage, months, tmp_path, moment):
    send(months[0], storage)
    bucket, rival = Bucket(storage.url, storage.endpoint), [month(3, tmp_path)]
    put = bucket.put

    def late(name, *rest, **condition):
        if name == moment and rival:
            send(rival.pop(), storage)
        put(name, *rest, **condition)

    bucket.put = late
    with pytest.raises(DataError, match="Another publish"):
        publish(months[1], bucket)
    assert published(storage) == [3, 1]
    send(months[1], storage)
    assert published(storage) == picker(storage) == [2, 3, 1]
    assert storage.names() - {"wholinks.json", "wholinks-files.json"} == set(
        json.loads(storage.read("wholinks-files.json"))["current"]
    )


def test_a_damaged_folder_or_another_sites_page_is_refused(storage, tmp_path):
    site = month(1, tmp_path)
    shard = next(site.glob("data/*/*/names-0.bin"))
    shard.write_bytes(shard.read_bytes()[::-1])
    storage.write("other/index.html", b"theirs")
    with pytest.raises(InputError, match="did not write"):
        publish(site, Bucket(storage.url + "other", storage.endpoint))
    with pytest.raises(DataError, match=r"names-0\.bin is missing, damaged"):
        send(site, storage)
    assert "wholinks.json" not in storage.names()


def test_credentials_may_come_from_a_profile(storage, months, monkeypatch):
    Path(os.environ["AWS_SHARED_CREDENTIALS_FILE"]).write_text(
        f"[links]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n"
    )
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_PROFILE", "links")
    send(months[0], storage)
    assert published(storage) == [1]


def ranked_first(word, folder, **options):
    links = {(f"fan{fan}.org", f"{word}{number}.com") for fan in range(30) for number in range(12)}
    return site_of(links | {("loyal.org", "first0.com")}, folder / word, release=word, **options)


def hosts_with_pages(storage):
    return {found[1] for name in storage.names() if (found := re.fullmatch(r"hosts/./links-to-(.*)\.html", name))}


def test_published_addresses_outlive_their_release_until_their_host_is_withheld(storage, tmp_path):
    send(ranked_first("first", tmp_path), storage)
    given_out, site = hosts_with_pages(storage), ranked_first("second", tmp_path)
    send(site, storage, keep=1)
    assert {"first0.com", "first1.com"} <= given_out < hosts_with_pages(storage)
    (page,) = [name for name in storage.names() if re.fullmatch(r"hosts/./links-to-first1\.com\.html", name)]
    assert b"url=../../index.html?host=first1.com" in storage.read(page)
    assert not verify(storage.public).errors
    again = send(site, storage)
    assert (again.uploaded, again.deleted) == ({}, [])
    (tmp_path / "drop.txt").write_text("first1.com\n")
    send(site, storage, drop=tmp_path / "drop.txt")
    assert given_out - hosts_with_pages(storage) == {"first1.com"}


def test_without_the_list_no_address_names_a_host_that_may_be_withheld(storage, tmp_path):
    send(ranked_first("first", tmp_path), storage)
    (tmp_path / "drop.txt").write_text("first1.com\n")
    send(ranked_first("second", tmp_path, drop=tmp_path / "drop.txt"), storage, keep=1)
    assert {host for host in hosts_with_pages(storage) if host.startswith("first")} == {"first0.com"}


def test_domains_alone_are_refused_where_the_bucket_watches_a_subdomain(storage, tmp_path):
    links = {("a.org", "blog.mine.com")}
    send(site_of(links, tmp_path / "first", "2026-01", watch={"blog.mine.com": []}), storage)
    with pytest.raises(InputError, match=r"all of mine\.com"):
        send(site_of(links, tmp_path / "second", "2026-02", level="domain"), storage)


def test_the_bucket_keeps_its_watched_sites_until_they_are_withheld(storage, tmp_path):
    links = {("a.org", "mine.com"), ("a.org", "other.com")}
    send(site_of(links, tmp_path / "first", "2026-01", watch={"mine.com": ["other.com"], "other.com": []}), storage)
    site = site_of(links | {("b.org", "mine.com")}, tmp_path / "second", "2026-02")
    send(site, storage)
    assert re.findall(rb"<title>(\S+) links to", storage.read("watch/mine.com/new.atom")) == [b"b.org"]
    assert storage.get("watch/mine.com/new.atom")["ContentType"] == "application/atom+xml"
    (tmp_path / "drop.txt").write_text("other.com\n")
    send(site, storage, drop=tmp_path / "drop.txt")
    assert not [name for name in storage.names() if b"other.com" in name.encode() + storage.read(name)]
