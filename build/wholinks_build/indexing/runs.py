"""Sorts more 64-bit keys than fit in memory: sorted runs on disk, then one range of keys at a time from all.

The ranges are chosen from a sample of the runs, so no skew can make one too large: a hub's list spans several.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wholinks_build.work.arrays import Keys, mapped, save

_SAMPLES_A_RANGE = 16
_KEY_BYTES = 8
_PRIME = 7919


class Stretch(NamedTuple):
    run: Path
    start: int
    stop: int


@dataclass(frozen=True)
class KeyRange:
    """All keys from `low` up to `high`, as a stretch of each run that has some."""

    low: int
    high: int
    stretches: list[Stretch]

    def read(self) -> Keys:
        """Ascending, with any repeats."""
        keys = np.empty(sum(stop - start for _, start, stop in self.stretches), np.uint64)
        at = 0
        for path, start, stop in self.stretches:
            with path.open("rb") as file:
                file.seek(_KEY_BYTES * start)
                if file.readinto(keys[at : at + stop - start].data) != _KEY_BYTES * (stop - start):
                    raise OSError(f"The scratch file {path} is cut short")
            at += stop - start
        if len(self.stretches) > 1:
            keys.sort()
        return keys


def save_run(path: Path, keys: Keys) -> Path:
    """Sorts `keys` in place."""
    if (keys[1:] < keys[:-1]).any():
        keys.sort()
    save(path, keys)
    return path


def key_ranges(runs: list[Path], size: int, bounds: Keys) -> list[KeyRange]:
    """Ranges of about `size` keys that cover `bounds[0]` up to `bounds[-1]`, and are also cut at each of `bounds`."""
    step = max(1, size // _SAMPLES_A_RANGE // max(1, int(len(runs) ** 0.5)))
    # Each run is sampled from another start, so that the errors of the runs cancel.
    samples = [mapped(path, np.uint64)[(number * _PRIME) % step :: step].copy() for number, path in enumerate(runs)]
    every = max(1, size // step)
    splitters = np.union1d(bounds, np.sort(np.concatenate([bounds[:0], *samples]))[every::every])
    cuts = [np.searchsorted(mapped(path, np.uint64), splitters).tolist() for path in runs]
    ranges = []
    for at, (low, high) in enumerate(pairwise(splitters.tolist())):
        stretches = [
            Stretch(run, cut[at], cut[at + 1]) for run, cut in zip(runs, cuts, strict=True) if cut[at] < cut[at + 1]
        ]
        ranges.append(KeyRange(low, high, stretches))
    return ranges
