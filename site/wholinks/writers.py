"""An answer as text, a batch of rows at a time."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any, Literal

from wholinks.engine.answer import Answer
from wholinks.engine.columns import OF_A_HOST, Column
from wholinks.engine.question import Kind
from wholinks.errors import InputError
from wholinks.graph.rows import Rows
from wholinks.maps.files import FILES, Caption, map_file

Format = Literal["tsv", "csv", "json", "jsonl", "svg", "gexf", "graphml"]
FORMATS: tuple[Format, ...] = ("tsv", "csv", "json", "jsonl")

_SEPARATORS = {"tsv": "\t", "csv": ","}
_STARTS_A_FORMULA = re.compile(r"\s*[-=+@]")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def cell(value: Any) -> str:
    """A value as a spreadsheet's cell."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    return " ".join(value) if isinstance(value, tuple) else str(value)


def formats_of(kind: Kind) -> tuple[str, ...]:
    return (*FORMATS, *FILES) if kind.draws else FORMATS


class Writer:
    """Join `opening()`, `rows(...)` for each batch, and `closing()`."""

    def __init__(self, answer: Answer, style: str) -> None:
        if style not in (formats := formats_of(answer.question.kind)):
            raise InputError(f"The format is one of {', '.join(formats)}.")
        if answer.question.kind.verdict:
            raise InputError("This question is answered with yes or no, so it has no rows to write.")
        self._answer = answer
        self._style = style
        self._separator = _SEPARATORS.get(style)
        self._written = False
        names = [column.name for column in answer.columns]
        if self._separator:
            self._line = self._separator.join(["%s"] * len(names))
        else:
            self._line = "{" + ", ".join(f'"{name}": %s' for name in names) + "}"

    def opening(self) -> str:
        answer = self._answer
        if answer.map and self._style in FILES:
            title = f"{answer.headline} ({answer.level} level, release {answer.release})"
            return map_file(
                answer.map, Caption(title, [note.text for note in answer.remarks], answer.exact), self._style
            )
        if self._separator:
            return self._separator.join(column.name for column in self._answer.columns) + "\n"
        return '{"results": [' if self._style == "json" else ""

    def rows(self, rows: Rows) -> str:
        if not rows or self._style in FILES:
            return ""
        columns = self._answer.columns
        # All rows are formatted in one call, from their cells laid out a column at a time.
        cells: list[Any] = [None] * (len(rows) * len(columns))
        for at, column in enumerate(columns):
            cells[at :: len(columns)] = self._cells(column, rows.column(column.name))
        if self._style != "json":
            return (f"{self._line}\n" * len(rows)) % tuple(cells)
        text = (f",\n{self._line}" * len(rows)) % tuple(cells)
        is_first, self._written = not self._written, True
        return text.removeprefix(",") if is_first else text

    def closing(self) -> str:
        if self._style != "json":
            return ""
        # The total of a filtered list is known only now.
        return "], " + json.dumps(self._answer.header()).removeprefix("{") + "\n"

    def _cells(self, column: Column, values: list[Any]) -> Iterable[Any]:
        if column in OF_A_HOST and None not in values:
            return values if column.is_number else self._names(values)
        write: Callable[[Any], str] = json.dumps
        if self._separator:
            write = cell if column.is_number else self._text
        # Most columns repeat themselves.
        return map({value: write(value) for value in set(values)}.__getitem__, values)

    def _names(self, names: list[str]) -> Iterable[str]:
        """Host names hold nothing to escape, and only `-` can make one a formula. Long lists are quick by this."""
        if not self._separator:
            return map('"%s"'.__mod__, names)
        return map(self._text, names) if min(names).startswith("-") else names

    def _text(self, value: Any) -> str:
        text = _CONTROLS.sub(" ", cell(value))
        if _STARTS_A_FORMULA.match(text):
            text = f"'{text}"
        # Spreadsheets in many languages also split at a semicolon.
        if re.search('[",;]', text):
            return '"' + text.replace('"', '""') + '"'
        return text
