"""One trial of a robot, for Python programs."""

import html
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from pmbgnp.common.documents import choice
from pmbgnp.common.files import write_atomically
from pmbgnp.recordings.recording import Recording
from pmbgnp.reports.recording_files import FILE_TYPES, recording_file, recording_text


class Trace(dict[str, NDArray[Any]]):
    """A trial's columns by name, with a row for each step. A notebook shows it in a player."""

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording.columns())
        self._recording = recording

    def save(self, path: str | PathLike[str]) -> None:
        """Write a table (.csv), a player (.html), a .gif, or the path (.png, .svg, .pdf)."""
        suffix = choice(Path(path).suffix, "file type", FILE_TYPES)
        write_atomically(Path(path), recording_file([self._recording], Path(path).stem, suffix))

    def __str__(self) -> str:
        return recording_text(self._recording)

    def __repr__(self) -> str:
        return f"<Trace of {self._recording.name}: {self._recording.outcome}>"

    def _repr_html_(self) -> str:
        page = html.escape(str(recording_file([self._recording], "Trace", ".html")))
        return f'<iframe title="Trial player" srcdoc="{page}" width="100%" height="700"></iframe>'
