"""JSON Lines: one object a line, whose keys are the columns."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any

lazy import pyarrow as pa
lazy from pyarrow import json as arrow_json

from wholinks.errors import InputError, quoted
from wholinks_build.sources.tables.table import HEAD_ROWS, Batch, Cells, Layout, Rows, Table, cell_text
from wholinks_build.sources.tables.text import Block, after_last_line, blocks, refuse_long_lines


def json_table(first: bytes, chunks: Iterator[bytes], label: str) -> Table:
    refuse_long_lines(first, label, 1)
    start = b"".join(islice(io.BytesIO(first), HEAD_ROWS))
    # Its last line may go on in the next chunk.
    whole = start[: after_last_line(start)] or start
    objects = [found for _, found in _objects(Block(whole, label, 1, 0))]
    # Any value of a key shows its type.
    samples = {key: value for found in objects for key, value in found.items() if value is not None}
    samples |= {key: value for found in objects for key, value in found.items() if isinstance(value, float)}
    keys = list(dict.fromkeys(key for found in objects for key in found))

    def batches(layout: Layout) -> Iterator[Batch]:
        types = {keys[at]: type(samples.get(keys[at], "")) for at in layout.wanted}
        return (partial(_rows, block, types, layout.ends) for block in blocks(chain([first], chunks), label))

    return Table(
        label, [keys, *([cell_text(found.get(key)) for key in keys] for found in objects)], batches, named=True
    )


def _rows(block: Block, types: dict[str, type], ends: int) -> Rows:
    arrow_types = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    schema = pa.schema({key: arrow_types.get(kind, pa.string()) for key, kind in types.items()})
    # Arrow takes only values of one type, and names no line. What it refuses is read again below.
    with suppress(pa.ArrowException):
        table = arrow_json.read_json(
            pa.BufferReader(block.text),
            arrow_json.ReadOptions(use_threads=False, block_size=len(block.text) + 1),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
        if len(table) == block.line_count:
            return Rows([Cells.from_arrow(table[key]) for key in types], block.place)
    objects = list(_objects(block))
    for line, found in objects:
        for key in islice(types, ends):
            if isinstance(found.get(key), list | dict):
                raise InputError(f"{block.place(line)}: {quoted(key)} holds several values. Write one link a line.")
    columns = [Cells.with_nulls([_text(found.get(key)) for _, found in objects]) for key in types]
    return Rows(columns, lambda row: block.place(objects[row][0]))


def _text(value: object) -> str | None:
    """A list is one of words, as a `rel` may be."""
    if isinstance(value, list):
        return " ".join(map(cell_text, value))
    return None if value is None or isinstance(value, dict) else cell_text(value)


def _objects(block: Block) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, text in enumerate(block.lines()):
        if not text.strip():
            continue
        try:
            found = json.loads(text)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "it is too deep or too long"
            raise InputError(f"{block.place(line)}: it is not valid JSON ({cause}): {quoted(text.strip())}.") from None
        if not isinstance(found, dict):
            raise InputError(f"{block.place(line)}: it is not a JSON object: {quoted(text.strip())}.")
        yield line, found
