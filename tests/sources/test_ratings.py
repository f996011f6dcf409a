import pytest

from wholinks.names import reverse
from wholinks_build import build_index, build_site
from wholinks_build.csr.files import IndexFiles

AHREFS = "Referring page URL,Domain rating,Target URL"
ROWS = ["http://a.org/,4.5", "http://www.b.org/1,20", "http://www.b.org/2,71", "http://blank.org/,", "http://c.org/,0"]


def export(path, header=AHREFS, rows=ROWS):
    path.write_text(f"{header}\n" + "".join(f"{row},https://www.mine.org/\n" for row in rows))
    return path


def ranked(sources, folder, **options):
    summary = str(build_index(sources, folder, **options))
    index = IndexFiles.open(folder)
    hosts = sorted(range(len(index.names)), key=index.ranks.__getitem__)
    return index.facts["ranking"], [reverse(index.names[host]) for host in hosts], summary


def test_the_rating_orders_linkers_through_every_step(tmp_path):
    files = [export(tmp_path / "1.csv"), export(tmp_path / "2.csv", rows=["http://z.org/,30", "http://m.b.org/,1"])]
    label, hosts, summary = ranked(files, tmp_path / "index")
    assert hosts == ["www.mine.org", "www.b.org", "z.org", "a.org", "m.b.org", "c.org", "blank.org"]
    assert label == "Ahrefs' Domain Rating"
    assert "Linkers are ranked by Ahrefs' Domain Rating" in summary
    build_site(tmp_path / "index", tmp_path / "site", level="host")
    assert ranked(tmp_path / "site", tmp_path / "top", top=3)[:2] == (label, hosts[:3])
    domains = ["mine.org", "b.org", "z.org", "a.org", "c.org", "blank.org"]
    assert ranked(files, tmp_path / "domains", level="domain")[:2] == (f"{label} of the best host", domains)
    label, _, summary = ranked(files, tmp_path / "asked", rank_by="indegree")
    assert label == "indegree"
    assert "Ahrefs" not in summary


@pytest.mark.parametrize(
    ("header", "label"),
    [
        ("Source url,Page ascore,Target url", "Semrush's Authority Score"),
        ("SourceURL,SourceTrustFlow,TargetURL", "Majestic's Trust Flow"),
        ("URL,DA,Target URL", "Moz's Domain Authority"),
        ("SourceURL,TargetTrustFlow,TargetURL", "pagerank"),
    ],
)
def test_each_tool_has_its_label(tmp_path, header, label):
    assert ranked(export(tmp_path / "1.csv", header), tmp_path / "index")[0] == label


@pytest.mark.parametrize(
    ("header", "cause"), [("URL,DA,Target URL", "not on one scale"), ("from,size,to", "some sources have no rating")]
)
def test_ratings_that_do_not_cover_all_are_not_used(tmp_path, header, cause):
    label, _, summary = ranked([export(tmp_path / "1.csv"), export(tmp_path / "2.csv", header)], tmp_path / "index")
    assert label == "pagerank"
    assert cause in summary


def test_a_site_or_an_index_has_no_ratings_to_merge(tmp_path):
    first, second = export(tmp_path / "1.csv"), export(tmp_path / "2.csv", rows=["http://z.org/,30"])
    build_index(first, index := tmp_path / "index")
    build_site(second, site := tmp_path / "site", level="host")
    for sources in ([index, second], [site, first], [site, index]):
        label, _, summary = ranked(sources, tmp_path / "merged")
        assert label == "pagerank"
        assert "Domain Rating, as a site or an index keeps the order of its hosts, not their ratings." in summary
