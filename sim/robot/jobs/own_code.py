"""Compiling a function as users write it, and saying in one line where it is wrong."""

import ast
import dis
import linecache
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.sim.robot.jobs.own_calls import STAND_INS, WHAT_TO_RETURN, reward_and_done

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "scipy"} - {"__main__"}
_WHERE_TO_KEEP = "only step.memory can keep a value from one step to the next"
_NUMBA_PLACE = re.compile(r'File "(.+?)", line (\d+)')
_NUMBA_PREAMBLES = "Failed in ", "- Resolution failure"


class OwnCode:
    """A copy of a function with the helpers and constants that it names, as they are now.

    Nothing of it is cached, so it cannot be stale.
    """

    def __init__(self, function: FunctionType, may_end: bool, compiled: bool) -> None:
        self.names: set[str] = set()  # of every global and attribute in its code
        self._first, self._compiled = function.__code__, compiled
        self._copies: dict[FunctionType, Any] = {}
        code = _with_even_returns(self._first) if may_end else self._first
        self.function = self._copy(function, code)

    def _copy(self, function: FunctionType, code: CodeType) -> Any:
        _refuse_stores(code)
        names = {name for each in _codes_in(code) for name in each.co_names}
        self.names |= names
        scope = {"__name__": function.__module__, "_reward_and_done": reward_and_done}
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = FunctionType(code, scope, None, function.__defaults__, cells)
        copy.__kwdefaults__ = function.__kwdefaults__
        self._copies[function] = checked(copy) if self._compiled else copy
        for name in names & function.__globals__.keys():
            scope[name] = self._constant(function.__globals__[name], names, code)
        for cell, own in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self._constant(own.cell_contents, names, code)
        return self._copies[function]

    def _constant(self, value: Any, names: set[str], user: CodeType) -> Any:
        """Give a value in a form that Numba takes. Its `user` may look up `names` in it."""
        value = getattr(value, "py_func", value)
        if _draws(value):
            raise InputError(f"{_place(user)}: random numbers would make a run unrepeatable")
        if self._compiled and (stand_in := STAND_INS.get(id(value))):
            return stand_in
        if isinstance(value, FunctionType) and _is_users(value.__module__):
            return self._copies.get(value) or self._copy(value, value.__code__)
        if isinstance(value, ModuleType) and (value is np or _is_users(value.__name__)):
            module = ModuleType(value.__name__)
            for name in names.intersection(dir(value)):
                setattr(module, name, self._constant(getattr(value, name), names - {name}, user))
            return module
        if isinstance(value, np.ndarray):
            value = value.copy()
            value.flags.writeable = False
        return _as_tuples(value)

    def mistake(self, error: Exception) -> str:
        """Describe what the plain copy raised."""
        frames = traceback.extract_tb(error.__traceback__)
        lines = [(each.filename, each.lineno) for each in frames if self._has(each.filename)]
        place = _line(*lines[-1]) if lines else _place(self._first)
        if isinstance(error, InputError):
            return f"{place}: {error}"
        advice = f"; {_WHERE_TO_KEEP}" if re.search("assignment|set attribute", str(error)) else ""
        return f"{place}: {type(error).__name__}: {error}{advice}"

    def refusal(self, error: Exception, where: str = "") -> str:
        """Describe what Numba raised, by the innermost of the user's lines and the first cause."""
        text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
        lines = [each for each in _NUMBA_PLACE.findall(text) if self._has(each[0])]
        place = _line(*lines[0]) if lines else _place(self._first)
        if WHAT_TO_RETURN in text:
            return f"{place}: {WHAT_TO_RETURN}"
        said = map(str.strip, text.splitlines())
        cause = next((each for each in said if each and not each.startswith(_NUMBA_PREAMBLES)), "")
        if call := re.search(r">>> (.+)", text) if cause.startswith("No impl") else None:
            cause = f"it has no {call[1]}"
        return f"{place}: Numba cannot compile this{where}: {cause[:160]}"

    def _has(self, file: str) -> bool:
        return any(Path(each.__code__.co_filename).name == Path(file).name for each in self._copies)


def checked(function: Callable[..., Any]) -> Any:
    """Compile a function so that an index out of range is an error."""
    return numba.njit(error_model="numpy", boundscheck=True, forceinline=True)(function)


def _with_even_returns(code: CodeType) -> CodeType:
    """Let one function return both kinds of result, which Numba would refuse.

    That takes its source, and only one that compiles to this very code will do. A notebook compiles
    each statement alone.
    """
    linecache.checkcache(code.co_filename)
    with suppress(SyntaxError):
        whole = ast.parse("".join(linecache.getlines(code.co_filename)))
        for unit in [whole, *(ast.Module([each], []) for each in whole.body)]:
            if code in (codes := _compiled_codes(unit, code.co_filename)):
                ast.fix_missing_locations(_EvenReturns(code).visit(unit))
                return _compiled_codes(unit, code.co_filename)[codes.index(code)]
    return code


class _EvenReturns(ast.NodeTransformer):
    """Passes all that one function returns through `reward_and_done`.

    Its generator expressions, which Numba lacks, become lists.
    """

    def __init__(self, code: CodeType) -> None:
        self._line, self._inside = code.co_firstlineno, False

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer = self._inside
        lines = [node.lineno, *(each.lineno for each in node.decorator_list)]
        self._inside = min(lines) == self._line
        self.generic_visit(node)
        self._inside = outer
        return node

    def visit_Return(self, node: ast.Return) -> ast.AST:
        self.generic_visit(node)
        if self._inside:
            node.value = self._even(node.value or ast.copy_location(ast.Constant(None), node))
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        self.generic_visit(node)
        as_list = ast.copy_location(ast.ListComp(node.elt, node.generators), node)
        return as_list if self._inside else node

    def _even(self, value: ast.expr) -> ast.expr:
        if isinstance(value, ast.IfExp):
            value.body, value.orelse = self._even(value.body), self._even(value.orelse)
            return value
        call = ast.Call(ast.Name("_reward_and_done", ast.Load()), [value], [])
        return ast.copy_location(call, value)


def _compiled_codes(unit: ast.Module, file: str) -> list[CodeType]:
    return list(_codes_in(compile(unit, file, "exec", dont_inherit=True)))


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _codes_in(each)


def _refuse_stores(code: CodeType) -> None:
    for each in dis.get_instructions(code):
        is_outer = each.opname == "STORE_DEREF" and each.argval in code.co_freevars
        if each.positions and (is_outer or each.opname == "STORE_GLOBAL"):
            raise InputError(f"{_line(code.co_filename, each.positions.lineno)}: {_WHERE_TO_KEEP}")


def _draws(value: Any) -> bool:
    """Say whether a value is a source of random numbers. Numba has one for each thread."""
    owner = getattr(value, "__self__", value)
    module = owner.__name__ if isinstance(owner, ModuleType) else type(owner).__module__
    return module == "random" or module.startswith("numpy.random")


def _as_tuples(value: Any) -> Any:
    """Turn a list or table of numbers into tuples of one type, which any index can choose from."""
    is_table = type(value) is tuple and any(isinstance(each, list | tuple) for each in value)
    if isinstance(value, list) or is_table:
        with suppress(ValueError):  # rows that differ in length stay as they are
            if (array := np.array(value)).dtype.kind in "bif":
                return tuple(map(_as_tuples, array.tolist()))
        return tuple(map(_as_tuples, value))
    return value


def _is_users(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _LIBRARIES


def _place(code: CodeType) -> str:
    return _line(code.co_filename, code.co_firstlineno)


def _line(file: str, number: object) -> str:
    return f"{Path(file).name}, line {number}"
