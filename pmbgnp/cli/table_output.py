"""What `rules` and `traffic` write: CSV for spreadsheets, and folders with a model and a report."""

import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pmbgnp.common.errors import InputError
from pmbgnp.common.files import refuse_existing, unused_path, write_atomically
from pmbgnp.reports.spreadsheets import csv_text


def emit(
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    out: Path | None,
    document: dict[str, Any] | None,
) -> None:
    """Write predictions as CSV or, if there is a `document` to put them in, as JSON."""
    if out and out.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        raise InputError(f"{out}: workbooks are not written; name a .csv file, which they open")
    if document is None:
        text = csv_text(header, rows)
    else:
        predictions = [dict(zip(header, row, strict=True)) for row in rows]
        text = json.dumps(document | {"predictions": predictions}) + "\n"
    if out:  # a spreadsheet needs the mark to read accents
        write_atomically(refuse_existing(out), text if text.isascii() else "\ufeff" + text)
    if not out or document is not None:
        sys.stdout.write(text)


def model_and_report(out: Path | None, default_name: str) -> tuple[Path, Path]:
    """Give unused paths for a model and its report, from a folder or a .json name."""
    out = out or unused_path(Path("runs", default_name))
    if out.suffix.lower() == ".json":
        return refuse_existing(out), refuse_existing(out.with_suffix(".html"))
    if out.is_file():
        raise InputError(f"{out}: is a file, not a folder")
    return refuse_existing(out / "model.json"), refuse_existing(out / "report.html")


def write_all_or_none(files: dict[Path, str]) -> None:
    """Write new files. A failure leaves none of them, so that the command can be tried again."""
    with ExitStack() as undo:
        for path, text in files.items():
            undo.callback(refuse_existing(path).unlink, missing_ok=True)
            write_atomically(path, text)
        undo.pop_all()
