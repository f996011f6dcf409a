"""A file that appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from wholinks.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Until the block ends well, an older file of that name stays as it is."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is {'a folder' if path.is_dir() else 'not a plain file'}. Give a file's name.")
    target = path.resolve()
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    unfinished = target.with_name(f".wholinks-{os.urandom(8).hex()}.part")
    try:
        with unfinished.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(target)
    except OSError as error:
        if error.filename in (None, str(unfinished)):
            raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
        raise
    finally:
        unfinished.unlink(missing_ok=True)
