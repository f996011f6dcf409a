"""What `init` writes, and where it has wholinks installed from."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from support.graphs import files_in
from wholinks.errors import InputError
from wholinks_build.cli import program
from wholinks_build.project import starting
from wholinks_build.project.origin import requirement_from


@pytest.fixture(autouse=True)
def _in_a_folder_without_an_origin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(starting, "own_requirement", lambda: None)


def init(*arguments):
    program.main(["init", *arguments], standalone_mode=False)
    return tomllib.loads(Path("wholinks.toml").read_text())


@pytest.mark.parametrize(("rival", "level"), [("www.c.co.uk", "domain"), ("c.blogspot.com", "host")])
def test_the_level_tells_the_sites_apart(rival, level):
    config = init("https://Example.com/about", "--rivals", "a.com,b.com", rival)
    assert (config["watch"], config["level"]) == ({"example.com": ["a.com", "b.com", rival]}, level)


@pytest.mark.parametrize("path", [starting.CONFIG, starting.WORKFLOW])
def test_it_overwrites_nothing(tmp_path, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    with pytest.raises(InputError, match="is there already"):
        init("example.com")
    assert files_in(tmp_path) == {path.as_posix(): b"mine"}


def test_without_an_origin_the_workflow_installs_nothing(capsys):
    init("example.com")
    assert "Set REQUIREMENT" in capsys.readouterr().err
    step = next(
        step for step in yaml.safe_load(starting.WORKFLOW.read_text())["jobs"]["build"]["steps"] if "run" in step
    )
    script = f"pip() {{ echo installed; }}; {step['run']}"
    done = subprocess.run(["bash", "-ec", script], env=step["env"], capture_output=True, text=True)
    assert done.returncode
    assert not done.stdout


@pytest.mark.parametrize(
    "requirement",
    ["git+https://me:secret@git.example/w", "/home/me/w", "wholinks @ file:///w", "w${{ github.token }}", "-rx", ""],
)
def test_a_requirement_that_is_refused(tmp_path, requirement):
    with pytest.raises(InputError, match="--install"):
        init("example.com", f"--install={requirement}")
    assert not files_in(tmp_path)


GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc"}}


@pytest.mark.parametrize(
    ("record", "url"),
    [
        ({"url": "https://me:secret@git.example/w.git", **GIT}, "git+https://git.example/w.git@abc"),
        ({"url": "ssh://git@git.example:22/w.git", **GIT}, "git+https://git.example/w.git@abc"),
        (
            {"url": "https://a.example/w.whl", "archive_info": {"hashes": {"sha256": "ff"}}},
            "https://a.example/w.whl#sha256=ff",
        ),
        ({"url": "https://a.example/w.whl?signature=secret", "archive_info": {}}, None),
        ({"url": "file:///nowhere/w.whl", "archive_info": {}}, None),
    ],
)
def test_the_origin_of_a_copy(record, url):
    assert requirement_from(json.dumps(record)) == (url and f"wholinks @ {url}")


def test_a_clone_stands_for_its_remote(tmp_path):
    def git(*arguments):
        return subprocess.check_output(["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments])

    git("init", "-q")
    git("commit", "-q", "--allow-empty", "--no-gpg-sign", "-m", "Start")
    record = json.dumps({"url": tmp_path.as_uri(), "dir_info": {}})
    git("remote", "add", "origin", "/somewhere/local")
    assert requirement_from(record) is None
    git("remote", "set-url", "origin", "git@git.example:me/w.git")
    commit = git("rev-parse", "HEAD").decode().strip()
    assert requirement_from(record) == f"wholinks @ git+https://git.example/me/w.git@{commit}"


def test_too_many_rivals_are_refused_before_anything_is_written(tmp_path):
    with pytest.raises(InputError, match="21 rivals, and the limit is 20"):
        program.main(["init", "a.com", "--rivals", *(f"r{n}.com" for n in range(21))], standalone_mode=False)
    assert list(tmp_path.iterdir()) == []
