"""CSV in which users' text stays text."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any


def as_text(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula, unless an apostrophe comes first."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """With a column for every key of any row."""
    columns, buffer = list({key: None for row in rows for key in row}), io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(as_text, columns))
    writer.writerows([as_text(row.get(column)) for column in columns] for row in rows)
    return buffer.getvalue()
