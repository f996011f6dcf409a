"""The files that make the page run: what the package build prepared, the reader, the scripts and the styles."""

import re
from importlib.resources import files
from pathlib import Path

from wholinks.errors import InputError
from wholinks_build.prerender.bundle import reader_archive, reader_name, reader_sources

_READER = Path(str(files("wholinks")))
_WEB = _READER / "web"
_PREPARED = Path(__file__).parent.parent / "runtime"
_CHECKOUT = _READER.parent.parent
_IMPORT = re.compile(r'^import [^;]*? from "\./([a-z]+\.js)";\n', re.MULTILINE)

# Only for hosts whose content security policy forbids the gzipped copies.
PLAIN_SCRIPTS = ("loader.js", "engine.js")


def prepared(name: str) -> bytes:
    # In a checkout, the spec may have been edited since the install.
    if name == "format.md" and (_CHECKOUT / "packaging" / "hook.py").exists() and (_CHECKOUT / "docs" / name).exists():
        return (_CHECKOUT / "docs" / name).read_bytes()
    try:
        return (_PREPARED / name).read_bytes()
    except FileNotFoundError:
        raise InputError(f"This install of wholinks lacks {_PREPARED / name}. Install it again.") from None


def runtime_files() -> dict[str, bytes]:
    return {
        **{name: prepared(name) for name in ("python.bin", "library.bin", "loader.bin", "engine.bin", *PLAIN_SCRIPTS)},
        "reader.bin": current_reader(_READER, _PREPARED),
        "page.js": _joined_script(_WEB / "page"),
        "worker.js": _joined_script(_WEB / "worker"),
        "style.css": (_WEB / "style.css").read_text("utf-8").encode(),
    }


def current_reader(package: Path, prepared: Path) -> bytes:
    """The archive that the package build prepared, or a new one if the reader was edited since."""
    sources = reader_sources(package)
    path = prepared / reader_name(sources)
    return path.read_bytes() if path.exists() else reader_archive(sources)


def _joined_script(folder: Path) -> bytes:
    """A folder's modules as one script: it costs one request, and also runs inline and from file://."""
    texts: dict[str, str] = {}

    def add(name: str) -> None:
        source = (folder / name).read_text("utf-8")
        for imported in _IMPORT.findall(source):
            if imported not in texts:
                add(imported)
        texts[name] = re.sub(r"(?m)^export ", "", _IMPORT.sub("", source))

    add("main.js")
    return "\n".join(['"use strict";\n{', *texts.values(), "}\n"]).encode()
