"""`wholinks.toml`."""

import signal
from pathlib import Path

import pytest

import wholinks
from support.graphs import files_in, site_of, write_links
from support.servers import serve
from wholinks.errors import DataError, InputError
from wholinks_build.cli import program
from wholinks_build.project.config import Project
from wholinks_build.project.keys import KEYS
from wholinks_build.project.published import restore

START = 'sources = ["links.tsv"]\noutput = "site"\n'
LINKS = {("x.org", "a.com"), ("y.org", "b.com"), ("y.org", "z.org")}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)


def project(text, path="wholinks.toml"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    return Project.read(Path(path), "")


def test_every_option_of_build_is_a_key():
    options = {option.name.replace("_", "-") for option in program.commands["build"].params if option.expose_value}
    assert options - {"config"} == KEYS.keys() - {"publish"}


def test_a_build_from_another_folder(tmp_path):
    text = 'sources = "."\noutput = "site"\ntitle = "Ours"\ncreator = "Us"\naround = true\n[watch]\na.com = ["B.com"]\n'
    project(text, "client/links.toml")
    write_links(tmp_path / "client/links.tsv", LINKS)
    program.main(["build", "--config", "client/links.toml", "--title", "Theirs"], standalone_mode=False)
    with wholinks.open("client/site") as site:
        assert (site.manifest["title"], site.manifest["creator"]) == ("Theirs", "Us")
        assert {row.host for row in site.top()} == {"a.com", "b.com", "x.org", "y.org"}
    assert not [name for name, content in files_in(tmp_path / "client/site").items() if b"links.toml" in content]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"top": None, "no_drop": False}, {"around": ["a.com", "b.com"], "drop": "client/out.txt", "no_drop": None}),
        ({"top": 5, "no_drop": True}, {"top": 5, "around": None, "drop": None, "no_drop": True}),
        ({"watch": "mine.txt", "templates": ""}, {"watch": "mine.txt", "around": "mine.txt", "templates": ""}),
        ({"sources": ("new.tsv",)}, {"sources": ("new.tsv",), "output": "client/site", "templates": "client/look"}),
    ],
)
def test_the_command_line_wins(given, expected):
    text = f'\ufeff{START}drop = "out.txt"\ntemplates = "look"\naround = true\n[watch]\n"a.com" = ["b.com"]'
    options = project(text, "client/wholinks.toml").for_build(given)
    assert {name: options.get(name) for name in expected} == expected


def test_publish_takes_the_withheld_and_not_the_folders_keep():
    text = f'{START}keep = 1\ndrop = "out.txt"\n[publish]\nbucket = "s3://links"\nendpoint = "https://a.example"'
    assert project(text, "client/wholinks.toml").for_publish({"endpoint": "https://b.example", "keep": None}) == {
        "output": "client/site",
        "drop": Path("client/out.txt"),
        "bucket": "s3://links",
        "endpoint": "https://b.example",
    }


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('titel = "x"', "'titel' is not a known key. Did you mean title?"),
        ('[publish]\nbuckett = "x"', "'publish.buckett' is not a known key. Did you mean bucket?"),
        ('[watch]\n"a.com" = []\ntitle = "x"', "Move it above"),
        ('keep = "12"', "'keep' takes a whole number"),
        ("top = true", "'top' takes a whole number"),
        ("kinds = [1]", "'kinds' takes a list of texts"),
        ('level = "hosts"', "'level' is wrong"),
        ('rank-by = "katz"\nrank_by = "katz"', "twice"),
        ('[watch]\n"a.com" = "b.com"', "'watch.a.com' takes a list of rivals"),
        ('[watch]\n"a.com" = ["b.com, c.com"]', "not one site"),
        ('drop = ""', "'drop' is empty"),
        ("around = []", "lists no site"),
        ("around = true", "has no 'watch'"),
        ("title = Ours", "line 3"),
        ('[publish]\naws_secret_access_key = "hunter2"', "looks like credentials"),
        ('[r2]\ntoken = "hunter2"', "looks like credentials"),
        ('[publish]\nendpoint = "https://me:hunter2@a.example"', "'publish.endpoint' has a URL with credentials"),
        ('[watch]\n"a.com" = ["https://me:hunter2@b.com"]', "credentials"),
    ],
)
def test_a_fault_is_named(text, said):
    with pytest.raises(InputError, match=r"^wholinks\.toml") as refusal:
        project(START + text).for_build({})
    assert said in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("output", ["client", ".", "client/site/..", "alias"])
def test_the_output_cannot_be_around_the_file(output):
    Path("alias").symlink_to("client")
    with pytest.raises(InputError, match="would be published"):
        project(START, "client/wholinks.toml").for_build({"output": output})


def test_only_a_404_and_the_owners_word_mean_no_site(tmp_path):
    with serve(tmp_path / "nothing") as host:
        assert restore(host.url, tmp_path / "site", first_run=True) is None
        host.fault = lambda exchange: exchange.refuse(403)
        with pytest.raises(DataError, match="would lose its history"):
            restore(host.url, tmp_path / "site", first_run=True)


def test_a_published_site_replaces_no_other(tmp_path):
    own = site_of({("a.com", "b.com")}, tmp_path / "own")
    before = files_in(own)
    with serve(site_of(LINKS, tmp_path / "published")) as host, pytest.raises(InputError, match="another site"):
        restore(host.url, own, first_run=False)
    assert files_in(own) == before


@pytest.mark.parametrize(
    ("watch", "domain"), [('"me.blogspot.com" = []', "blogspot.com"), ('"www.a.com" = ["shop.b.com"]', "b.com")]
)
def test_a_part_of_a_domain_is_not_watched_as_all_of_it(watch, domain):
    found = project(f'sources = "commoncrawl:latest"\noutput = "site"\nlevel = "domain"\n[watch]\n{watch}')
    with pytest.raises(InputError, match=f'all of {domain}. Set level = "host"'):
        found.for_build({})
    assert found.for_build({"level": "host"})["level"] == "host"
