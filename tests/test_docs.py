"""The commands and examples in the docs run. `tests/hosting` runs those that need a host or a bucket."""

import doctest
import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from warcio import StatusAndHeaders, WARCWriter

from bench.generator import Release
from support.graphs import random_links, write_links
from wholinks_build import build_site

ROOT = Path(__file__).parents[1]
TOPICS = ("building", "evidence", "history", "map", "project", "snapshots", "watching")
PAGES = [f"docs/{name}.md" for name in TOPICS]
PAGES += [path.relative_to(ROOT).as_posix() for path in sorted(ROOT.glob("docs/guides/*.md"))]
EXAMPLES = ["example.com", "example.org", "example.net"]
FROM_A_LOCAL_RELEASE = "sed -i.before s/commoncrawl:latest/release/ wholinks.toml"


def lay_out_what_the_docs_assume(folder):
    for seed, name in enumerate(("spring", "autumn", "links", "new")):
        links = random_links(seed, 60, 300)
        links |= {(source, EXAMPLES[number % 3]) for number, (source, _) in enumerate(sorted(links)[::7])}
        write_links(folder / f"{name}.tsv", links | {("example.org", "example.com")})
    for name in ("spring", "autumn"):
        build_site(folder / f"{name}.tsv", folder / "my-site")
    (folder / "dated.csv").write_text(
        "source,target,year\nexample.org,example.com,2019\nexample.net,example.com,2020\n"
    )
    (folder / "withheld.txt").write_text("example.net\n")

    release = Release(300, 3000)
    release.write(folder / "release", parts=3)
    best = release.keys(release.id_at(range(3))).to_pylist()
    for path in [*folder.glob("release/host/vertices/*"), *folder.glob("release/host/*ranks*")]:
        text = gzip.decompress(path.read_bytes()).decode()
        for key, host in zip(best, EXAMPLES, strict=True):
            text = text.replace(f"\t{key}\n", f"\t{host[-3:]}.example\n")
        path.write_bytes(gzip.compress(text.encode()))

    (folder / "crawl").mkdir()
    (folder / "page.html").write_text('<a href="https://example.org/">a link</a>')
    with (folder / "crawl/one.warc.gz").open("wb") as file, (folder / "page.html").open("rb") as page:
        writer, headers = WARCWriter(file), StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
        writer.write_record(writer.create_warc_record("https://example.com/", "response", page, http_headers=headers))


def with_our_commands():
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def run_examples(page, folder):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)
    assert blocks
    for language, code in blocks:
        code = re.sub(r"(?m)^wholinks (serve|publish) .*$", "", code).replace("commoncrawl:latest", "release")
        code = re.sub(r"(?m)^wholinks init .*$", rf"\g<0>\n{FROM_A_LOCAL_RELEASE}", code)
        runner = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
        subprocess.run([*runner, code], cwd=folder, env=with_our_commands(), check=True)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_runs(tmp_path, page):
    lay_out_what_the_docs_assume(tmp_path)
    run_examples(page, tmp_path)


def check_transcripts(page, folder):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)
    steps = [step.partition("\n") for step in re.split(r"(?m)^\$ ", "".join(blocks))[1:]]
    assert steps
    for command, _, shown in steps:
        if command.startswith("cd "):
            continue
        printed = subprocess.run(
            ["bash", "-c", f"exec 2>&1; {command}"], cwd=folder, env=with_our_commands(), capture_output=True, text=True
        ).stdout
        if not doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS):
            assert printed == shown, command


@pytest.mark.parametrize("page", ["README.md", "docs/questions.md"])
def test_the_output_shown_for_the_examples_is_real(tmp_path, page):
    for path in ROOT.glob("docs/examples/*.tsv"):
        shutil.copy(path, tmp_path)
    check_transcripts(page, tmp_path)
    run_examples(page, tmp_path)


def test_the_summary_shown_for_a_source_is_real(tmp_path):
    shutil.copy(ROOT / "docs/examples/links.tsv", tmp_path)
    check_transcripts("docs/sources.md", tmp_path)


@pytest.mark.real_data
@pytest.mark.parametrize("page", ["docs/evidence.md", "docs/history.md", "docs/map.md"])
def test_the_output_shown_for_real_data_is_real(tmp_path, real_data, page):
    for path in real_data.glob("*.gz"):
        (tmp_path / path.name).symlink_to(path)
    check_transcripts(page, tmp_path)


def test_the_command_reference_is_the_help():
    written = subprocess.run(
        [sys.executable, ROOT / "tools/command_reference.py"], capture_output=True, text=True
    ).stdout
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8") == written, "Run `make docs`."


def test_links_between_the_docs_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], (
                    page,
                    anchor,
                )
