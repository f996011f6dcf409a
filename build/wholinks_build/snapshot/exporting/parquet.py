"""Parquet, with the names as they are."""

from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from wholinks_build.snapshot.exporting.columns import HOSTS, LINKS, host_table, link_table
from wholinks_build.snapshot.exporting.source import Source
from wholinks_build.work.batches import in_batches

_ROWS_A_GROUP = 1 << 19


def write_parquet(source: Source, file: IO[bytes]) -> None:
    if source.only_hosts:
        schema, tables = HOSTS, (host_table(cards) for cards in source.hosts())
    else:
        names = source.store(cards.names for cards in source.hosts())
        schema, tables = LINKS, (table for table in source.links(partial(link_table, names)))
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in in_batches(tables, len, _ROWS_A_GROUP):
            writer.write_table(pa.concat_tables(group))
