"""Finding a site's files inside a packed ZIP, from the table that is its first member."""

import json
from binascii import crc32
from struct import Struct

from wholinks.errors import DataError, InputError
from wholinks.fetch.fetcher import Fetcher
from wholinks.fetch.places import Place
from wholinks.fetch.protocol import Plan, Request
from wholinks.format.manifest import LARGEST_MANIFEST

CONTENTS = "wholinks-contents.json"
_LOCAL_HEADER = Struct("<8xH4xI4xIHH")
_END_RECORD = 22
_LARGEST_WITHOUT_RANGES = 32 << 20


def read_part(fetcher: Fetcher, location: str, offset: int, length: int, checksum: int | None = None) -> Plan[bytes]:
    def checked(body: bytes) -> bytes:
        if len(body) < length:
            raise DataError(f"{location} is cut short: it ends before byte {offset + length:,}.")
        if checksum not in (None, crc32(body)):
            raise DataError(f"{location} is damaged: its table of contents fails its checksum.")
        return body

    return fetcher.read(
        Request(location, offset, length, length + _LARGEST_WITHOUT_RANGES, fresh=True), location, checked
    )


def open_zip(fetcher: Fetcher, location: str) -> Plan[Place]:
    lead_size = _LOCAL_HEADER.size + len(CONTENTS)
    lead = yield from fetcher.read(Request(location, 0, lead_size, lead_size, fresh=True), location, bytes)
    not_ours = f"{location} is not a ZIP that `wholinks pack` made. If it holds a site, unzip it and open the folder."
    if not lead.startswith(b"PK"):
        raise InputError(
            f"{location} is not a ZIP that `wholinks pack` made, nor a site. "
            "If it holds links, `wholinks build SOURCE -o SITE` makes a site of them."
        )
    if not lead.startswith(b"PK\3\4") or not CONTENTS.encode().startswith(lead[_LOCAL_HEADER.size :]):
        raise InputError(not_ours)
    if len(lead) < lead_size:
        raise DataError(f"{location} is cut short: it has only {len(lead)} bytes.")
    compressed, checksum, size, name_size, extra_size = _LOCAL_HEADER.unpack_from(lead)
    # Another tool has zipped a snapshot's files again.
    if compressed or not size:
        raise InputError(not_ours)
    table = yield from read_part(
        fetcher, location, _LOCAL_HEADER.size + name_size + extra_size, min(size, LARGEST_MANIFEST), checksum
    )
    try:
        contents = json.loads(table)
        members = {name: (int(offset), int(length)) for name, (offset, length) in contents["files"].items()}
        end = int(contents["size"]) - _END_RECORD
        if not all(0 <= offset <= offset + length <= end < 1 << 62 for offset, length in [(0, 0), *members.values()]):
            raise ValueError
    except ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError:
        raise DataError(f"{location} is damaged: its table of contents is malformed.") from None
    if not (yield from read_part(fetcher, location, end, _END_RECORD)).startswith(b"PK\5\6"):
        raise DataError(f"{location} is damaged: it does not end where its table of contents says.")
    return Place(location, members)
