"""The file that the user named for a snapshot or an export."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from wholinks.errors import InputError
from wholinks_build.work.files import flushing_meanwhile, replacing


@contextmanager
def output_file(path: Path) -> Iterator[IO[bytes]]:
    """Until the block ends well, an older file of that name stays as it is."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is {'a folder' if path.is_dir() else 'not a plain file'}. Give a file's name.")
    target = path.resolve()
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    try:
        with replacing(target) as draft, draft.open("xb") as file, flushing_meanwhile(file):
            yield file
    except OSError as error:
        if error.filename is None or str(error.filename).endswith(".part"):
            raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
        raise
