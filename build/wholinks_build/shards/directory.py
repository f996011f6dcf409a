"""The directory: leaves that say where each block lies, and a root that says where each leaf does."""

import numpy as np

from wholinks.format.layout import Kind
from wholinks_build.csr.files import RANK, IndexFiles
from wholinks_build.csr.name_table import NameTable
from wholinks_build.shards.blocks import Blocks
from wholinks_build.shards.cards import CardLayout
from wholinks_build.shards.packing import Column, Packer, front_coded
from wholinks_build.work.arrays import Ids, Offsets, spans

LEAF_BLOCKS = 512
_BLOCKS_A_STEP = 1 << 16


def code_directory(
    index: IndexFiles, blocks: Blocks, layout: CardLayout, strides: Offsets, common: Ids, packer: Packer
) -> tuple[bytes, list[bytes]]:
    """The frames of the root and of the leaves."""
    firsts, hosts = blocks.bounds[:-1], np.diff(blocks.bounds)
    keys = NameTable.joined(
        [_separators(index.names, firsts[start:stop]) for start, stop in spans(len(firsts), _BLOCKS_A_STEP)]
    )
    bounds = np.append(np.arange(0, len(firsts), LEAF_BLOCKS), len(firsts))
    columns = [
        *front_coded(keys, bounds),
        *(Column.cut_at(values, bounds, blocks=2) for values in (hosts, *blocks.sections.T)),
    ]
    leaves = packer.frames(Kind.LEAF, np.arange(len(bounds) - 1), columns)

    group_firsts = np.arange(0, len(index.names), layout.hosts * layout.group)
    names, in_heads, in_tails, out_heads, out_tails = blocks.sections.T
    fields = [
        np.add.reduceat(hosts, bounds[:-1]),
        np.array([len(leaf) for leaf in leaves], np.int64),
        *(np.add.reduceat(sizes, bounds[:-1]) for sizes in (names, in_heads + in_tails, out_heads + out_tails)),
        strides,
        index.in_the_whole(index.order[group_firsts])[:, RANK] - group_firsts - 1,
        index.ranks[common] - np.uint32(1),
    ]
    columns = [
        *front_coded(keys.take(bounds[:-1]), np.array([0, len(leaves)])),
        *(Column.cut_at(values, np.array([0, len(values)]), blocks=4) for values in fields),
    ]
    return packer.frames(Kind.ROOT, np.zeros(1, np.int64), columns)[0], leaves


def _separators(names: NameTable, firsts: Offsets) -> NameTable:
    """For each block, the shortest start of its first name that sorts after the name before it."""
    pairs = names.take(np.column_stack([np.maximum(firsts - 1, 0), firsts]).ravel())
    shared = front_coded(pairs, np.arange(0, len(pairs) + 1, 2)).shared.values[1::2].astype(np.int64)
    return NameTable.cut(pairs.data, pairs.offsets[1::2].copy(), np.where(firsts > 0, shared + 1, 0))
