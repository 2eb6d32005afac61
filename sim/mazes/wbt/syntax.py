"""The text of a world as a tree of nodes. It knows no node types, so unknown ones do no harm."""

import re
import reprlib
from dataclasses import dataclass
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken
from pmbgnp.common.errors import InputError

MAX_DEPTH = 200  # of brackets, and of nodes once every USE is filled in
MAX_NODES = 500_000  # once every USE is filled in

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?(?![^\s,{}\[\]\"#])"
_GRAMMAR = rf"""
start: _item*
_item: node | use | group | WORD | NUMBERS | STRING
node: ["DEF" WORD] WORD _OPEN_NODE _item* _CLOSE_NODE
use: "USE" WORD
group: OPEN_LIST _item* _CLOSE_LIST

_OPEN_NODE: "{{"
_CLOSE_NODE: "}}"
OPEN_LIST: "["
_CLOSE_LIST: "]"
NUMBERS.2: /{_NUMBER}(?:[\s,]+{_NUMBER})*+/
STRING: /"(?:[^"\\\n]|\\.)*+"/
WORD: /[^\s,{{}}\[\]"#]+/
%ignore /(?:[\s,]|#[^\n]*)++/
"""
_CONSTANTS: dict[str, list[Any]] = {"TRUE": [True], "FALSE": [False], "NULL": []}


@dataclass(eq=False)
class Node:
    kind: str
    line: int
    fields: dict[str, list[Any]]  # numbers, strings, booleans or nodes
    label: str | None = None  # its DEF name
    count: int = 1  # of nodes in and under it
    depth: int = 1

    def __str__(self) -> str:
        name = next(iter(self.fields.get("name", [])), self.label)
        return f"line {self.line}: {self.kind}" + (f" {reprlib.repr(name)}" if name else "")

    def values(self, field: str, kind: type, default: tuple[Any, ...]) -> list[Any]:
        """A field's values, which must be as many as those of its default, if it has any."""
        values = self.fields.get(field, list(default))
        wrong_count = default and len(values) != len(default)
        if wrong_count or not all(isinstance(value, kind) for value in values):
            noun = {float: "number", str: "string", bool: "TRUE or FALSE"}.get(kind, "node")
            wanted = f"a {noun}" if len(default) == 1 else f"{len(default) or 'only'} {noun}s"
            raise InputError(f"{self}: {field} must be {wanted}")
        if kind is float and not all(abs(value) < 1e7 for value in values):
            raise InputError(f"{self}: {field} holds a number that is too large")
        return values

    def numbers(self, field: str, *default: float) -> list[float]:
        return self.values(field, float, tuple(map(float, default)))

    def number(self, field: str, default: float) -> float:
        return self.numbers(field, default)[0]

    def nodes(self, field: str) -> list["Node"]:
        return self.values(field, Node, ())


@dataclass
class _Group:
    line: int
    values: list[Any]


@dataclass
class WorldFile:
    release: str  # such as R2025a, which sorts by age; empty before R2018a
    protos: list[str]  # the EXTERNPROTO addresses
    nodes: list[Node]


def parse_world(text: str) -> WorldFile:
    header = re.match(r"\s*#VRML_SIM\s+(R\d{4}[a-z])?", text)
    if not header:
        raise InputError("line 1: not a Webots world, which begins with #VRML_SIM")
    builder = _Builder()
    brackets = ("_OPEN_NODE", "_CLOSE_NODE", "OPEN_LIST", "_CLOSE_LIST")
    parser = Lark(
        _GRAMMAR,
        parser="lalr",
        lexer="basic",
        transformer=builder,
        lexer_callbacks=dict.fromkeys(brackets, builder.bracket),
    )
    try:
        parsed: Any = parser.parse(text)
    except UnexpectedCharacters as error:
        raise InputError(f"line {error.line}: a string is not closed on its line") from None
    except UnexpectedToken as error:
        if error.token.type != "$END":
            raise InputError(
                f"line {error.line}: unexpected {reprlib.repr(error.token.value)}"
            ) from None
        unclosed = "".join(
            f"; the '{at}' of line {at.line} is not closed" for at in builder.open[-1:]
        )
        raise InputError(f"line {error.line}: the file ends too soon{unclosed}") from None
    return WorldFile(header[1] or "", *parsed)


class _Builder(Transformer[Token, Any]):
    """Runs as the parser goes, so a USE sees only the DEFs before it, and limits act at once."""

    def __init__(self) -> None:
        super().__init__()
        self.open: list[Token] = []
        self._defined: dict[str, Node] = {}
        self._count = 0

    def bracket(self, token: Token) -> Token:
        if token in "{[":
            self.open.append(token)
        elif self.open:
            self.open.pop()
        if len(self.open) > MAX_DEPTH:
            raise InputError(f"line {token.line}: nested deeper than the limit of {MAX_DEPTH}")
        return token

    def start(self, items: list[Any]) -> tuple[list[str], list[Node]]:
        protos, nodes = [], []
        for previous, item in zip([None, *items], items, strict=False):
            if isinstance(item, Node):
                nodes.append(item)
            elif previous == "EXTERNPROTO" and isinstance(item, Token) and item.type == "STRING":
                protos += _values(item)
            elif item not in ("EXTERNPROTO", "IMPORTABLE"):
                raise _stray(item, "a node")
        return protos, nodes

    def node(self, items: list[Any]) -> Node:
        label, kind, *body = items
        node = Node(str(kind), kind.line, {}, label and str(label))
        values = None
        for item in body:
            if isinstance(item, Token) and item.type == "WORD" and item not in _CONSTANTS:
                values = node.fields[str(item)] = []
            elif values is None:
                raise _stray(item, "a field's name")
            else:
                values += _values(item)
        inner = [
            value for each in node.fields.values() for value in each if isinstance(value, Node)
        ]
        node.count += sum(child.count for child in inner)
        node.depth += max((child.depth for child in inner), default=0)
        if node.depth > MAX_DEPTH:
            raise InputError(f"{node}: nested deeper than the limit of {MAX_DEPTH}")
        self._add(1, kind)
        if label:
            self._defined[label] = node
        return node

    def use(self, items: list[Token]) -> Node:
        (label,) = items
        if label not in self._defined:
            raise InputError(
                f"line {label.line}: USE {reprlib.repr(str(label))} has no earlier DEF"
            )
        self._add(self._defined[label].count, label)
        return self._defined[label]

    def group(self, items: list[Any]) -> _Group:
        return _Group(items[0].line, [value for item in items[1:] for value in _values(item)])

    def _add(self, count: int, token: Token) -> None:
        self._count += count
        if self._count > MAX_NODES:
            raise InputError(f"line {token.line}: more nodes than the limit of {MAX_NODES}")


def _values(item: Any) -> list[Any]:
    if isinstance(item, Node):
        return [item]
    if isinstance(item, _Group):
        return item.values
    if item.type == "NUMBERS":
        return [float(number) for number in item.replace(",", " ").split()]
    if item.type == "STRING":
        return [re.sub(r'\\(["\\])', r"\1", item[1:-1])]
    return _CONSTANTS.get(item, [str(item)])


def _stray(item: Any, wanted: str) -> InputError:
    found = reprlib.repr(str(item)) if isinstance(item, Token) else "a value"
    return InputError(f"line {item.line}: expected {wanted}, not {found}")
