"""CSV in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_FORMULA = re.compile(r"\s*[=+\-@](?![\d.]+$)")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Write CSV, with an apostrophe before text that a spreadsheet would run as a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for part in ([header], rows):
        writer.writerows(map(_formula_safe, row) for row in part)
    return text.getvalue()


def _formula_safe(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    # Where the list separator is a semicolon, a spreadsheet starts a cell after each one.
    return "".join(
        f"'{part}" if _FORMULA.match(part) else part for part in re.split(r"(?<=[;\t])", cell)
    )


def records_text(records: Sequence[Mapping[str, Any]]) -> str:
    """Write records as CSV, with a column for every key of any of them."""
    header = list({key: None for record in records for key in record})
    return csv_text(header, (list(map(record.get, header)) for record in records))
