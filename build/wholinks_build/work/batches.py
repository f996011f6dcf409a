"""Work in pieces of bounded size."""

from collections.abc import Callable, Iterable, Iterator


def in_batches[T](items: Iterable[T], size_of: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """The items in order. A batch ends with the item that brings its size to `enough`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= enough:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
