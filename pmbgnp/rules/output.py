"""What the commands write: CSV for spreadsheets, and folders with a model and a report."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from controllers.gnp_controller.runtime.documents import InputError
from controllers.gnp_controller.runtime.files import unused_path

_FORMULA = re.compile(r"\s*[=+\-@](?![\d.]+$)")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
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


def new_file(path: Path) -> Path:
    if path.exists():
        raise InputError(f"{path}: exists and would be overwritten; choose another --out")
    return path


def model_and_report(out: Path | None, default_name: str) -> tuple[Path, Path]:
    """Their paths, for a folder or a .json file. Neither exists yet."""
    out = out or unused_path(Path("runs", default_name))
    if out.suffix.lower() == ".json":
        return new_file(out), new_file(out.with_suffix(".html"))
    if out.is_file():
        raise InputError(f"{out}: is a file, not a folder")
    return new_file(out / "model.json"), new_file(out / "report.html")
