"""Rows of an answer, held a column at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import make_dataclass
from functools import cache
from typing import TYPE_CHECKING, Any


class Row:
    """One row. It has an attribute for each column of its answer."""

    if TYPE_CHECKING:

        def __getattr__(self, column: str) -> Any: ...


class Rows:
    def __init__(self, **columns: list[Any]) -> None:
        self.columns = columns

    @property
    def hosts(self) -> list[str]:
        return self.column("host")

    def column(self, name: str) -> list[Any]:
        return self.columns[name] if self.columns else []

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, stretch: slice) -> Rows:
        return Rows(**{name: values[stretch] for name, values in self.columns.items()})

    def __add__(self, other: Rows) -> Rows:
        if not self or not other:
            return self or other
        return Rows(**{name: values + other.columns[name] for name, values in self.columns.items()})

    def __iter__(self) -> Iterator[Row]:
        return map(_row_type(tuple(self.columns)), *self.columns.values(), strict=True) if self else iter(())

    def pick(self, numbers: Iterable[int]) -> Rows:
        """Those rows, in that order."""
        numbers = list(numbers)
        return Rows(**{name: list(map(values.__getitem__, numbers)) for name, values in self.columns.items()})

    def extended(self, **columns: list[Any]) -> Rows:
        return Rows(**self.columns, **columns)


@cache
def _row_type(columns: tuple[str, ...]) -> type[Row]:
    def reduce(row: Row) -> object:
        return _row, (columns, tuple(vars(row).values()))

    return make_dataclass("Row", columns, bases=(Row,), frozen=True, namespace={"__reduce__": reduce})


def _row(columns: tuple[str, ...], values: tuple[Any, ...]) -> Row:
    """Lets rows be pickled, although their type has no name in a module."""
    return _row_type(columns)(*values)
