"""What `rules` and `traffic` write: CSV for spreadsheets, and folders with a model and a report."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from controllers.gnp_controller.runtime.documents import InputError
from controllers.gnp_controller.runtime.files import unused_path, write_atomically

_FORMULA = re.compile(r"\s*[=+\-@](?![\d.]+$)")


def emit(
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    out: Path | None,
    document: dict[str, Any] | None,
) -> None:
    """Predictions as CSV or, if there is a `document` to put them in, as JSON."""
    if document is None:
        text = _csv_text(header, rows)
    else:
        predictions = [dict(zip(header, row, strict=True)) for row in rows]
        text = json.dumps(document | {"predictions": predictions}) + "\n"
    if out:  # a spreadsheet needs the mark to read accents
        write_atomically(_new_file(out), text if text.isascii() else "\ufeff" + text)
    if not out or document is not None:
        sys.stdout.write(text)


def _csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for part in ([header], rows):
        writer.writerows(map(_inert, row) for row in part)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    # Where the list separator is a semicolon, a spreadsheet starts a cell after each one.
    return "".join(
        f"'{part}" if _FORMULA.match(part) else part for part in re.split(r"(?<=[;\t])", cell)
    )


def _new_file(path: Path) -> Path:
    if path.exists():
        raise InputError(f"{path}: exists and would be overwritten; choose another --out")
    return path


def model_and_report(out: Path | None, default_name: str) -> tuple[Path, Path]:
    """Their paths, for a folder or a .json file. Neither exists yet."""
    out = out or unused_path(Path("runs", default_name))
    if out.suffix.lower() == ".json":
        return _new_file(out), _new_file(out.with_suffix(".html"))
    if out.is_file():
        raise InputError(f"{out}: is a file, not a folder")
    return _new_file(out / "model.json"), _new_file(out / "report.html")
