"""Damaged files give no wrong answer, and `verify` finds each."""

import random
import zipfile
from binascii import crc32
from collections import Counter
from contextlib import contextmanager, suppress

import pytest

import wholinks
from hosting.versions import HOSTS, HUB, LINKERS, copy_of
from support.graphs import files_in, run
from support.plain_backlinks import random_rows, write_rows
from wholinks.errors import DataError, WholinksError
from wholinks.format.layout import TABLES
from wholinks.format.manifest import builds_of, dump_manifest, stream_files
from wholinks_build import build_site
from wholinks_build.hosting.verify import verify

CORRUPTIONS = 1000
ZSTD_FRAME = b"\x28\xb5\x2f\xfd"


def flip(content, chance, _=None):
    at = chance.randrange(len(content))
    return content[:at] + bytes([content[at] ^ 1 << chance.randrange(8)]) + content[at + 1 :]


def cut(content, chance, _=None):
    return content[: chance.randrange(len(content))]


def swap(content, chance, _=None):
    """Two chunks change places. Those nearest in length are the likeliest to pass for each other."""
    frames = [ZSTD_FRAME + frame for frame in content.split(ZSTD_FRAME)[1:]]
    one = chance.randrange(len(frames))
    other = min(range(len(frames)), key=lambda at: (at == one, abs(len(frames[at]) - len(frames[one]))))
    frames[one], frames[other] = frames[other], frames[one]
    return b"".join(frames)


def of_another_build(content, chance, others):
    """As it is, or brought to the right length."""
    other = chance.choice(others)
    return chance.choice([other, (other + content)[: len(content)], other[: len(content)] + content[len(other) :]])


@contextmanager
def replaced(path, content):
    sound = path.read_bytes()
    path.write_bytes(content)
    try:
        yield
    finally:
        path.write_bytes(sound)


def is_found(location):
    try:
        return verify(location).errors > 0
    except WholinksError:
        return True


def test_a_thousand_corruptions_give_no_wrong_answer_and_are_all_found(old_site, new_site, tmp_path):
    site, chance, outcomes = copy_of(old_site, tmp_path), random.Random(4), Counter()
    files, others = files_in(site, "data/**/*"), files_in(new_site, "data/**/*")
    files["wholinks.json"] = (site / "wholinks.json").read_bytes()
    with wholinks.open(site) as graph:
        questions = [(host, level) for host in [HUB, *HOSTS] for level in ("host", "domain")]
        sound = {(host, level): graph.inbound(host, level=level).results for host, level in questions}
    assert all({row.host for row in sound[host, "host"]} <= LINKERS["old"][host] for host in [HUB, *HOSTS])
    assert all(len(sound[host, "host"]) == len(LINKERS["old"][host]) for host in HOSTS)

    while outcomes["found"] < CORRUPTIONS:
        name = chance.choice(sorted(files))
        damage = (flip, cut, swap, of_another_build)[outcomes["found"] % 4]
        twins = [others[other] for other in sorted(others) if other.split("/")[-1] == name.split("/")[-1]]
        if damage in (swap, of_another_build) and not twins:
            continue
        if (damaged := damage(files[name], chance, twins)) == files[name]:
            continue
        with replaced(site / name, damaged):
            assert is_found(site), (name, damage)
            outcomes["found"] += 1
            try:
                with wholinks.open(site) as graph:
                    for host, level in chance.sample(questions, 2):
                        assert graph.inbound(host, level=level).results == sound[host, level], (name, damage)
                outcomes["right"] += 1
            except DataError:
                outcomes["refused"] += 1
    print(outcomes)
    assert min(outcomes["right"], outcomes["refused"]) > CORRUPTIONS // 10
    assert not verify(site).findings


def test_damage_to_any_other_file_is_found(old_site, tmp_path):
    site, chance = copy_of(old_site, tmp_path), random.Random(5)
    for name, content in sorted(files_in(site).items()):
        if not name.startswith("data/"):
            with replaced(site / name, flip(content, chance)):
                assert is_found(site), name
    (site / "index.html").unlink()
    done = run("verify", site)
    assert done.returncode == 3
    assert "index.html is missing" in done.stdout


@pytest.mark.parametrize("stream", ["names", "in", "cards", "leaves"])
def test_a_bad_chunk_is_found_even_under_a_right_checksum(old_site, tmp_path, stream):
    site, chance = copy_of(old_site, tmp_path), random.Random(6)
    with wholinks.open(site) as graph:
        manifest = graph.manifest
    build = builds_of(manifest["releases"][0])[0]
    path = site / stream_files(build, stream)[0].name
    content = path.read_bytes()
    ends = [at for at in range(1, len(content)) if content.startswith(ZSTD_FRAME, at)] + [len(content)]
    for end in chance.sample(ends, min(len(ends), 12)):
        damaged = content[: end - 1] + bytes([content[end - 1] ^ 1]) + content[end:]
        path.write_bytes(damaged)
        build["streams"][stream]["crc32"][0] = crc32(damaged)
        (site / "wholinks.json").write_bytes(dump_manifest(manifest))
        assert "unsound" in str(verify(site))


def test_damage_to_evidence_gives_no_wrong_answer_and_is_found(tmp_path):
    rows, site, chance = random_rows(4, 40, 900), tmp_path / "site", random.Random(8)
    build_site(write_rows(tmp_path / "rows.csv", rows), site, evidence=True)
    ((hub, _),) = Counter(backlink.target for backlink, *_ in rows).most_common(1)

    def answers():
        graph = wholinks.open(site)
        asked = graph.inbound, graph.outbound, graph.backlinks, graph.anchors, graph.targets
        return [ask(hub, level=level).results for ask in asked for level in ("host", "domain")]

    sound, manifest = answers(), wholinks.open(site).manifest
    build = builds_of(manifest["releases"][0])[0]
    for stream in ("tables", "offsets", *TABLES):
        file = stream_files(build, stream)[0]
        content = (site / file.name).read_bytes()
        for damaged in flip(content, chance), cut(content, chance), content[:-1] + bytes([content[-1] ^ 1]):
            with replaced(site / file.name, damaged):
                assert is_found(site), stream
                with suppress(DataError):
                    assert answers() == sound, stream
        build["streams"][stream]["crc32"][0] = crc32(damaged)
        with replaced(site / file.name, damaged), replaced(site / "wholinks.json", dump_manifest(manifest)):
            assert "unsound" in str(verify(site)), stream
        build["streams"][stream]["crc32"][0] = file.crc32


def test_damage_to_a_zip_is_found(old_site, tmp_path):
    path, chance = tmp_path / "graph.zip", random.Random(7)
    assert run("pack", old_site, "-o", path).returncode == 0
    assert not verify(path).findings
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        archive.extractall(tmp_path / "unzipped")
    assert not verify(tmp_path / "unzipped").errors
    content = path.read_bytes()
    for member in [*members[:6], members[-1], *chance.sample(members, 8)]:
        at = member.header_offset + chance.choice([8, 14, 31, 30 + len(member.filename) + member.file_size - 1])
        with replaced(path, content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]):
            assert is_found(path), member.filename
    with replaced(path, content[:-1]):
        assert is_found(path)
