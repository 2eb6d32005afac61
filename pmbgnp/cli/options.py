"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

PolicyFile = Annotated[Path, Argument(metavar="POLICY", help="A policy file, or a run's folder.")]
Mazes = Annotated[
    list[str] | None,
    Option("--maze", metavar="M", help="A shipped maze's name or a maze file. May be repeated."),
]
Robot = Annotated[str | None, Option(metavar="R", help="A robot's name or a profile file.")]
Seed = Annotated[int, Option(min=0, max=2**63 - 1, metavar="N", help="The random seed.")]
Threads = Annotated[
    int | None,
    Option(min=1, max=1024, metavar="N", help="It changes no result. Default: all cores."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
