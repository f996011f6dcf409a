"""Reads link lists."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wholinks.errors import InputError
from wholinks.names import host_of, reverse
from wholinks_build.index.name_table import NameTable
from wholinks_build.index.raw import LeftOut, PairFile, Part, RawGraph
from wholinks_build.sources.options import SourceOptions
from wholinks_build.work.arrays import save
from wholinks_build.work.workers import Workers


def read_files(
    paths: Sequence[Path],
    options: SourceOptions,
    workers: Workers,
    folder: Path,
    cache: Path,
    allow_empty: bool = False,
) -> RawGraph:
    import pyarrow as pa
    from pyarrow import csv

    graph = RawGraph([], {"sources": []})
    for number, path in enumerate(paths):
        try:
            table = csv.read_csv(
                path,
                csv.ReadOptions(column_names=["source", "target"]),
                csv.ParseOptions(delimiter="\t", quote_char=False),
                csv.ConvertOptions(column_types={"source": pa.string(), "target": pa.string()}),
            )
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: {error}") from None
        cells = pa.chunked_array(table[0].chunks + table[1].chunks).combine_chunks().dictionary_encode()
        keys = [reverse(host_of(cell) or "") for cell in cells.dictionary.to_pylist()]
        pairs = cells.indices.to_numpy().astype(np.uint32).reshape(2, -1).T
        named = np.array([bool(key) for key in keys])[pairs].all(axis=1)
        pairs = pairs[named]
        used, pairs = np.unique(pairs, return_inverse=True)
        graph.rows += len(table)
        if not named.all():
            graph.left_out.setdefault("without a host", LeftOut()).count += int((~named).sum())
        save(folder / f"{number}.pairs", pairs.astype(np.uint32))
        names = NameTable.of(keys).take(used).save(folder / str(number))
        graph.parts.append(Part((names,), (PairFile(folder / f"{number}.pairs"),)))
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        graph.provenance["sources"].append({"name": path.name, "bytes": path.stat().st_size, "sha256": digest})
    if not graph.rows and not allow_empty:
        raise InputError("The input holds no links.")
    return graph
