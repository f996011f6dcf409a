"""Loops that run once a link or once a host are Python functions compiled by Numba."""

from collections.abc import Callable
from typing import Any, cast

import numba


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use and keep the result on disk. A kernel frees the GIL and checks no bounds."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of other kernels that is too long for the compiler to copy into them unasked."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))
