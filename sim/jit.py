"""The ways in which this package compiles a function."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

from controllers.gnp_controller.runtime import graph, reward

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _source_hash(folder: Path) -> str:
    """Numba notices edits only to the file that holds a cached function, not to those it calls."""
    sources = [
        *sorted(folder.glob("*.py")),
        *map(Path, (graph.__file__, reward.__file__, __file__)),
        Path(__file__).with_name("paths.py"),
    ]
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]


def inlined(function: Function) -> Function:
    """Let kernels call a plain function that allocates nothing.

    Reference counts (`_nrt`) and checks for division by zero would keep loops from using SIMD.
    """
    register_jitable(forceinline=True, error_model="numpy", _nrt=False)(function)
    return function


def helper(function: Function) -> Function:
    """Let kernels call a plain function that may allocate."""
    register_jitable(error_model="numpy")(function)
    return function


def kernel(function: Function) -> Function:
    """Compile a function that frees the GIL, and cache it under a hash of the sources beside it.

    It may call functions of its own folder, of `sim.paths` and of the runtime.
    There is no fastmath, so SIMD and scalar code round alike and no result depends on its lane.
    """
    function.__qualname__ += f"_{_source_hash(Path(function.__code__.co_filename).parent)}"
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)  # type: ignore[no-any-return]


inlined(graph.run_node)
inlined(reward.reward)
