"""The text of a world or PROTO as a tree of nodes, read without knowing any node's type."""

import re
import reprlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken

from pmbgnp.common.errors import InputError

MAX_DEPTH = 200  # of brackets, and of nodes once every USE and PROTO is filled in
MAX_NODES = 500_000  # once every USE and PROTO is filled in

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?(?![^\s,{}\[\]\"#])"
_ALLOWED_VALUES = r"\s*\{(?:[^{}]|\{[^{}]*+\})*+\}"
_GRAMMAR = rf"""
start: (_item | proto)*
_item: node | use | group | link | insertion | WORD | NUMBERS | STRING | SCRIPT
node: [DEF WORD] WORD _OPEN_NODE _item* CLOSE_NODE
use: "USE" WORD
link: "IS" WORD
insertion: INSERTION
group: OPEN_LIST _item* CLOSE_LIST
proto: interface _OPEN_NODE node CLOSE_NODE
interface: "PROTO" WORD OPEN_LIST (_FIELD _item+)* CLOSE_LIST

DEF: "DEF"
_OPEN_NODE: "{{"
CLOSE_NODE: "}}"
OPEN_LIST: "["
CLOSE_LIST: "]"
_FIELD.3: /(?:field|[a-z3]{{3,11}}Field)\s+[SM]F\w+(?:{_ALLOWED_VALUES})?/
INSERTION.4: /%[<{{]=\s*fields\.\w+\.value(?:\.[xyz])?\s*[>}}]%/
SCRIPT.3: /%[<{{]/
NUMBERS.2: /{_NUMBER}(?:[\s,]+{_NUMBER})*+/
STRING: /"(?:[^"\\\n]|\\.)*+"/
WORD: /[^\s,{{}}\[\]"#]+/
%ignore /(?:[\s,]|#[^\n]*)++/
"""
_CONSTANTS: dict[str, list[Any]] = {"TRUE": [True], "FALSE": [False], "NULL": []}

Span = tuple[int, int]  # the first byte, and the one after the last


@dataclass(eq=False)
class WorldNode:
    kind: str
    line: int
    fields: dict[str, list[Any]]  # numbers, strings, booleans or nodes
    label: str | None = None  # its DEF name
    span: Span = (0, 0)  # from its DEF or kind to its closing brace
    field_spans: dict[str, Span] = field(default_factory=dict)  # from the name to the last value
    count: int = 1  # of nodes in and under it
    depth: int = 1
    # Filling in local PROTOs sets these.
    instance: "WorldNode | None" = None  # the node in the world's text whose PROTO this came from
    why_unread: str = ""  # of a local PROTO that could not be filled in

    def __str__(self) -> str:
        name = next(iter(self.fields.get("name", [])), self.label)
        return f"line {self.line}: {self.written.kind}" + (f" {reprlib.repr(name)}" if name else "")

    @property
    def written(self) -> "WorldNode":
        """The node that stands for this one in the world's own text."""
        return self.instance or self

    def values(
        self, field: str, kind: type, default: tuple[Any, ...], limit: float = 1e7
    ) -> list[Any]:
        """Give a field's values, which must be as many as those of its default, if it has any."""
        values = self.fields.get(field, list(default))
        wrong_count = default and len(values) != len(default)
        if wrong_count or not all(isinstance(value, kind) for value in values):
            noun = {float: "number", str: "string", bool: "TRUE or FALSE"}.get(kind, "node")
            wanted = f"a {noun}" if len(default) == 1 else f"{len(default) or 'only'} {noun}s"
            raise InputError(f"{self}: {field} must be {wanted}")
        if kind is float and not all(abs(value) < limit for value in values):
            raise InputError(f"{self}: {field} holds a number that is too large")
        return values

    def numbers(self, field: str, *default: float, limit: float = 1e7) -> list[float]:
        return self.values(field, float, tuple(map(float, default)), limit)

    def number(self, field: str, default: float) -> float:
        return self.numbers(field, default)[0]

    def sizes(self, field: str, *default: float) -> list[float]:
        """Give a field that a stock PROTO resets to its default unless all of it is positive."""
        numbers = self.numbers(field, *default)
        return numbers if min(numbers) > 0 else list(default)

    def string(self, field: str, default: str) -> str:
        return str(self.values(field, str, (default,))[0])

    def flag(self, field: str, default: bool) -> bool:
        return bool(self.values(field, bool, (default,))[0])

    def nodes(self, field: str) -> list["WorldNode"]:
        return self.values(field, WorldNode, ())

    def measured(self) -> "WorldNode":
        """Set `count` and `depth` from the nodes in its fields, and refuse it past the limits."""
        fields = self.fields.values()
        inner = [node for each in fields if holds_nodes(each) for node in each]
        self.count = 1 + sum(child.count for child in inner)
        self.depth = 1 + max((child.depth for child in inner), default=0)
        if self.depth > MAX_DEPTH:
            raise InputError(f"{self}: nested deeper than the limit of {MAX_DEPTH}")
        return self


def holds_nodes(values: list[Any]) -> bool:
    return all(isinstance(value, WorldNode) for value in values)


class FieldLink(NamedTuple):
    """`IS name` or `%<= fields.name.value >%`, which stand for a field of the PROTO round them."""

    name: str
    axis: int | None = None  # if it stands only for the field's x, y or z


class ProtoDefinition(NamedTuple):
    defaults: dict[str, list[Any]]
    body: WorldNode | None  # None if a script builds it


@dataclass
class WorldFile:
    release: str  # such as R2025a, which sorts by age; empty before R2018a
    protos: list[str]  # the EXTERNPROTO addresses
    nodes: list[WorldNode]
    definition: ProtoDefinition | None = None  # in a PROTO file


class _Values(NamedTuple):
    line: int
    values: list[Any]
    end: int


class _ScriptFoundError(Exception):
    pass


def parse_world(content: bytes | str, needs_header: bool = True) -> WorldFile:
    """Parse a world or a PROTO file. Spans count the bytes of `content`, as UTF-8."""
    text = _one_letter_a_byte(content.encode() if isinstance(content, str) else content)
    header = re.match(r"\s*#VRML_SIM\s+(R\d{4}[a-z])?", text)
    if needs_header and not header:
        raise InputError("line 1: not a Webots world, which begins with #VRML_SIM")
    builder = _TreeBuilder()
    brackets = ("_OPEN_NODE", "CLOSE_NODE", "OPEN_LIST", "CLOSE_LIST")
    parser = Lark(
        _GRAMMAR,
        parser="lalr",
        lexer="basic",
        g_regex_flags=re.ASCII,
        transformer=builder,
        lexer_callbacks={**dict.fromkeys(brackets, builder.bracket), "SCRIPT": builder.script},
    )
    try:
        parsed: Any = parser.parse(text)
    except _ScriptFoundError:
        parsed = [], []
    except UnexpectedCharacters as error:
        raise InputError(f"line {error.line}: a string is not closed on its line") from None
    except UnexpectedToken as error:
        if error.token.type != "$END":
            found = reprlib.repr(_decoded(error.token))
            raise InputError(f"line {error.line}: unexpected {found}") from None
        unclosed = "".join(
            f"; the '{at}' of line {at.line} is not closed" for at in builder.open[-1:]
        )
        raise InputError(f"line {error.line}: the file ends too soon{unclosed}") from None
    return WorldFile((header and header[1]) or "", parsed[0], parsed[1], builder.definition)


def _one_letter_a_byte(content: bytes) -> str:
    """Decode so that places in the text are places in the file, and blank what is only space."""
    blanked = re.sub(rb"\A\xef\xbb\xbf|\xc2\xa0", lambda match: b" " * len(match[0]), content)
    return re.sub(rb"\r(?!\n)", b"\n", blanked).decode("latin-1")


def _decoded(text: str) -> str:
    return text.encode("latin-1").decode(errors="replace")


class _TreeBuilder(Transformer[Token, Any]):
    """Runs as the parser goes, so a USE sees only the DEFs before it, and limits act at once."""

    def __init__(self) -> None:
        super().__init__()
        self.open: list[Token] = []
        self.definition: ProtoDefinition | None = None
        self._defined: dict[str, WorldNode] = {}
        self._count = 0

    def bracket(self, token: Token) -> Token:
        if token in "{[":
            self.open.append(token)
        elif self.open:
            self.open.pop()
        if len(self.open) > MAX_DEPTH:
            raise InputError(f"line {token.line}: nested deeper than the limit of {MAX_DEPTH}")
        return token

    def script(self, token: Token) -> Token:
        if self.definition is None:
            raise InputError(f"line {token.line}: a script may only stand in the body of a PROTO")
        raise _ScriptFoundError

    def start(self, items: list[Any]) -> tuple[list[str], list[WorldNode]]:
        protos, nodes = [], []
        for previous, item in zip([None, *items], items, strict=False):
            if isinstance(item, WorldNode | _Values) and holds_nodes(_values(item)):
                nodes += _values(item)
            elif previous == "EXTERNPROTO" and isinstance(item, Token) and item.type == "STRING":
                protos += _values(item)
            elif item not in ("EXTERNPROTO", "IMPORTABLE", None):
                raise _stray(item, "a node")
        return protos, nodes

    def interface(self, items: list[Any]) -> None:
        self.definition = ProtoDefinition(_fields(items[2:-1])[0], None)

    def proto(self, items: list[Any]) -> None:
        assert self.definition is not None
        self.definition = self.definition._replace(body=items[1])

    def node(self, items: list[Any]) -> WorldNode:
        keyword, label, kind, *body, brace = items
        fields, spans = _fields(body)
        span = (keyword or kind).start_pos, brace.end_pos
        node = WorldNode(_decoded(kind), kind.line, fields, label and _decoded(label), span, spans)
        self._add(1, kind)
        if label:
            self._defined[label] = node
        return node.measured()

    def use(self, items: list[Any]) -> _Values:
        (label,) = items
        if label not in self._defined:
            name = reprlib.repr(_decoded(label))
            raise InputError(f"line {label.line}: USE {name} has no earlier DEF")
        self._add(self._defined[label].count, label)
        return _Values(label.line, [self._defined[label]], label.end_pos)

    def link(self, items: list[Any]) -> _Values:
        (name,) = items
        return _Values(name.line, [FieldLink(str(name))], name.end_pos)

    def insertion(self, items: list[Any]) -> _Values:
        (token,) = items
        if self.definition is None:
            self.script(token)
        _, name, _, *axis = re.findall(r"\w+", token)
        link = FieldLink(name, "xyz".index(axis[0]) if axis else None)
        return _Values(token.line, [link], token.end_pos)

    def group(self, items: list[Any]) -> _Values:
        values = [value for item in items[1:-1] for value in _values(item)]
        return _Values(items[0].line, values, items[-1].end_pos)

    def _add(self, count: int, token: Token) -> None:
        self._count += count
        if self._count > MAX_NODES:
            raise InputError(f"line {token.line}: more nodes than the limit of {MAX_NODES}")


def _fields(items: list[Any]) -> tuple[dict[str, list[Any]], dict[str, Span]]:
    fields: dict[str, list[Any]] = {}
    spans: dict[str, Span] = {}
    name: Any = None
    for item in items:
        if isinstance(item, Token) and item.type == "WORD" and item not in _CONSTANTS:
            name = item
            fields[str(name)] = []
        elif name is None:
            raise _stray(item, "a field's name")
        else:
            fields[name] += _values(item)
        spans[str(name)] = name.start_pos, _end(item)
    return fields, spans


def _end(item: Any) -> int:
    if isinstance(item, WorldNode):
        return item.span[1]
    return int(item.end if isinstance(item, _Values) else item.end_pos)


def _values(item: Any) -> list[Any]:
    if isinstance(item, WorldNode):
        return [item]
    if isinstance(item, _Values):
        return item.values
    if item.type == "NUMBERS":
        return [float(number) for number in item.replace(",", " ").split()]
    if item.type == "STRING":
        return [re.sub(r'\\(["\\])', r"\1", _decoded(item[1:-1]))]
    return _CONSTANTS.get(item, [str(item)])


def _stray(item: Any, wanted: str) -> InputError:
    found = reprlib.repr(_decoded(item)) if isinstance(item, Token) else "a value"
    return InputError(f"line {item.line}: expected {wanted}, not {found}")
