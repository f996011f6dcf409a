"""Progress and messages, on standard error."""

import sys
from typing import NoReturn

from tqdm import tqdm


def progress(label: str, total: float | None) -> "tqdm[NoReturn]":
    """A bar with the time left. Quick stages show none, and a log gets a line now and then."""
    terminal = sys.stderr.isatty()
    return tqdm(
        desc=label,
        total=total,
        delay=0.5 if terminal else 5,
        mininterval=0.2 if terminal else 15,
        maxinterval=60,
        smoothing=0,
        leave=not terminal,
        bar_format="{desc}: {percentage:3.0f}% |{bar:20}| {elapsed} gone, {remaining} left"
        if total
        else "{desc}: {elapsed} gone",
    )


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
