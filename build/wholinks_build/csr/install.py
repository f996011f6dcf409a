"""Swaps a finished index into its folder, so that a reader opens wholly the old or wholly the new one.

One rename commits it: from then on `IndexFiles.open` prefers the files in `INCOMING`, and they are moved up.
"""

import shutil
from pathlib import Path

from wholinks.errors import InputError
from wholinks_build.csr.files import FACTS, FILES, INCOMING, OPTIONAL_FILES, is_index
from wholinks_build.work.files import flush, link_or_copy, put_in_place
from wholinks_build.work.folders import INNER_SCRATCH

_ARRIVING = ".wholinks-arriving"


def require_room_for_index(output: Path) -> None:
    if output.exists() and not is_index(output):
        if not output.is_dir():
            raise InputError(f"{output} is a file. Give a folder for the index.")
        if any(path.name not in (_ARRIVING, INNER_SCRATCH) for path in output.iterdir()):
            raise InputError(f"{output} is not empty and is not a wholinks index. Give a new or empty folder.")


def install_index(finished: Path, output: Path) -> None:
    """Hold `locked(output)` around this. Other files in `output` stay, and `finished` is left as it is."""
    require_room_for_index(output)
    output.mkdir(parents=True, exist_ok=True)
    _move_up(output)
    shutil.rmtree(output / _ARRIVING, ignore_errors=True)
    link_index(finished, output / _ARRIVING)
    for path in (output / _ARRIVING).iterdir():
        flush(path)
    put_in_place(output / _ARRIVING, output / INCOMING)
    _move_up(output)


def link_index(source: Path, target: Path) -> None:
    """Give an index's files second names in another folder, or copy them where the disk cannot."""
    target.mkdir(exist_ok=True)
    for name in (*FILES, *OPTIONAL_FILES, FACTS):
        for path in (source / INCOMING / name, source / name):
            if path.exists():
                link_or_copy(path, target / name)
                break


def _move_up(output: Path) -> None:
    incoming = output / INCOMING
    if (incoming / FACTS).exists():
        described = (incoming / FACTS).read_text()
        for name in (*FILES, *OPTIONAL_FILES, FACTS):
            if (incoming / name).exists():
                (incoming / name).replace(output / name)
            elif f'"{name}"' not in described:
                (output / name).unlink(missing_ok=True)
        flush(output)
    # A rename onto another name of the same file leaves both.
    shutil.rmtree(incoming, ignore_errors=True)
