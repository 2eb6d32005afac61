"""A table as Markdown, LaTeX and plain text. Labels stay text, and long ones take more lines."""

import re
from textwrap import wrap

from pmbgnp.studies.tables import TextTable

_LABEL_WIDTH = 32  # letters
_PAGE_WIDTH = 76  # about the letters of small type that fit a line of LaTeX's article class
_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # these could join the \\ before them
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"α": r"$\alpha$", "γ": r"$\gamma$", "η": r"$\eta$", "ε": r"$\varepsilon$", "τ": r"$\tau$"}
)


def plain_text(table: TextTable, columns: int = 3) -> str:
    """Give the first columns, for a terminal."""
    rows = []
    for label, *cells in [table.header, *table.rows]:
        first, *rest = wrap(label, _LABEL_WIDTH, subsequent_indent="  ") or [""]
        cells = cells[: columns - 1]
        rows += [[first, *cells], *([line, *[""] * len(cells)] for line in rest)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join([table.title, *lines, ""])


def markdown(table: TextTable) -> str:
    def plain(text: str, bold: bool = False) -> str:
        text = re.sub(r"[\\`*_\[\]<>|#&~$!]", r"\\\g<0>", text)
        return f"**{text}**" if bold else text

    header, *rows = (
        f"| {' | '.join(plain(cell, (at, n) in table.best) for n, cell in enumerate(row))} |"
        for at, row in enumerate([table.header, *table.rows], -1)
    )
    rule = "|---|" + "---:|" * (len(table.header) - 1)
    return "\n".join([plain(table.title, True), "", header, rule, *rows, ""])


def latex(table: TextTable) -> str:
    """Give a table that needs no package. Columns that a page cannot hold go on in a part below."""
    columns = list(zip(table.header, *table.rows, strict=True))
    widths = [max(map(len, [*cells, *heading.split()])) for heading, *cells in columns]
    widths[0] = min(widths[0], _LABEL_WIDTH)
    parts = [[0]]
    for column in range(1, len(columns)):
        if parts[-1][1:] and sum(widths[n] + 3 for n in [*parts[-1], column]) > _PAGE_WIDTH:
            parts.append([0])
        parts[-1].append(column)

    def cell(row: int, column: int) -> str:
        lines = [each.translate(_LATEX) for each in wrap(columns[column][row + 1], widths[column])]
        text = r"\\".join(lines)
        text = rf"\shortstack[{'r' if column else 'l'}]{{{text}}}" if lines[1:] else text
        return rf"\textbf{{{text}}}" if (row, column) in table.best else text

    lines = [r"\begin{table}", r"\centering\small", rf"\caption{{{table.title.translate(_LATEX)}}}"]
    for part in parts:
        header, *rows = (
            " & ".join(cell(row, column) for column in part) + r" \\"
            for row in range(-1, len(table.rows))
        )
        lines += [rf"\begin{{tabular}}{{l{'r' * (len(part) - 1)}}}", r"\hline", header, r"\hline"]
        lines += [*rows, r"\hline", r"\end{tabular}\par\medskip"]
    return "\n".join([*lines, r"\end{table}", ""])
