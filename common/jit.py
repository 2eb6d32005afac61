"""The ways in which this package compiles a function."""

import functools
import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba.core.caching import IndexDataCacheFile
from numba.extending import intrinsic, register_jitable

from pmbgnp.common.fingerprints import code_fingerprint
from pmbgnp.controllers.gnp_controller.runtime import goals, graph, reward, wheels

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}  # the wrapper only slows compiling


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


def address_of(function: Callable[..., None], arguments: tuple[Any, ...], cache: bool) -> int:
    """Compile an `inlined` function for arguments like these, for kernels to reach by `call_at`."""
    return _compiled_apart(function, tuple(map(numba.typeof, arguments)), cache).address  # type: ignore[no-any-return]


@functools.cache  # which also keeps the code alive
def _compiled_apart(function: Callable[..., None], types: tuple[Any, ...], cache: bool) -> Any:
    options = {"_nrt": False, "fastmath": {"contract"}, "error_model": "numpy"}
    compiled = cached(numba.njit, function, **options) if cache else numba.njit(**options)(function)
    compiled.compile(types)
    return numba.types.CompileResultWAP(compiled.overloads[types])


@intrinsic  # type: ignore[untyped-decorator]
def call_at(_: Any, address: Any, arguments: Any) -> Any:
    """In a kernel, call the function at an address from `address_of`, with a tuple of arguments."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        parts = [builder.extract_value(values[1], at) for at in range(len(arguments))]
        nothing = context.get_value_type(numba.void)
        function_type = ir.FunctionType(nothing, [part.type for part in parts])
        return builder.call(builder.inttoptr(values[0], function_type.as_pointer()), parts)

    return numba.void(address, arguments), generate


def cached(compiler: Any, function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function, and cache its code beside the source or else in the user's cache."""
    # Numba notices edits only to the file that holds a function, not to those that it calls.
    function.__qualname__ += f"_{code_fingerprint(function.__module__.split('.')[1])}"
    try:
        compiled = compiler(cache=True, **options)(function)
    except RuntimeError:  # neither place is writable
        return compiler(**options)(function)
    if store := getattr(compiled, "_cache", None):  # what runs as plain Python has none
        stamp = store._impl.locator.get_source_stamp()
        store._cache_file = _CheckedFiles(store.cache_path, store._impl.filename_base, stamp)
    return compiled


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Numba's cache files, each ending in a checksum, so that a damaged one counts as missing.

    Catching errors would not do: garbled machine code can load, and then crash or miscalculate.
    """

    def save(self, key: Any, data: Any) -> None:
        with suppress(OSError):  # on a full disk, the next run compiles again
            super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        # A new index gives out old file names, so a file may hold another signature's code.
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None

    def _load_index(self) -> Any:
        return super()._load_index() if _is_whole(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_whole(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (content := io.BytesIO())
        with super()._open_for_write(path) as file:  # pickle ignores what follows its data
            file.write(content.getvalue() + hashlib.sha256(content.getvalue()).digest())


def _is_whole(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content[:-32]).digest() == content[-32:]


helper(graph.step)
inlined(goals.goal_offset)
inlined(goals.has_arrived)
inlined(goals.goal_reward)
inlined(reward.reward)
inlined(wheels.ramp)
