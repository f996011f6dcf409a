import bz2
import gzip
import hashlib
import io
import lzma
import os
import threading
import tracemalloc
import zipfile
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest

from sources.warcs import record, response
from support import zstd
from wholinks.errors import InputError

MIB = 1 << 20
TEXT = "".join(f"{number}.org\tb.org\n" for number in range(500)).encode()
LINKS = {(f"{number}.org", "b.org") for number in range(500)}


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("export/links.tsv", content)
        bundle.writestr("__MACOSX/export/._links.tsv", bytes(100))
    return packed.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress, zipped]


@pytest.mark.parametrize("pack", PACKERS)
def test_packed_files_are_known_by_their_content(read, pack):
    found = read(packed := pack(TEXT))
    assert found.links == LINKS
    digest = hashlib.sha256(packed).hexdigest()
    assert found.raw.provenance == {"sources": [{"name": "links.txt", "bytes": len(packed), "sha256": digest}]}


@pytest.mark.parametrize("pack", PACKERS[:4])
def test_streams_joined_end_to_end_are_read_whole(read, pack):
    assert read(pack(TEXT[:1000]) + pack(TEXT[1000:])).links == LINKS


def test_skippable_zstd_frames_are_passed_over_and_a_cut_in_a_later_frame_is_refused(read):
    skippable = b"\x50\x2a\x4d\x18\x04\0\0\0" + bytes(4)
    frames = [skippable + zstd.compress(line) for line in TEXT.splitlines(keepends=True)]
    assert read(b"".join(frames)).links == LINKS
    for length in 2, 10, 14, len(frames[-1]) - 1:
        with pytest.raises(InputError, match="cut short"):
            read(b"".join(frames[:-1]) + frames[-1][:length])


@pytest.mark.parametrize("pack", PACKERS)
def test_a_cut_anywhere_is_refused(read, pack):
    packed = pack(TEXT)
    for length in 7, 20, len(packed) // 2, len(packed) - 3:
        with pytest.raises(InputError, match=r"links\.txt.*cut short"):
            read(packed[:length])


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_damage_is_refused(read, pack):
    packed = bytearray(pack(TEXT))
    packed[len(packed) // 2] ^= 0x55
    with pytest.raises(InputError, match=r"links\.txt.*(damaged|cut short)"):
        read(bytes(packed))


def test_a_folder_is_read_without_its_clutter(read, tmp_path):
    (folder := tmp_path / "exports" / "deep").mkdir(parents=True)
    files = {"a.csv": "to,from\n2,1\n", "b.tsv": "3\t1\n", "nodes.csv": "id,label\n1,a.org\n2,b.org\n3,c.org\n"}
    for name, text in {**files, ".DS_Store": "\0" * 9, "README.md": "x y", "run.log": "x y", "empty": ""}.items():
        (folder / name).write_text(text)
    found = read(folder.parent, folder / "a.csv", names=folder / "nodes.csv")
    assert (found.links, found.raw.rows) == ({("a.org", "b.org"), ("c.org", "a.org")}, 2)
    assert [source["name"] for source in found.raw.provenance["sources"]] == list(files)
    assert not (tmp_path / "cache").exists()


def test_standard_input_and_pipes(read, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(zipped(TEXT))))
    assert read(Path("-")).links == LINKS
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[TEXT], daemon=True).start()
    assert read(pipe).links == LINKS


def test_a_missing_or_empty_file_among_others_is_named(read, inputs, tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.tsv: there is no such file"):
        read(inputs / "expected.tsv", tmp_path / "nowhere.tsv")
    with pytest.raises(InputError, match=r"empty\.tsv: it holds no links"):
        read(inputs / "expected.tsv", inputs / "refused/empty.tsv")


def repeated(pack, start, unit, mebibytes):
    return pack(start) + pack(unit * (MIB // len(unit))) * mebibytes


PAST_A_LIMIT = {
    "line 501: the line is longer than the limit of 8 MiB": lambda: repeated(gzip.compress, TEXT, b"x", 2000),
    "line 2: a quote opens a cell and does not close it within": lambda: repeated(
        gzip.compress, b'a.org,b.org\nc.org,"', b"some text\n", 2000
    ),
    "more than 500 times its size": lambda: repeated(
        zstd.compress, TEXT, b"a.org\tb.org/" + b"x" * 500 + b"\n", 20_000
    ),
    "more than twice over": lambda: gzip.compress(gzip.compress(gzip.compress(TEXT))),
    "record 1: the page is larger than the limit of 32 MiB": lambda: response(
        "http://a.org/", repeated(zstd.compress, b"<p>", b"x", 2000), "Content-Encoding: zstd"
    ),
    "record 1: the page is larger": lambda: gzip.compress(response("http://a.org/", bytes(33 * MIB)), 1),
    "record 1: the HTTP headers are longer": lambda: record(
        "response", "http://a.org/", b"HTTP/1.1 200" + b"x" * 2 * MIB
    ),
    "record 1: .*Headers may take 1 MiB": lambda: repeated(gzip.compress, b"WARC/1.1\r\nA: ", b"x", 2000),
}


@pytest.mark.parametrize("cause", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_in_little_memory(read, cause):
    content = PAST_A_LIMIT[cause]()
    read(TEXT)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            read(content)
        assert tracemalloc.get_traced_memory()[1] < 100 * MIB
    finally:
        tracemalloc.stop()


def test_a_sheet_with_a_far_cell_is_refused(read, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD5000"] = "a.org", "b.org"
    book.save(path := tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="more than the limit of 50,000,000 cells"):
        read(path)
