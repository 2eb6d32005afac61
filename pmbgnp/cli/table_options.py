"""What the commands `rules` and `traffic` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from pmbgnp.rules.reading import Sheet

TableFile = Annotated[Path, Argument(metavar="FILE", help="A CSV or .xlsx file.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file, or its folder.")]
Folder = Annotated[
    Path | None,
    Option(
        metavar="DIR", help="For the model and report, or a .json name. Default: new, in runs/."
    ),
]
CsvFile = Annotated[Path | None, Option(metavar="FILE.csv", help="Default: standard output.")]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave out. May be repeated.")]
Separator = Annotated[
    str | None, Option(metavar="C", help="A character, or 'tab'. Default: found in the file.")
]
Decimal = Annotated[
    str | None, Option(metavar=".|,", help="The decimal mark, where it is unclear.")
]
Dates = Annotated[
    str | None, Option(metavar="ORDER", help="day-first or month-first, where it is unclear.")
]
Encoding = Annotated[str, Option(metavar="NAME", help="Such as cp1252 or utf-16.")]
HeaderRow = Annotated[
    int | None, Option(min=0, max=10**6, metavar="N", help="The header's line, or 0 for none.")
]
Missing = Annotated[
    list[str] | None, Option(metavar="TEXT", help="Also marks a missing cell. May be repeated.")
]
MatchCase = Annotated[bool, Option("--match-case", help="Keep 'a' and 'A' apart as categories.")]


def open_sheet(path: Path, given: dict[str, Any]) -> "Sheet":
    """Open a file or a shipped example, with the reading options among a command's arguments."""
    from pmbgnp.rules.cells import ReadingOptions
    from pmbgnp.rules.reading import Sheet

    example = Path(__file__).parent.parent / "rules" / "examples" / f"{path}.csv"
    chosen = {
        key: given[key] for key in ReadingOptions.__annotations__ if given.get(key) is not None
    }
    return Sheet(
        example if example.exists() and not path.exists() else path, ReadingOptions(**chosen)
    )


def settings_of(kind: Any, assignments: list[str] | None, **flags: Any) -> Any:
    from pmbgnp.evolution.rules.settings import resolve
    from pmbgnp.evolution.runs.layers import assignment_layer

    given = {key: value for key, value in flags.items() if value is not None}
    return resolve(kind, given | assignment_layer(assignments or []).values)
