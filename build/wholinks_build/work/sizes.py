"""Sizes as people write them."""

import re

from wholinks.errors import InputError, quoted

_UNITS = {
    "": 1,
    "k": 10**3,
    "m": 10**6,
    "g": 10**9,
    "t": 10**12,
    "ki": 1 << 10,
    "mi": 1 << 20,
    "gi": 1 << 30,
    "ti": 1 << 40,
}


def parse_size(text: str) -> int:
    found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?(|[kmgt]i?)b?", text.strip().lower())
    if found is None:
        raise InputError(f"{quoted(text)} is not a size. Write one such as 4GB or 500MB.")
    return int(float(found[1]) * _UNITS[found[2]])
