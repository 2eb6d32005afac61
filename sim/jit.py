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

_ROOT = Path(__file__).parent.parent
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}  # the wrapper only slows compiling


@cache
def _source_hash(package: str) -> str:
    """Of all the code that a function in this package can reach.

    Numba notices edits only to the file that holds a cached function, not to those it calls.
    """
    folders = {_ROOT / package, _ROOT / "sim", Path(graph.__file__).parent}
    sources = sorted(source for folder in folders for source in folder.rglob("[!.]*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]


def inlined(function: Function) -> Function:
    """Let kernels call a plain function that allocates nothing.

    Reference counts (`_nrt`) and checks for division by zero would keep loops from using SIMD.
    Of fastmath there is only the fused multiply-add, so SIMD and scalar code still round alike.
    """
    register_jitable(forceinline=True, _nrt=False, fastmath={"contract"}, **_OPTIONS)(function)
    return function


def helper(function: Function) -> Function:
    """Let kernels call a plain function that may allocate."""
    register_jitable(**_OPTIONS)(function)
    return function


def kernel(function: Function) -> Function:
    """Compile and cache a function that frees the GIL."""
    return cached(numba.njit, function, nogil=True, **_OPTIONS)  # type: ignore[no-any-return]


def cached(compiler: Any, function: Callable[..., Any], **options: Any) -> Any:
    """Numba keeps the code beside the source or, if that is read-only, in the user's cache."""
    function.__qualname__ += f"_{_source_hash(function.__module__.partition('.')[0])}"
    try:
        return compiler(cache=True, **options)(function)
    except RuntimeError:  # neither place is writable
        return compiler(**options)(function)


inlined(graph.run_node)
inlined(reward.reward)
