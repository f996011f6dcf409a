"""Which neighbouring reads to ask for as one. A request costs about as much as a few kilobytes."""

from collections.abc import Sequence

# A page of names may be merged up to this size, which leaves the rest of a lookup room in its 128 KB.
_PAGE_BYTES = 84_000
_SPARE_BYTES = 32_000
_MANY_REQUESTS = 128
_WIDEST_GAP = 32 << 10


def merge_reads(reads: Sequence[tuple[object, int, int]]) -> list[tuple[int, int]]:
    """Cut sorted (file, offset, length) reads into runs, as index ranges. The narrowest gaps are bridged first."""
    gaps = sorted(
        (reads[at][1] - reads[at - 1][1] - reads[at - 1][2], at)
        for at in range(1, len(reads))
        if reads[at][0] is reads[at - 1][0]
    )
    wanted = sum(read[2] for read in reads)
    spare = min(_SPARE_BYTES, _PAGE_BYTES - wanted) if wanted < 2 * _PAGE_BYTES else wanted // 4
    bridged: set[int] = set()
    for gap, at in gaps:
        spare -= max(gap, 0)
        if gap > _WIDEST_GAP or (gap > 0 and spare < 0 and len(reads) - len(bridged) <= _MANY_REQUESTS):
            break
        bridged.add(at)
    starts = [at for at in range(len(reads)) if at not in bridged]
    return list(zip(starts, [*starts[1:], len(reads)], strict=False))
