import itertools

import pytest

from wholinks_build import build_index


@pytest.fixture(scope="session")
def fresh(tmp_path_factory):
    """Build a new index folder from pairs of names."""
    root, numbers = tmp_path_factory.mktemp("indexes"), itertools.count()

    def build(links, **options):
        folder = root / str(next(numbers))
        folder.mkdir()
        (folder / "links.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in links))
        build_index([folder / "links.tsv"], folder / "index", **options)
        return folder / "index"

    return build


@pytest.fixture
def small(fresh):
    return fresh([("a.com", "b.com"), ("b.com", "a.com"), ("b.com", "c.com"), ("c.com", "d.com")])
