"""Files that are no link lists build nothing, although most hold hosts, or words and numbers that could be."""

import json
import random
import string

import pytest

from wholinks.errors import InputError
from wholinks_build import build_site

COMMON = ["from", "to", "source", "target", "url", "link", "page", "the", "of", "and", "name", "id"]


class Writer(random.Random):
    def word(self):
        return "".join(self.choices(string.ascii_lowercase, k=self.randint(3, 9)))

    def term(self):
        return self.choice(COMMON) if self.random() < 0.3 else self.word()

    def host(self):
        return f"{self.word()}.{self.choice(['com', 'org'])}"

    def address(self):
        return f"192.0.2.{self.randrange(256)}"

    def lines(self, *forms):
        makers = {"w": self.term, "h": self.host, "a": self.address, "n": lambda: str(self.randrange(1000))}
        chosen = self.choices(forms, k=self.choice([4, 30, 300]))
        return "".join(string.Formatter().vformat(form, (), Fresh(makers)) + "\n" for form in chosen)

    def source_code(self):
        python = ["import {w}", "import {w}.{w}", "from {w}.{w} import {w}", "def {w}({w}, {w}):", "    return {w}.{w}"]
        python += ["    self.{w} = {w}.{w}", "    {w} = {w}({w}.{w}, {n})", "# See https://{h}/"]
        c = ["#include <{w}.h>", "int {w} = {n};", "{w}.{w} = {w}.{w};", "if ({w}) {{", "}}", "// {w} {w} {w}"]
        return self.lines(*self.choice([python, c, ["self.{w} = {w}.{w}"], ["{w}.{w} += {n}"]]))

    def log(self):
        forms = [
            '{a} - - [10/Oct/2025:13:55:36 +0000] "GET /{w} HTTP/1.1" 200 {n} "https://{h}/" "Mozilla/5.0"',
            "2025-10-10 13:55:36 INFO {w}.{w} connected to {h}",
            "2025-10-10T13:55:36 {a} {a} TCP {n} ACCEPT",
            "Oct 10 13:55:36 {h} sshd[{n}]: Accepted key for {w} from {a}",
            "2025-10-10 13:55:36,{a},GET,https://{h}/{w},200",
            "0.0.0.0 {h}",
        ]
        return self.lines(self.choice(forms))

    def json(self):
        keys = self.choice([["source", "target"], ["from", "to"], ["url", "name"], ["id", "level", "text"]])
        rows = [{key: f"https://{self.host()}/" if key == "url" else self.word() for key in keys} for _ in range(20)]
        forms = [json.dumps(rows), json.dumps({"rows": rows}), json.dumps({"rows": rows}, indent=2)]
        return self.choice([*forms, "\n".join(map(json.dumps, rows))])

    def yaml(self):
        forms = [["{w}: {w}", "{w}: {n}"], ["- name: {w}", "  url: https://{h}/"], ["{w}:", "  - {w}"], ["- {w}"]]
        return self.lines(*self.choice([*forms, ["- from: {h}\n  to: {h}"], ["{w}: https://{h}/"]]))

    def prose(self):
        return self.lines("{w} {w} {w} {w}, {w} {w} {w}.", "{w} {w} {h} {w} {w} {h}.", "In {n} {w} {w}", "{w} {w}", "")

    def table(self):
        forms = ["{w} {n}", "{n} {w}", "{w} {w}", "{n} {w} {w} {n}", "{n} {n} {n}", "{n}.{n} {n}.{n}", "{n}", "{w}"]
        form = self.choice([*forms, "{n} {n} {n} {n} {n}", "{w} {h}", "{n} {n} {w}"])
        header = " ".join(self.word() for _ in form.split()) + "\n" if self.random() < 0.5 else ""
        body = self.lines(form.replace("{w}", "{w}x{n}") if form == "{w} {w}" else form)
        return (header + body).replace(" ", self.choice(" ,;\t|"))


class Fresh(dict):
    def __getitem__(self, key):
        return super().__getitem__(key)()


@pytest.mark.parametrize("kind", ["source_code", "log", "json", "yaml", "prose", "table"])
def test_what_is_no_link_list_builds_no_site(tmp_path, kind):
    for seed in range(60):
        (path := tmp_path / f"{seed}.txt").write_text(getattr(Writer(seed), kind)())
        with pytest.raises(InputError, match=path.name):
            build_site(path, tmp_path / "site")
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("source code", "import os\n\ndef main():\n    return os.name\n"),
        ("YAML", "name: A\nurl: https://a.org/\nsize: 3\n"),
        ("prose", "It was the best of times and\nit was the worst of all the times.\n"),
        ("a log", "2025-10-10 13:55:36 Fetched a.org for b.org\n"),
    ],
)
def test_the_refusal_says_what_the_file_looks_like(read, kind, text):
    with pytest.raises(InputError, match=f"looks like {kind}"):
        read(text)


def test_ids_beside_other_numbers_need_a_word_from_the_user(read, tmp_path):
    text = "1 2 500\n2 1 900\n"
    with pytest.raises(InputError, match=r"looks like a table of numbers.*--columns"):
        read(text)
    assert read(text, columns=("1", "2")).links == read("from to n\n" + text).links == {("1", "2"), ("2", "1")}
    (names := tmp_path / "names.txt").write_text("1 a.org\n2 b.org\n")
    assert read(text, names=names).links == {("a.org", "b.org"), ("b.org", "a.org")}
