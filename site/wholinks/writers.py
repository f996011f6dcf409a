"""An answer as text, a batch of rows at a time. Names hold no character that any of these formats must escape."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Literal

from wholinks.engine.answer import COLUMNS, Answer
from wholinks.graph.graph import Record

Format = Literal["tsv", "csv", "json", "jsonl"]
FORMATS: tuple[Format, ...] = ("tsv", "csv", "json", "jsonl")


def cell(value: Any) -> str:
    """A value as a spreadsheet's cell."""
    return "" if value is None else " ".join(value) if isinstance(value, tuple) else str(value)


class Writer:
    """Join `opening()`, `rows(...)` for each batch, and `closing()`."""

    def __init__(self, answer: Answer, style: Format) -> None:
        self._answer = answer
        self._style = style
        self._separator = {"tsv": "\t", "csv": ","}.get(style)
        self._written = False
        if self._separator:
            self._line = self._separator.join(["%s"] * len(answer.columns)) + "\n"
        else:
            values = ['"%s"', *["%s"] * (len(answer.columns) - 1)]
            self._line = (
                "{" + ", ".join(f'"{name}": {value}' for name, value in zip(answer.columns, values, strict=True)) + "}"
            )

    def opening(self) -> str:
        if self._separator:
            return self._separator.join(self._answer.columns) + "\n"
        return '{"results": [' if self._style == "json" else ""

    def rows(self, records: Sequence[Record]) -> str:
        if not records:
            return ""
        if self._answer.columns != COLUMNS or self._answer.question == "lookup":
            show: Callable[[Any], str] = cell if self._separator else json.dumps
            records = [(record[0], *map(show, record[1:])) for record in records]
        lines = map(self._line.__mod__, records)
        if self._separator:
            return self._without_formulas("".join(lines), self._separator)
        if self._style == "jsonl":
            return "\n".join(lines) + "\n"
        lead, self._written = ",\n" if self._written else "\n", True
        return lead + ",\n".join(lines)

    def closing(self) -> str:
        # The total of a filtered list is known only now.
        return "], " + json.dumps(self._answer.header())[1:] + "\n" if self._style == "json" else ""

    @staticmethod
    def _without_formulas(text: str, separator: str) -> str:
        """Of the characters that start a formula, only `-` can start a name. An apostrophe keeps it text."""
        return f"\n{text}".replace("\n-", "\n'-").replace(f"{separator}-", f"{separator}'-")[1:]
