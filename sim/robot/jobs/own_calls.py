"""What compiled code needs around a user's reward, and Numba lacks on a CPU or on a GPU.

Each function also runs as plain Python, as it does under CUDA's simulator.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, overload
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.common.jit import helper

WHAT_TO_RETURN = "must return a number on every path, or (number, done) if it takes one step"
FAILED = math.nan, True
_NUMBERS = numba.types.Integer, numba.types.Float, numba.types.Boolean


def reward_and_done(result: Any) -> tuple[float, bool]:
    """Give either kind of result as the longer kind."""
    reward, done = result if isinstance(result, tuple) and len(result) == 2 else (result, False)
    if not all(isinstance(each, int | float | np.number | np.bool_) for each in (reward, done)):
        raise InputError(WHAT_TO_RETURN)
    return float(reward), bool(done)


@overload(reward_and_done)
def _reward_and_done(result):  # type: ignore[no-untyped-def]
    if isinstance(result, _NUMBERS):
        return lambda result: (np.float64(result), False)
    is_pair = isinstance(result, numba.types.BaseTuple) and len(result) == 2
    if is_pair and all(isinstance(each, _NUMBERS) for each in result):
        return lambda result: (np.float64(result[0]), bool(result[1]))
    raise TypingError(WHAT_TO_RETURN)


def attempt(function: Any, argument: Any) -> Any:
    """Call a compiled function that gives (reward, done), and give FAILED if it raises."""
    try:
        return function(argument)
    except Exception:
        return FAILED


@overload(attempt, jit_options={"forceinline": True, "_nrt": False})
def _attempt(function, argument):  # type: ignore[no-untyped-def]
    return lambda function, argument: _call_and_catch(function, argument, FAILED)


@intrinsic  # type: ignore[untyped-decorator]
def _call_and_catch(typing: Any, function: Any, argument: Any, otherwise: Any) -> Any:
    """Do without `try`, which a GPU lacks, by reading the status that every compiled call has."""
    signature = typing.resolve_function_type(function, (argument,), {})

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        compiled = function.dispatcher.overloads[signature.args]
        context.add_linking_libs([compiled.library])
        call = builder, compiled.fndesc, signature, values[1:2]
        status, result = context.call_internal_no_propagate(*call)
        return builder.select(status.is_error, values[2], result)

    return otherwise(function, argument, otherwise), generate


def copy_of(row: NDArray[Any], length: int) -> NDArray[Any]:
    """Copy a constant number of values to the caller's stack.

    A user may index the copy freely, and a GPU still keeps the rest of the state in registers.
    """
    return row[:length].copy()


@infer_global(copy_of)
class _TypeOfCopy(AbstractTemplate):  # type: ignore[misc]
    prefer_literal = True

    def generic(self, arguments: Any, _: Any) -> Any:
        return numba.types.Array(arguments[0].dtype, 1, "C")(*arguments)


@lower_builtin(copy_of, numba.types.Array, numba.types.IntegerLiteral)  # type: ignore[untyped-decorator]
def _copy_of(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, length = signature.args[0], signature.args[1].literal_value
    items = _items(context, builder, kind, values[0], length)
    data = cgutils.alloca_once(builder, items[0].type, size=length)
    for place, item in enumerate(items):
        builder.store(item, cgutils.gep(builder, data, place))
    copy = context.make_array(signature.return_type)(context, builder)
    sizes = length, context.get_abi_sizeof(items[0].type)
    shape, stride = (context.get_constant(numba.intp, size) for size in sizes)
    context.populate_array(
        copy, data=data, shape=[shape], strides=[stride], itemsize=stride, meminfo=None
    )
    return copy._getvalue()


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def tuple_of(_: Any, row: Any, length: Any) -> Any:
    """In compiled code, give a constant number of values as a tuple."""
    result = numba.types.UniTuple(row.dtype, length.literal_value)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        items = _items(context, builder, row, values[0], result.count)
        return context.make_tuple(builder, result, items)

    return result(row, length), generate


def _items(context: Any, builder: Any, kind: Any, value: Any, length: int) -> list[Any]:
    row = context.make_array(kind)(context, builder, value)
    places = ([context.get_constant(numba.intp, place)] for place in range(length))
    return [
        builder.load(cgutils.get_item_pointer(context, builder, kind, row, at)) for at in places
    ]


def _stand_in(function: Any, simple: Callable[[Any], Any], suits: Callable[[Any], bool]) -> Any:
    """Give a function of one argument that is compiled as `simple` for the types that suit it."""

    def stand_in(value: Any) -> Any:
        return function(value)

    overload(stand_in, strict=False)(
        lambda value: simple if suits(value) else lambda value: function(value)
    )
    return stand_in


def _is_number(kind: Any) -> bool:
    return isinstance(kind, _NUMBERS)


def _is_row(kind: Any) -> bool:
    return isinstance(kind, numba.types.UniTuple) or getattr(kind, "ndim", 0) == 1


@helper
def _clip(value: Any, least: Any, most: Any) -> Any:
    return np.minimum(np.maximum(value, least), most)


_OF_NUMBERS: dict[Any, Callable[[Any], Any]] = {
    np.abs: lambda value: abs(value),
    np.exp: lambda value: math.exp(value),
    np.sqrt: lambda value: math.sqrt(value),
    np.square: lambda value: value * value,
    np.sign: lambda value: 1 * (value > 0) - 1 * (value < 0),
}
_OF_ROWS: dict[Any, Callable[[Any], Any]] = {
    np.max: lambda value: max(value),
    np.min: lambda value: min(value),
    np.sum: lambda value: sum(value),
    np.mean: lambda value: sum(value) / len(value),
}
# By the id of a NumPy function that Numba lacks for numbers, for tuples or on a GPU.
STAND_INS = {
    id(function): _stand_in(function, simple, suits)
    for table, suits in ((_OF_NUMBERS, _is_number), (_OF_ROWS, _is_row))
    for function, simple in table.items()
} | {id(np.clip): _clip}
