"""Reads the column in which backlink tools mark the links that are gone."""

import re

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import InputError, quoted
from wholinks_build.sources.tables.head import plain
from wholinks_build.sources.tables.interner import Interner
from wholinks_build.sources.tables.table import Rows
from wholinks_build.sources.tables.values import FALSE, TRUE

_NO = f"{FALSE}|na|nan|nat|null|none|live|active|new|"
_YES = f"{TRUE}|lost|deleted|removed"


def lost_rows(rows: Rows, column: str) -> NDArray[np.bool_]:
    """The marks are the last column of `rows`, and `column` is its plain name."""
    values = Interner()
    numbers = values.add(rows.columns[-1])
    texts = values.strings()
    verdicts = [_is_lost(plain(texts[number]), column) for number in range(len(texts))]
    if None in verdicts:
        number = verdicts.index(None)
        raise InputError(
            f"{rows.place(int(np.argmax(numbers == number)))}: {quoted(texts[number])} does not say whether the link "
            "is lost. Write true or false there, or take every row with --keep-lost."
        )
    return np.array(verdicts, np.bool_).take(numbers)


def _is_lost(value: str, column: str) -> bool | None:
    if re.fullmatch(_YES, value):
        return True
    if re.fullmatch(_NO, value) or value == column or column in ("linkstatus", "linkstate"):
        return False
    is_reason, is_date = column in ("loststatus", "lostreason"), re.search(r"\d", value)
    if is_reason or is_date:
        return True
    return None
